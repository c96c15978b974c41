package decide

import (
	"cmp"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/projections"
)

// untakenAfter is how long an approved order may lie with no send begun before that is worth saying.
const untakenAfter = time.Minute

// DelayKind says what keeps an approved order from its outcome.
type DelayKind string

// The kinds of delay.
const (
	DelayPaused  DelayKind = "paused"
	DelayPending DelayKind = "pending"
	// DelayHeld is any other hold.
	DelayHeld DelayKind = "held"
	// DelayFailing is for an order whose latest send gave no outcome.
	DelayFailing DelayKind = "failing"
	// DelayUntaken is for an order that nothing holds, and that no executor has begun to send.
	DelayUntaken DelayKind = "untaken"
)

// Delay is why an order that was approved has no outcome yet. The zero Delay is none.
type Delay struct {
	Kind DelayKind
	// Why is what its hold, if it has one, does not say.
	Why string
	// Since is when it began or, where the log does not show that, when the order was approved.
	Since time.Time
	// By is the person who paused the account or revoked the order.
	By string
	// RetryAt is when the service tries again by itself.
	RetryAt time.Time
}

// DelayOf says why an order with a hold is not moving. A draft has no delay, since it was never let go.
func DelayOf(s *State, order *projections.Order, hold Hold) Delay {
	if !order.Active() || order.Status == events.StatusDraft {
		return Delay{}
	}
	since := order.ReservedAt
	if order.Status == events.StatusUnknown || order.Attempts > 1 {
		since = order.FirstSentAt
	}
	switch {
	case hold.Code == HoldPaused:
		return Delay{Kind: DelayPaused, Why: order.Failure, Since: latest(s.Pause.At, order.ReservedAt), By: s.Pause.By}
	case order.Pending():
		return Delay{Kind: DelayPending, Since: order.PendingSince}
	case hold.Code == HoldRevoked:
		return Delay{Kind: DelayHeld, Why: order.Failure, Since: since, By: order.DecidedBy}
	case hold.Code != "" && hold.Code != HoldRecordUnread:
		return Delay{Kind: DelayHeld, Why: order.Failure, Since: since}
	case order.Status == events.StatusUnknown, order.Failure != "" && !order.RunByCaller():
		return Delay{Kind: DelayFailing, Why: order.Failure, Since: since, RetryAt: order.RetryAt}
	case order.Status != events.StatusApproved || order.RunByCaller():
		return Delay{}
	}
	if since = latest(since, s.ResumedAt); len(order.Approvals) > 0 {
		since = latest(since, order.Approvals[len(order.Approvals)-1].At)
	}
	if s.Now.Sub(since) < untakenAfter {
		return Delay{}
	}
	why := cmp.Or(beforeFirstSend(s, order), "No send has begun. It is in line behind other orders, or no sending process is running.")
	return Delay{Kind: DelayUntaken, Why: why, Since: since}
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
