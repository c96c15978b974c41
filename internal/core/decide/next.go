package decide

import (
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/projections"
)

// Next is what an order's caller does next. Every client is a loop over it.
type Next string

// The things that a caller can do next.
const (
	// NextWait is for a person, a hold or the service's own send.
	NextWait Next = "wait"
	// NextClaim says that a claim could win.
	NextClaim Next = "claim"
	// NextFollow leads to the replacement: an operator's edit, or a new price.
	NextFollow Next = "follow"
	// NextDone says that the order was run or sent, and its status is the outcome.
	NextDone Next = "done"
	// NextStop says that the call is refused or withdrawn, or is another attempt's to run.
	NextStop Next = "stop"
)

// NextOf says what the caller of an order with a given hold does next.
func NextOf(s *State, order *projections.Order, hold Hold) Next {
	switch order.Status {
	case events.StatusDraft:
		return NextWait
	case events.StatusApproved:
		return either(Claimable(order, hold), NextClaim, NextWait)
	case events.StatusSending:
		return either(order.RunByCaller(), NextStop, NextWait)
	case events.StatusUnknown:
		return either(order.RunByCaller(), NextDone, NextWait)
	case events.StatusConfirmed, events.StatusRejected:
		return NextDone
	case events.StatusRevoked:
		return either(replacedInKind(s, order), NextFollow, NextStop)
	case events.StatusDeclined, events.StatusExpired:
	}
	return NextStop
}

func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

// replacedInKind reports whether an order's replacement stands for the same
// call. It does not if the agent itself asked for something else.
func replacedInKind(s *State, order *projections.Order) bool {
	next := s.Order(order.SupersededBy)
	return next != nil && (next.Editor != "" || state.SameIntent(order, next))
}
