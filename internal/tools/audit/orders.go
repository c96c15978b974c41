package audit

import (
	"cmp"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/projections"
)

// Order is what a report needs of an order. It is far smaller than the ledger's
// own, since a report holds all of them at once.
type Order struct {
	ID           string            `json:"id"`
	Status       events.Status     `json:"status"`
	Amount       events.Amount     `json:"amount"`
	Cost         events.Amount     `json:"cost"`
	Currency     events.Currency   `json:"currency"`
	CreatedAt    time.Time         `json:"created_at"`
	SentAt       time.Time         `json:"sent_at,omitzero"`
	ClosedAt     time.Time         `json:"closed_at,omitzero"`
	Agent        string            `json:"agent"`
	Work         string            `json:"work"`
	Tool         string            `json:"tool"`
	Destination  string            `json:"destination,omitzero"`
	Rule         string            `json:"rule,omitzero"`
	Basis        events.Basis      `json:"basis,omitzero"`
	ApprovedBy   []string          `json:"approved_by,omitempty"`
	Reference    string            `json:"reference,omitzero"`
	Reason       string            `json:"reason,omitzero"`
	SupersededBy string            `json:"superseded_by,omitzero"`
	Description  string            `json:"description"`
	Note         string            `json:"note,omitzero"`
	Arguments    events.JSON       `json:"arguments"`
	Labels       map[string]string `json:"labels,omitzero"`
	Mandate      string            `json:"mandate,omitzero"`
	Would        string            `json:"would,omitzero"`

	// target is set where a receiver may know the order by its id, and rules gives the policy that it was made under.
	rules                     func() *policy.Policy
	target                    *events.Target
	attempts                  int
	revoked, private, pending bool
}

func newOrder(p events.Proposed, at time.Time, rules *policy.Policy) *Order {
	return &Order{
		ID: p.Order, Agent: p.Agent, Work: p.Work, Tool: p.Tool, Destination: p.Target.Destination,
		Description: rules.Title(&p), Note: p.Note, Rule: p.Ruling.Rule, Arguments: p.Arguments, Labels: p.Labels,
		Amount: p.Amount, Currency: p.Currency, Status: events.StatusDraft, CreatedAt: at, private: !p.Private.IsZero(),
	}
}

// apply borrows the ledger's own fold, for the fields that are kept.
func (o *Order) apply(event events.OrderEvent, at time.Time) {
	before := projections.Order{
		Status: o.Status, Basis: o.Basis, Cost: o.Cost, Reason: o.Reason, SupersededBy: o.SupersededBy, Revoked: o.revoked,
		Attempts: o.attempts, FirstSentAt: o.SentAt, ClosedAt: o.ClosedAt, Outcome: events.Outcome{Reference: o.Reference},
	}
	after := before.Next(event, at)
	o.take(&after)
	o.pending = o.pending || after.Pending()
}

func (o *Order) take(whole *projections.Order) {
	o.Status, o.Basis, o.Cost, o.Reason, o.SupersededBy = whole.Status, whole.Basis, whole.Cost, whole.Reason, whole.SupersededBy
	o.revoked, o.attempts, o.ClosedAt, o.Reference = whole.Revoked, whole.Attempts, whole.ClosedAt, whole.Outcome.Reference
	if o.SentAt = whole.FirstSentAt; o.attempts == 0 {
		o.SentAt = time.Time{}
	}
	o.Mandate, o.Would = cmp.Or(whole.Mandate, o.Mandate), cmp.Or(whole.Would, o.Would)
	for _, approval := range whole.Approvals {
		if approval.By != "" && !slices.Contains(o.ApprovedBy, approval.By) {
			o.ApprovedBy = append(o.ApprovedBy, approval.By)
		}
	}
}

// dated is when a receiver would have seen the order, or else when it was proposed.
func (o *Order) dated() time.Time { return cmp.Or(o.SentAt, o.CreatedAt) }

// Book is a log's orders, oldest first, as they stand at its end.
type Book struct {
	Orders   []*Order
	Currency events.Currency
	End      events.Chain

	// rules gives the latest policy, or nil if it cannot be read.
	rules    func() *policy.Policy
	byID     map[string]*Order
	mandates []mandateLink
	targets  map[string]*events.Target // the latest of each destination, which its orders share
}

// Book reads the orders that were proposed in a period.
func (l Log) Book(proposed Period) (book *Book, err error) {
	book = &Book{rules: parsedOnce(""), byID: map[string]*Order{}, targets: map[string]*events.Target{}}
	book.End, err = l.eachEvent(func(header events.Header, event events.Event) error {
		switch e := event.(type) {
		case events.PolicySet:
			book.Currency, book.rules = e.Limits.Currency, parsedOnce(e.Source)
		case events.MandateProposed:
			book.mandates = append(book.mandates, mandateLink{e.Mandate, e.Terms.Parent})
		case events.Proposed:
			if proposed.holds(header.Time) {
				book.add(e, header.Time)
			}
		case events.OrderEvent:
			if order := book.byID[e.OrderID()]; order != nil {
				order.apply(e, header.Time)
			}
		}
		return nil
	})
	return book, err
}

func parsedOnce(source string) func() *policy.Policy {
	return sync.OnceValue(func() *policy.Policy {
		rules, _ := policy.Parse([]byte(source)) // the verifier says what is wrong with one that fails
		return rules
	})
}

func (b *Book) add(p events.Proposed, at time.Time) {
	order := newOrder(p, at, b.rules())
	idUnknownThere := p.Imported.Sent && !p.Imported.KeptID
	if target := p.Target; !target.IsZero() && !idUnknownThere {
		if !reflect.DeepEqual(b.targets[order.Destination], &target) {
			b.targets[order.Destination] = &target
		}
		order.target, order.rules = b.targets[order.Destination], b.rules
	}
	b.Orders, b.byID[order.ID] = append(b.Orders, order), order
}
