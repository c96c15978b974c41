package decide

import (
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/projections"
)

// SweepDue says when [Sweep] next has something to record of an order, if nothing
// else happens to it. Nothing depends on sweeping being prompt: every rule
// reads the clock and the work's standing for itself.
func SweepDue(s *State, order *projections.Order) (due time.Time, ever bool) {
	return sweepDue(s, order, func() time.Time { return judged(s, order).approvalEnds() })
}

// SweepNoSooner is never later than [SweepDue]. It judges nothing, so it is for
// those who hear of a commit in the loop, where no judging can be deferred.
func SweepNoSooner(s *State, order *projections.Order) (due time.Time, ever bool) {
	return sweepDue(s, order, func() time.Time {
		return slices.MinFunc(order.Approvals, func(a, b projections.Approval) int { return a.ExpiresAt.Compare(b.ExpiresAt) }).ExpiresAt
	})
}

func sweepDue(s *State, order *projections.Order, approvalEnds func() time.Time) (due time.Time, ever bool) {
	switch {
	case !order.Status.Open():
	case !order.Revoked && cancelled(s, order):
		return s.Now, true
	case order.Status == events.StatusDraft:
		return order.QuestionExpiresAt, true
	case order.Status == events.StatusSending:
		return order.Admission.LeaseEndsAt, true
	case order.Status == events.StatusApproved && s.Rules.ReleaseExpired && order.Basis != events.BasisUnknown && !approvedOnlyInBackup(s, order):
		return approvalEnds(), true
	}
	return time.Time{}, false
}

// Sweep records what time or a cancellation has already done to an order.
func Sweep(s *State, order *projections.Order) []events.Event {
	switch due, ever := SweepDue(s, order); {
	case !ever || s.Now.Before(due):
		return nil
	case !order.Revoked && cancelled(s, order):
		return revokeCancelled(order, s.Work(order.Agent, order.Work).CancelledBy)
	case order.Status == events.StatusDraft:
		return one(events.Expired{Order: order.ID})
	case order.Status == events.StatusApproved:
		return revoke(order, "", "Its approval expired, and the policy releases such orders.")
	}
	return one(events.Uncertain{Order: order.ID, Admission: order.Admission.Admission, Reason: "Its deadline passed with no report.", RetryAt: s.Now, Unheard: order.RunByCaller()})
}

// SweepAffected lists the orders for which an event may change [SweepDue] without
// naming them.
func SweepAffected(s *State, event events.Event) []*projections.Order {
	switch e := event.(type) {
	case events.WorkCancelled:
		return s.OpenIn(e.Agent, e.Work)
	case events.PolicySet, events.TokenRevoked:
		if s.Rules.ReleaseExpired {
			return slices.Collect(s.OpenOrders())
		}
	}
	return nil
}
