package decide

import (
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/projections"
)

const (
	firstBackoff = 500 * time.Millisecond
	maxBackoff   = 2 * time.Minute
	// maxRetryAfter bounds how long a receiver can ask to be left alone.
	maxRetryAfter = 24 * time.Hour
)

// Report records how an admission ended. An outcome counts however late it is, unless it was
// overtaken, and so does word that the order is pending. Anything less counts only while that admission is the one in force.
func Report(s *State, admission events.Admitted, finding Finding) ([]events.Event, error) {
	order := s.Order(admission.Order)
	if finding.Outcome.Status != "" && !overtaken(order, admission, finding.Outcome) {
		return Settle(s, admission.Order, finding.Outcome)
	}
	pending, err := NotePending(s, admission.Order, finding)
	if order == nil || order.Status != events.StatusSending ||
		order.Admission.Admission != admission.Admission || order.Admission.Executor != admission.Executor {
		return pending, err
	}
	retryAt := s.Now.Add(Backoff(admission.Admission, finding.RetryAfter))
	if !finding.DidNothing || order.Attempts > 1 || order.Pending() {
		return append(pending, events.Uncertain{
			Order: order.ID, Admission: admission.Admission, Reason: finding.Reason, RetryAt: retryAt, Final: finding.Final, Reference: finding.Outcome.Reference,
		}), err
	}
	nothingSent := events.NothingSent{Order: order.ID, Admission: admission.Admission, Reason: finding.Reason, RetryAt: retryAt, TokenRefused: finding.TokenRefused}
	if order.Revoked {
		return []events.Event{nothingSent, release(order)}, nil
	}
	return one(nothingSent), nil
}

// overtaken reports whether an http destination's no comes after the order was
// sent again. Unlike a receipt it speaks for one request, and the other may
// have been accepted.
func overtaken(order *projections.Order, admission events.Admitted, outcome events.Outcome) bool {
	return order != nil && order.Target.Protocol == events.ProtocolHTTP &&
		outcome.Status == events.StatusRejected && order.Admission.Admission != admission.Admission
}

// Backoff is the wait after a number of fruitless tries, or as long as the
// receiver asked if that is longer.
func Backoff(tries int, asked time.Duration) time.Duration {
	const enoughDoublings = 10
	return max(min(firstBackoff<<min(tries-1, enoughDoublings), maxBackoff), min(asked, maxRetryAfter))
}

// Settle closes an admitted order with its outcome.
func Settle(s *State, id string, outcome events.Outcome) ([]events.Event, error) {
	order := s.Order(id)
	if order == nil || order.Attempts == 0 {
		return nil, refusal.New(refusal.NotEligible, "Order %s was never admitted, so it has no outcome to record.", id)
	}
	return settleAt(s, order, outcome, order.Amount), nil
}

// settleAt takes what the order cost, should it be confirmed.
func settleAt(s *State, order *projections.Order, outcome events.Outcome, cost events.Amount) []events.Event {
	switch {
	case order.Status == outcome.Status:
		return nil
	case !order.Status.InFlight():
		return contradict(s, order, outcome, cost)
	}
	list := []events.Event{events.Settled{Order: order.ID, Outcome: outcome}, release(order)}
	if outcome.Status == events.StatusConfirmed {
		list = append(list, events.Spent{Order: order.ID, Amount: cost})
	}
	return list
}

// contradict logs an outcome that disagrees with the settled one. Where the
// receiver accepted after all, the money is gone whatever the ceiling says,
// and an unsent order made in this one's place would buy the thing twice.
func contradict(s *State, order *projections.Order, outcome events.Outcome, cost events.Amount) []events.Event {
	report := events.Contradicted{Order: order.ID, Stood: order.Status, Outcome: outcome}
	report.Again = s.Raised(report)
	list := one(report)
	if outcome.Status != events.StatusConfirmed {
		return list
	}
	list = append(list, events.Settled{Order: order.ID, Outcome: outcome}, events.Spent{Order: order.ID, Amount: cost})
	if successor := openSuccessor(s, order); successor != nil {
		list = append(list, revoke(successor, "", "The receiver accepted order "+order.ID+" after all.")...)
	}
	return list
}

// openSuccessor is the order that holds a closed order's key and may yet be sent, if there is one.
func openSuccessor(s *State, order *projections.Order) *projections.Order {
	if successor := s.KeyHolder(order.Proposed); successor != nil && successor != order && successor.Status.Open() && !successor.Revoked {
		return successor
	}
	return nil
}
