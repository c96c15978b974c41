package state

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/projections"
)

// A fingerprint stands for a list of strings, so that indexes stay small
// however large the arguments are.
type fingerprint = [16]byte

func fingerprintOf(parts ...string) fingerprint {
	buffer := make([]byte, 0, 512)
	for _, part := range parts {
		buffer = append(binary.AppendUvarint(buffer, uint64(len(part))), part...)
	}
	sum := sha256.Sum256(buffer)
	return fingerprint(sum[:])
}

// IntentKey is what an agent asked for, by which its orders are found again.
type IntentKey struct {
	Agent, Work, Call, Tool string
	// Intent is the arguments as sent, or their keyed hash if some are private.
	Intent string
}

// IntentKeyOf returns what a proposal was made from.
func IntentKeyOf(p *events.Proposed) IntentKey {
	return IntentKey{p.Agent, p.Work, p.Call, p.Tool, cmp.Or(p.IntentHash, string(p.Intent))}
}

// IntentKeysOf adds the key by which a retry in other words is known, if there is one.
// An order is found by either, whatever a later policy ignores.
func IntentKeysOf(p *events.Proposed) []IntentKey { return addIntentKeys(make([]IntentKey, 0, 2), p) }

// addIntentKeys stands apart so that the list can be made on the stack of whoever wants it.
func addIntentKeys(keys []IntentKey, p *events.Proposed) []IntentKey {
	if keys = append(keys, IntentKeyOf(p)); !p.Ignored.IsZero() {
		keys = append(keys, IntentKey{p.Agent, p.Work, p.Call, p.Tool, p.Ignored.Hash})
	}
	return keys
}

func repeatPrint(p IntentKey) fingerprint {
	return fingerprintOf("repeat", p.Agent, p.Work, p.Call, p.Tool, p.Intent)
}

func keyPrint(p *events.Proposed) fingerprint {
	return fingerprintOf("key", p.Agent, p.Work, p.Tool, string(p.Key))
}

// intentPrint is an agent's intent in any work.
func intentPrint(index string, p IntentKey) fingerprint {
	return fingerprintOf(index, p.Agent, p.Tool, p.Intent)
}

// aboutPrint is a tool and key, whoever asked.
func aboutPrint(p *events.Proposed) fingerprint { return fingerprintOf("about", p.Tool, string(p.Key)) }

func recordPrint(pin events.Pin) fingerprint { return fingerprintOf("record", pin.Kind, pin.Name) }

func versionPrint(pin events.Pin) fingerprint {
	return fingerprintOf("version", pin.Kind, pin.Name, pin.Version, pin.Hash)
}

func workPrint(agent, work string) fingerprint { return fingerprintOf("work", agent, work) }

// Repeated returns the newest order with p's agent, work, call, tool and
// intent, or nil.
func (a *Account) Repeated(p IntentKey) *projections.Order { return a.newest(repeatPrint(p)) }

// KeyHolder returns the order that was last proposed or confirmed with p's
// agent, work, tool and key, or nil.
func (a *Account) KeyHolder(p *events.Proposed) *projections.Order { return a.newest(keyPrint(p)) }

// OpenIn lists the open orders of an agent's work, oldest first.
func (a *Account) OpenIn(agent, work string) []*projections.Order {
	return a.group(workPrint(agent, work))
}

// Uncertain lists the orders of p's agent, tool and intent, in any work, that
// have money reserved and are UNKNOWN or being sent again.
func (a *Account) Uncertain(p IntentKey) []*projections.Order {
	return a.group(intentPrint("uncertain", p))
}

// LastOverruled returns the order of p's agent, tool and intent, in any work,
// that a person last declined or edited, or nil.
func (a *Account) LastOverruled(p IntentKey) *projections.Order {
	return a.newest(intentPrint("overruled", p))
}

// Latest returns the latest order of p's agent, tool and intent, in any work, or nil.
func (a *Account) Latest(p IntentKey) *projections.Order {
	return a.newest(intentPrint("latest", p))
}

// LastSent returns the order of p's agent, tool and intent, in any work, that was
// last admitted of those proposed as maybe a retry, or nil.
func (a *Account) LastSent(p IntentKey) *projections.Order {
	return a.newest(intentPrint("sent", p))
}

// LastSpotCheck returns the latest spot check of p's agent, tool and intent, in
// any work, or nil.
func (a *Account) LastSpotCheck(p IntentKey) *projections.Order {
	return a.newest(intentPrint("spot check", p))
}

// OpenAbout lists any agent's open orders with p's tool and key, oldest first.
func (a *Account) OpenAbout(p *events.Proposed) []*projections.Order { return a.group(aboutPrint(p)) }

// LastConfirmed returns the order with p's tool and key that was confirmed last, or nil.
func (a *Account) LastConfirmed(p *events.Proposed) *projections.Order {
	return a.newest(aboutPrint(p))
}

// LastAdmitted returns the order that was last admitted with a pin of the same
// record, at any version, or nil.
func (a *Account) LastAdmitted(pin events.Pin) *projections.Order { return a.newest(recordPrint(pin)) }

// ConfirmedAt returns an order that was confirmed with this very pin, or nil.
func (a *Account) ConfirmedAt(pin events.Pin) *projections.Order { return a.newest(versionPrint(pin)) }

// SameIntent reports whether two orders were made from the same arguments, but for ignored ones.
func SameIntent(a, b *projections.Order) bool {
	return intentHash(a) == intentHash(b) || !a.Ignored.IsZero() && a.Ignored.Hash == b.Ignored.Hash
}

// ByAge compares orders for sorting, oldest first.
func ByAge(a, b *projections.Order) int {
	return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID))
}

func (a *Account) newest(print fingerprint) *projections.Order {
	if id, found := a.orders.newest[print]; found {
		return a.Order(id)
	}
	if then := a.orders.archived(print); then != nil {
		return a.Order(then.ID) // it may have changed since
	}
	return nil
}

func (a *Account) group(print fingerprint) []*projections.Order {
	var orders []*projections.Order
	for id := range a.orders.groups[print] {
		orders = append(orders, a.Order(id))
	}
	slices.SortFunc(orders, ByAge)
	return orders
}

func (a *Account) regroup(before, after *projections.Order) {
	p := after.Proposed
	if open := after.Active(); before == nil && open || before != nil && before.Active() != open {
		a.setMember(workPrint(p.Agent, p.Work), after, open)
		if p.Key != "" {
			a.setMember(aboutPrint(p), after, open)
		}
	}
	a.regroupReads(before, after)
	if is := uncertain(after); uncertain(before) != is {
		for _, asked := range IntentKeysOf(p) {
			a.setMember(intentPrint("uncertain", asked), after, is)
		}
	}
}

func uncertain(o *projections.Order) bool {
	return o != nil && o.Amount > 0 && (o.Status == events.StatusUnknown || o.Status == events.StatusSending && o.Attempts > 1)
}

func (a *Account) indexNewest(event events.OrderEvent, order *projections.Order) {
	p := order.Proposed
	keyed, pinned := p.Key != "", p.Pin != events.Pin{}
	switch event.(type) {
	case events.Proposed:
		for _, asked := range IntentKeysOf(p) {
			a.point(repeatPrint(asked), order)
			if p.Earned.SpotCheck {
				a.point(intentPrint("spot check", asked), order)
			}
			a.point(intentPrint("latest", asked), order)
		}
		if keyed {
			a.point(keyPrint(p), order)
		}
	case events.Reserved:
		if answered(order) {
			for _, asked := range IntentKeysOf(p) {
				a.point(intentPrint("answered", asked), order)
			}
		}
	case events.Declined, events.Superseded:
		if order.DecidedBy != "" {
			for _, asked := range IntentKeysOf(p) {
				a.point(intentPrint("overruled", asked), order)
			}
		}
	case events.Admitted:
		if p.MaybeRetry {
			for _, asked := range IntentKeysOf(p) {
				a.point(intentPrint("sent", asked), order)
			}
		}
		if pinned {
			a.point(recordPrint(p.Pin), order)
		}
	case events.Spent:
		if keyed {
			a.point(keyPrint(p), order) // it may have stood as REJECTED and lost its key
			a.point(aboutPrint(p), order)
		}
		if pinned {
			a.point(versionPrint(p.Pin), order)
		}
	}
}

// prints lists an order's name in the archive, and then every fingerprint that
// indexNewest may have pointed at it.
func prints(o *projections.Order) []fingerprint {
	p, list := o.Proposed, append(make([]fingerprint, 0, 4), idPrint(o.ID))
	for _, asked := range IntentKeysOf(p) {
		list = append(list, repeatPrint(asked), intentPrint("latest", asked))
		if p.Earned.SpotCheck {
			list = append(list, intentPrint("spot check", asked))
		}
		if answered(o) {
			list = append(list, intentPrint("answered", asked))
		}
		if p.MaybeRetry {
			list = append(list, intentPrint("sent", asked))
		}
		if o.Attempts == 0 {
			list = append(list, intentPrint("overruled", asked))
		}
	}
	if p.Key != "" {
		list = append(list, keyPrint(p), aboutPrint(p))
	}
	if p.Pin != (events.Pin{}) {
		list = append(list, recordPrint(p.Pin), versionPrint(p.Pin))
	}
	return list
}

func (a *Account) point(print fingerprint, order *projections.Order) {
	put(&a.journal, a.orders.newest, print, order.ID)
}

func (a *Account) setMember(print fingerprint, order *projections.Order, member bool) {
	j, groups := &a.journal, a.orders.groups
	switch group := groups[print]; {
	case member && group == nil:
		put(j, groups, print, map[string]struct{}{order.ID: {}})
	case member:
		put(j, group, order.ID, struct{}{})
	case len(group) == 1:
		remove(j, groups, print)
	default:
		remove(j, group, order.ID)
	}
}
