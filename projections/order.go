package projections

import (
	"cmp"
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/events"
)

// Order is a proposal and all that has happened to it. An Order that an
// [Account] holds never changes, so it may be kept and shared.
type Order struct {
	ID string `json:"id"`
	*events.Proposed
	CreatedAt time.Time     `json:"created_at"`
	Status    events.Status `json:"status"`

	Basis events.Basis `json:"basis,omitzero"`
	// Mandate is the one that approved it. The order counts against that one for
	// good, even if a person approves it later.
	Mandate string `json:"mandate,omitzero"`
	// Would is what the rules would have done, if observing approved it: "ask" or "deny".
	Would string `json:"would,omitzero"`
	// Approvals holds the latest of each person's, and the automatic one.
	Approvals  []Approval `json:"approvals,omitempty"`
	ReservedAt time.Time  `json:"reserved_at,omitzero"`

	Revoked      bool   `json:"revoked,omitzero"`
	SupersededBy string `json:"superseded_by,omitzero"`
	// DecidedBy is the last person to decide on the order.
	DecidedBy string `json:"decided_by,omitzero"`
	// Reason says why it was declined or revoked.
	Reason string `json:"reason,omitzero"`
	// FlaggedBy is the operator who marked it as wrong.
	FlaggedBy string `json:"flagged_by,omitzero"`

	// SentEarlier is set once it is known to have been sent from elsewhere.
	SentEarlier events.SentEarlier `json:"sent_earlier,omitzero"`
	// Admission is the latest one.
	Admission events.Admitted `json:"admission,omitzero"`
	// Attempts counts the admissions whose send may have arrived.
	Attempts int `json:"attempts,omitzero"`
	// FirstSentAt is when the first of those was admitted.
	FirstSentAt time.Time `json:"first_sent_at,omitzero"`
	// Failure says why the latest admission ended with no outcome.
	Failure string    `json:"failure,omitzero"`
	RetryAt time.Time `json:"retry_at,omitzero"`
	// Final says that a resend would fail in the same way.
	Final bool `json:"final,omitzero"`
	// PendingSince is when the receiver first said that it has yet to finish.
	PendingSince time.Time `json:"pending_since,omitzero"`
	// TokenRefusedAt is when the send was admitted that did nothing because its access token was refused.
	TokenRefusedAt time.Time `json:"token_refused_at,omitzero"`

	// Outcome may have a Reference before it has anything else.
	Outcome events.Outcome `json:"outcome,omitzero"`
	// Cost is what a CONFIRMED order spent.
	Cost events.Amount `json:"cost,omitzero"`
	// Evidence is an operator's, for the outcome or for the latest adjustment.
	Evidence string    `json:"evidence,omitzero"`
	ClosedAt time.Time `json:"closed_at,omitzero"`
	// Heard says that its agent has its latest outcome.
	Heard bool `json:"heard,omitzero"`
}

// Active reports whether anything may yet be owed to an order. That is so of
// every open one, but for an UNKNOWN claim that costs nothing: a late report
// may still settle it, but it is nobody's to chase.
func (o *Order) Active() bool {
	return o.Status.Open() && (o.Status != events.StatusUnknown || o.Amount > 0 || o.Claim.Hash == "")
}

// Pending reports whether the receiver has an open order, and has yet to finish it.
func (o *Order) Pending() bool { return !o.PendingSince.IsZero() && o.Status.Open() }

// LiveRecords has the [events.RecordKey] of each live record that the order read when it was proposed or admitted.
func (o *Order) LiveRecords() []string {
	keys := slices.Concat(o.Reads, o.Admission.Reads)
	slices.Sort(keys)
	return slices.Compact(keys)
}

// Approval is one approval, and when it was given.
type Approval struct {
	events.Approved
	At time.Time `json:"at"`
}

// Next returns the order as an event leaves it. It needs no other state, so a
// view can fold each order alone. Before [events.Proposed] an order is zero.
func (o Order) Next(event events.OrderEvent, at time.Time) Order {
	o.Apply(event, at)
	return o
}

// Apply is [Order.Next] in place, for an order that nobody else holds.
func (o *Order) Apply(event events.OrderEvent, at time.Time) {
	if _, proposed := event.(events.Proposed); proposed {
		proposal := new(event.(events.Proposed))
		*o = Order{ID: proposal.Order, Proposed: proposal, CreatedAt: at, Status: events.StatusDraft}
		return
	}
	o.applyDecision(event, at)
	o.applySending(event, at)
}

func (o *Order) applyDecision(event events.OrderEvent, at time.Time) {
	switch e := event.(type) {
	case events.Approved:
		for i := range o.Approvals {
			if earlier := &o.Approvals[i]; earlier.By == e.By { // a renewal takes back no comment
				e.Comment = cmp.Or(e.Comment, earlier.Comment)
			}
		}
		others := slices.DeleteFunc(slices.Clone(o.Approvals), func(a Approval) bool { return a.By == e.By })
		o.Approvals = append(others, Approval{Approved: e, At: at})
		o.Basis, o.DecidedBy, o.Mandate = e.Basis, e.By, cmp.Or(e.Mandate, o.Mandate)
		o.Would = cmp.Or(e.Would, o.Would)
	case events.Reserved:
		o.Status, o.ReservedAt = events.StatusApproved, at
	case events.Declined:
		o.DecidedBy, o.Reason = e.By, e.Reason
		o.close(events.StatusDeclined, at)
	case events.Expired:
		o.close(events.StatusExpired, at)
	case events.Revoked:
		o.Revoked, o.DecidedBy, o.Reason = true, e.By, e.Reason
		if o.Status.Unsent() {
			o.close(events.StatusRevoked, at)
		}
	case events.Superseded:
		o.SupersededBy = e.Replacement
	case events.Flagged:
		o.FlaggedBy = e.By
	}
}

func (o *Order) applySending(event events.OrderEvent, at time.Time) {
	switch e := event.(type) {
	case events.SentEarlier:
		o.SentEarlier = e
	case events.Admitted:
		o.Status, o.Admission, o.RetryAt = events.StatusSending, e, time.Time{}
		if o.Attempts++; o.Attempts == 1 {
			o.FirstSentAt = at
		}
	case events.NothingSent:
		o.Status, o.Failure, o.RetryAt = events.StatusApproved, e.Reason, e.RetryAt
		if o.Attempts--; e.TokenRefused {
			o.TokenRefusedAt = o.FirstSentAt
		}
		if o.Revoked {
			o.close(events.StatusRevoked, at)
		}
	case events.Uncertain:
		o.Status, o.Failure, o.RetryAt, o.Final = events.StatusUnknown, e.Reason, e.RetryAt, e.Final
		o.Heard = o.Admission.Attempt != "" && !e.Unheard
		o.Outcome.Reference = cmp.Or(o.Outcome.Reference, e.Reference)
	case events.Pending:
		o.PendingSince, o.Outcome.Reference = at, cmp.Or(e.Reference, o.Outcome.Reference)
	case events.Settled:
		if o.Status.InFlight() {
			e.Reference = cmp.Or(e.Reference, o.Outcome.Reference)
		}
		o.Outcome, o.Evidence, o.Failure = e.Outcome, e.Evidence, ""
		o.Heard = e.Source == events.FromClaimer && !e.Unheard
		o.close(e.Status, at)
	case events.Heard:
		o.Heard = true
	case events.Spent:
		o.Cost = e.Amount
	case events.Adjusted:
		o.Cost, o.Evidence = e.To, e.Evidence
	}
}

func (o *Order) close(status events.Status, at time.Time) {
	o.Status, o.ClosedAt, o.RetryAt = status, at, time.Time{}
}
