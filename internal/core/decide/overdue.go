package decide

import (
	"slices"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/projections"
)

// OverdueOf says what an order is owed for going unanswered. It is escalated
// only to those whose approval would bring it nearer to being sent.
func OverdueOf(s *State, order *projections.Order) policy.Overdue {
	if order.Status != events.StatusDraft || !order.Active() || questionExpired(s, order) {
		return policy.Overdue{}
	}
	due := s.Rules.Reminders.At(s.Now.Sub(order.CreatedAt))
	if len(due.EscalateTo) > 0 {
		r := judged(s, order)
		due.EscalateTo = slices.DeleteFunc(slices.Clone(due.EscalateTo), func(name string) bool { return !r.wouldHelp(name) })
	}
	return due
}
