package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/eventtext"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/projections"
)

// Story is all that a log says of one order or mandate.
type Story struct {
	// Kind is "order" or "mandate".
	Kind   string `json:"kind"`
	ID     string `json:"id"`
	Status string `json:"status"`
	Steps  []Step `json:"steps"`
	// Sequence is where the log ended.
	Sequence uint64 `json:"sequence"`
}

// Step is one event. Its first sentence says what happened, and the rest give the particulars.
type Step struct {
	Sequence  uint64    `json:"sequence"`
	Time      time.Time `json:"time"`
	Type      string    `json:"type"`
	Sentences []string  `json:"sentences"`
}

// teller follows one order, and everything of the account but its other orders.
type teller struct {
	prefix  string
	account *state.Account
	order   *projections.Order
	steps   []Step
	said    []string
	// rival is another order whose id has the prefix.
	rival string
}

// Explain tells the story of the order whose id is a prefix, or else of the one
// order or mandate whose id begins with it, in either case.
func (l Log) Explain(prefix string) (Story, error) {
	t := &teller{prefix: prefix, account: state.NewAccount("")}
	m := &mandateTeller{teller: teller{prefix: prefix, account: t.account}, within: map[string]bool{}}
	end, err := l.eachEvent(func(header events.Header, event events.Event) error {
		if e, ofOrder := event.(events.OrderEvent); ofOrder {
			m.readOrder(header, e)
			return t.read(header, e)
		}
		var mandate string
		if t.order != nil && t.order.Active() && t.order.Basis == events.BasisMandate {
			mandate = t.order.Mandate
		}
		ofMandate := m.takesIn(event)
		tellOrder, tellMandate := t.expect(header, event, mandate, t.bearsOnOrder(event)), m.expect(header, event, m.id, ofMandate)
		if err := t.account.Fold(events.Commit{Header: header, Events: []events.Event{event}}); err != nil {
			return err
		}
		tellOrder()
		tellMandate()
		return nil
	})
	switch {
	case err != nil:
		return Story{}, err
	case t.order == nil && m.id == "":
		return Story{}, refusal.New(refusal.NotFound, "No order or mandate has an id that begins with %s in this log. See `countersign audit orders`.", prefix)
	case t.order == nil && m.rival != "":
		return Story{}, errAmbiguous(prefix, m.id, m.rival)
	case t.order == nil:
		return Story{Kind: "mandate", ID: m.id, Status: string(t.account.Mandate(m.id).At(end.Time).Status), Steps: m.steps, Sequence: end.Sequence}, nil
	case t.rival+m.id != "" && t.order.ID != prefix:
		return Story{}, errAmbiguous(prefix, t.order.ID, cmp.Or(t.rival, m.id))
	}
	return Story{Kind: "order", ID: t.order.ID, Status: string(t.order.Status), Steps: t.steps, Sequence: end.Sequence}, nil
}

func errAmbiguous(prefix, one, other string) error {
	return refusal.New(refusal.InvalidRequest, "More than one order or mandate has an id that begins with %s, such as %s and %s. Give more digits.", prefix, one, other)
}

func (t *teller) read(header events.Header, e events.OrderEvent) error {
	switch _, proposed := e.(events.Proposed); {
	case !hasPrefix(e.OrderID(), t.prefix):
		return nil
	case t.order == nil && !proposed:
		return fmt.Errorf("commit %d concerns order %s, which was never proposed", header.Sequence, e.OrderID())
	case proposed && e.OrderID() == t.prefix:
		t.order, t.steps = nil, nil
	case t.order != nil && t.order.ID != e.OrderID():
		t.rival = e.OrderID()
		return nil
	}
	t.order = new(cmp.Or(t.order, &projections.Order{}).Next(e, header.Time))
	t.tell(header, e)
	return nil
}

// bearsOnOrder picks the account's events that may change an open order's authority.
func (t *teller) bearsOnOrder(event events.Event) bool {
	if t.order == nil || !t.order.Active() {
		return false
	}
	switch e := event.(type) {
	case events.PolicySet, events.Paused, events.Resumed, events.Restored, events.Reconciled:
		return true
	case events.WorkCancelled:
		return e.Agent == t.order.Agent && e.Work == t.order.Work
	case events.TrustReset:
		return e.Agent == t.order.Agent && e.Tool == t.order.Tool
	case events.RecordSet:
		return e.Kind == t.order.Pin.Kind && e.Name == t.order.Pin.Name
	case events.RecordFetched:
		return slices.Contains(t.order.LiveRecords(), events.RecordKey(e.Kind, e.Name))
	case events.TokenRevoked:
		return e.ID == t.order.Credential || slices.ContainsFunc(t.order.Approvals, func(a projections.Approval) bool { return a.Credential == e.ID })
	}
	return false
}

func (t *teller) tell(header events.Header, event events.Event) {
	currency := t.account.Policy.Limits.Currency
	if t.order != nil {
		currency = t.order.Currency
	}
	if e, proposed := event.(events.Proposed); proposed {
		e.Description = parsedOnce(t.account.Policy.Source)().Title(&e)
		event = e
	}
	t.said = []string{eventtext.Tell(event, currency)}
	switch e := event.(type) {
	case events.MandateProposed:
		t.sayIf(e.Credential, "It rests on %s.", t.credential(e.Credential))
		t.terms(t.account.Mandate(e.Mandate).Mandate)
	case events.MandateApproved:
		t.consent(e.Credential, e.Digest, e.Policy, e.Message)
	case events.Proposed:
		t.origin(e)
		t.liveRecords(e.Reads)
		t.shown(e)
		t.ruling(e)
		t.earning(e.Earned)
	case events.Approved:
		t.consent(e.Credential, e.Digest, e.Policy, e.Message)
		t.sayIf(e.Beyond, "It was past a budget. %s", e.Beyond)
		t.mandates(e.Mandate, header.Time)
	case events.Admitted:
		if !e.Imported {
			t.authority(e, header.Time)
			t.request(e)
		}
	case events.Settled:
		t.sayIf(string(e.Receipt), "The answer, as kept: %s", e.Receipt)
	case events.Contradicted:
		t.sayIf(string(e.Receipt), "The answer, as kept: %s", e.Receipt)
	}
	t.steps = append(t.steps, Step{header.Sequence, header.Time, event.Type(), t.said})
}

func (t *teller) say(format string, args ...any) {
	t.said = append(t.said, fmt.Sprintf(format, args...))
}

func (t *teller) sayIf(value, format string, args ...any) {
	if value != "" {
		t.say(format, args...)
	}
}

func (t *teller) credential(id string) string {
	c := t.account.Credential(id)
	return fmt.Sprintf("credential %s (%s, %s, issued by %s at %s)", id, c.Name, c.Role, cmp.Or(c.CreatedBy, "the signing key"), eventtext.Moment(c.CreatedAt))
}

func (t *teller) consent(credential, digest string, policy int, message string) {
	t.sayIf(credential, "They used %s, agreed to digest %s, and did so under policy version %d.", t.credential(credential), digest, policy)
	t.sayIf(message, "The approval came in chat message %s.", message)
}

func (t *teller) origin(p events.Proposed) {
	t.sayIf(p.Credential, "It came with %s.", t.credential(p.Credential))
	t.say("In the work %q, the intent was %s", p.Work, p.Intent)
	t.sayIf(p.Machine.Key(), "Of its machine, the caller said %s", p.Machine.Key())
	if d := p.Definition; d.Changed() {
		t.say("Its tool's definition had changed, from %q to %q", d.Was, d.Parts)
	}
	t.sayIf(labelsText(p.Labels), "Its labels were %s", labelsText(p.Labels))
	t.sayIf(p.Supersedes, "It replaces order %s.", p.Supersedes)
}

func (t *teller) liveRecords(keys []string) {
	for _, key := range keys {
		last := t.account.LastFetch(key)
		_, name := state.SplitKey(key)
		value, _ := t.account.FetchedValue(last.Source, name)
		t.say("It was judged by the record %s, as read at %s: %s", key, eventtext.Moment(last.AskedAt), cmp.Or(value, "there was none."))
	}
}

func (t *teller) shown(p events.Proposed) {
	t.say("The description for operators was %q.", p.Description)
	t.say("Beside it stood the amount, %s, and the exact arguments: %s", eventtext.Money(p.Amount, p.Currency), p.Arguments)
	t.sayIf(p.Target.Destination, "Its destination was %s, at %s", p.Target.Destination, p.Target.URL)
	t.sayIf(p.Note, "The agent's own note, marked as untrusted, was %q.", p.Note)
	private := strings.Join(p.Private.Names, ", ")
	t.sayIf(private, "The log has only keyed hashes of the private arguments (%s). The inbox showed their values.", private)
	t.sayIf(p.Pin.Kind, "It pins the record %s of %s at version %s, which read %s", p.Pin.Name, p.Pin.Kind, cmp.Or(p.Pin.Version, p.Pin.Hash), p.Pinned)
	t.say("The digest of all that bears on its effect is %s.", p.Digest)
}

func (t *teller) ruling(p events.Proposed) {
	if r := p.Ruling; r.Rule != "" {
		t.say("Under policy version %d the rule %s decided: %s.", r.Policy, r.Rule, r.Effect)
	} else {
		t.say("Under policy version %d no rule matched.", r.Policy)
	}
	for _, c := range p.Ruling.Commands {
		t.say("Of the command %q: %s, by %s.", c.Text, c.Effect, cmp.Or(c.Rule, "no rule"))
	}
	for _, failure := range p.Ruling.Errors {
		t.say("A condition could not be evaluated: %s", failure)
	}
	t.sayIf(p.Why, "A person was asked, with until %s to answer. The reason given: %s", eventtext.Moment(p.QuestionExpiresAt), p.Why)
	if len(p.Ruling.Needs) > 0 {
		t.say("It needed %s.", needs(p.Ruling))
	}
}

// needs says who must agree, in the same words for the same requirement.
func needs(ruling events.Ruling) string {
	var list []string
	for _, need := range ruling.Needs {
		list = append(list, fmt.Sprintf("%d of %s", need.Approvers, cmp.Or(strings.Join(slices.Sorted(slices.Values(need.From)), ", "), "the operators")))
		if need.Signed {
			list[len(list)-1] += ", signing with a passkey"
		}
	}
	slices.Sort(list)
	return cmp.Or(strings.Join(slices.Compact(list), " and "), "1 of the operators")
}

func (t *teller) authority(e events.Admitted, at time.Time) {
	t.say("Policy version %d was in force, and the order's basis was %s.", e.Policy, cmp.Or(t.order.Basis, "none"))
	for _, a := range t.order.Approvals {
		if a.Basis == t.order.Basis {
			t.say("The approval by %s, given at %s, %s.", giver(a), eventtext.Moment(a.At), t.standing(a, at))
		}
	}
	if t.order.Basis == events.BasisMandate {
		t.mandateAuthority(at)
	}
	if t.order.Basis == events.BasisObserved {
		t.say("That policy observed until %s, so its rules asked nobody and stopped nothing.", eventtext.Moment(t.account.Policy.Limits.Observe.Until))
	}
}

func giver(a projections.Approval) string {
	if a.Mandate != "" {
		return "mandate " + a.Mandate
	}
	return cmp.Or(a.By, fmt.Sprint("policy version ", a.Policy))
}

func (t *teller) standing(a projections.Approval, at time.Time) string {
	switch {
	case !at.Before(a.ExpiresAt):
		return "had expired"
	case a.By != "" && !slices.Contains(t.account.Policy.Limits.Operators, a.By):
		return "did not count, since they were no longer an operator"
	case a.By != "" && !t.account.Credential(a.Credential).Live():
		return "did not count, since its credential was revoked"
	}
	return "stood until " + eventtext.Moment(a.ExpiresAt)
}

func (t *teller) request(e events.Admitted) {
	target := t.order.Target
	if target.IsZero() {
		t.say("The claim was to run %s by %s, with %s", t.order.Tool, eventtext.Moment(e.LeaseEndsAt), t.order.Arguments)
		return
	}
	t.say("The executor %s had until %s to send %s %s with %s", e.Executor, eventtext.Moment(e.SendBy),
		cmp.Or(target.Method, "POST"), strings.ReplaceAll(target.URL, "{order}", t.order.ID), t.order.Arguments)
	for _, name := range slices.Sorted(maps.Keys(target.Headers)) {
		t.say("The request had the header %s: %s", name, target.Headers[name])
	}
}
