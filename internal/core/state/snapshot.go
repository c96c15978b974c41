package state

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/text/quickjson"
	"github.com/countersign-ledger/countersign/projections"
)

// snapshot is all of an [Account] that is not in its archive.
type snapshot struct {
	Name      string
	Policy    events.PolicySet
	Totals    projections.Totals
	Paused    bool
	Restores  projections.Restores
	ResumedAt time.Time
	HadCost   bool
	Accounts  map[string]time.Time
	Alarms    []Alarm
	Trusts    []Trust

	Open, Closed []*projections.Order
	Trimmed      map[string]*TrimmedOrder
	Untrimmed    []string
	Newest       []pair[fingerprint, string]
	Requests     []pair[fingerprint, Request]
	// Counters has one for each budget.
	Counters []savedCounter
	Mandates savedMandates
	Latest   time.Time

	ObservingCutShort time.Time
	Definitions       definitionSet
	Changes           changeSet
	Pause             Pause
	Acknowledged      map[string]Acknowledgement

	Credentials  map[string]projections.Credential
	IDByHash     map[string]string
	SpentTickets map[string]struct{}
	Records      []pair[recordName, events.JSON]
	Work         []pair[workName, projections.Work]

	LiveCounts liveCounts
	Fetches    map[string]Fetch
	Fetched    []pair[recordName, events.JSON]
}

// pair is a map's entry, for keys that JSON cannot use as names.
type pair[K, V any] struct {
	K K
	V V
}

func pairsOf[K comparable, V any](rows map[K]V) []pair[K, V] {
	pairs := make([]pair[K, V], 0, len(rows))
	for key, value := range rows {
		pairs = append(pairs, pair[K, V]{key, value})
	}
	return pairs
}

func mapOf[K comparable, V any](pairs []pair[K, V]) map[K]V {
	rows := make(map[K]V, len(pairs))
	for _, p := range pairs {
		rows[p.K] = p.V
	}
	return rows
}

// Snapshot copies the state, which is quick, and returns a function that
// encodes the copy, which may run on any goroutine. Call it only after
// [Account.Keep]. The encoding is for this very program to read back.
func (a *Account) Snapshot() (encode func() ([]byte, error)) {
	s := snapshot{
		Name: a.Name, Policy: a.Policy, Totals: a.Totals, Paused: a.Paused, Restores: a.Restores, ResumedAt: a.ResumedAt, HadCost: a.HadCost,
		Accounts: a.Accounts(), Alarms: a.alarms, Trusts: slices.Collect(maps.Values(a.trust.byName)),
		Open: slices.Collect(a.OpenOrders()), Closed: slices.Collect(maps.Values(a.orders.closed)),
		Trimmed: maps.Clone(a.orders.trimmed), Untrimmed: slices.Clone(a.orders.untrimmed), Newest: pairsOf(a.orders.newest),
		Credentials: maps.Clone(a.access.byID), IDByHash: maps.Clone(a.access.idByHash), SpentTickets: maps.Clone(a.access.spentTickets),
		Work: pairsOf(a.work), Requests: pairsOf(a.requests),
	}
	s.Closed = slices.DeleteFunc(s.Closed, func(order *projections.Order) bool {
		if Trimmed(order) { // and changed since
			s.Trimmed[order.ID] = new(trim(order))
		}
		return Trimmed(order)
	})
	s.Mandates, s.Latest, s.ObservingCutShort = a.mandates.save(), a.latest, a.ObservingCutShort
	s.Definitions, s.Changes = a.definitions.clone(), a.changes
	s.Pause, s.Acknowledged = a.Pause, maps.Clone(a.acknowledged)
	for _, tally := range a.tallies {
		s.Counters = append(s.Counters, tally.save())
	}
	const orderBytes = 2048 // enough for most
	records, fetched := a.records, a.live.values
	s.LiveCounts, s.Fetches = a.live.liveCounts, maps.Clone(a.live.fetches)
	return func() ([]byte, error) {
		s.Records, s.Fetched = records.pairs(), fetched.pairs()
		return quickjson.Append(make([]byte, 0, orderBytes*(len(s.Open)+len(s.Closed))), &s)
	}
}

// Restore returns the state that a snapshot holds, or with none the state of
// an empty log. The archive, which may be nil, must be as it was then.
func Restore(name string, encoded []byte, archive Archive) (*Account, error) {
	a := NewAccount(name)
	if encoded != nil {
		var s snapshot
		if err := json.Unmarshal(encoded, &s, json.RejectUnknownMembers(true)); err != nil {
			return nil, err
		}
		if err := a.restore(&s); err != nil {
			return nil, err
		}
	}
	a.orders.archive = archive
	return a, nil
}

func (a *Account) restore(s *snapshot) error {
	if s.Name != a.Name || len(s.Counters) != len(s.Policy.Limits.Budgets) {
		return errors.New("the snapshot is not of this account")
	}
	a.Policy, a.Totals, a.Paused, a.HadCost, a.accounts, a.alarms = s.Policy, s.Totals, s.Paused, s.HadCost, s.Accounts, s.Alarms
	a.Restores, a.ResumedAt, a.ObservingCutShort = s.Restores, s.ResumedAt, s.ObservingCutShort
	a.access = access{byID: s.Credentials, idByHash: s.IDByHash, spentTickets: s.SpentTickets}
	a.work, a.trust, a.requests = mapOf(s.Work), newTrustSet(s.Trusts), mapOf(s.Requests)
	for _, record := range s.Records {
		a.records = a.records.with(record.K, record.V)
	}
	a.live.liveCounts = s.LiveCounts
	maps.Copy(a.live.fetches, s.Fetches)
	for _, record := range s.Fetched {
		a.live.values = a.live.values.with(record.K, record.V)
	}
	for _, order := range s.Open {
		a.store(nil, order)
		a.regroup(nil, order)
	}
	a.latest, a.changes = s.Latest, s.Changes
	maps.Copy(a.definitions, s.Definitions)
	a.Pause = s.Pause
	maps.Copy(a.acknowledged, s.Acknowledged)
	a.restoreMandates(s.Mandates)
	for i, budget := range s.Policy.Limits.Budgets {
		tally, err := a.emptyTally(budget)
		if err != nil {
			return err
		}
		tally.counter = s.Counters[i].restore()
		a.tallies = append(a.tallies, tally)
	}
	for _, order := range s.Closed {
		a.orders.closed[order.ID] = order
	}
	maps.Copy(a.orders.trimmed, s.Trimmed)
	for _, id := range s.Untrimmed {
		if a.orders.closed[id] == nil {
			a.orders.closed[id] = s.Trimmed[id].order()
		}
		a.orders.untrimmedBytes += bytesOf(a.orders.closed[id])
	}
	a.orders.untrimmed, a.orders.newest = s.Untrimmed, mapOf(s.Newest)
	a.Keep()
	return nil
}
