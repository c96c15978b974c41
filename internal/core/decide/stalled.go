package decide

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/projections"
)

// stallAfter is how long sending may fail before a person is told.
const stallAfter = 10 * time.Minute

// Stalled reports whether an order's sends have failed for long enough, or
// finally enough, that a person should know.
func Stalled(s *State, order *projections.Order) bool {
	since, failing := stallsAt(s, order)
	return failing && !s.Now.Before(since)
}

// WhyStalled says what a [Stalled] order has met with.
func WhyStalled(s *State, order *projections.Order) string {
	if order.Pending() {
		return whyOverdue(order)
	}
	return cmp.Or(beforeFirstSend(s, order), order.Failure)
}

// beforeFirstSend names what an executor must get before it asks to send an
// order. Its failure to get that leaves nothing in the log, so only the wait shows it.
func beforeFirstSend(s *State, order *projections.Order) string {
	switch {
	case order.Status != events.StatusApproved || order.RunByCaller() || len(order.Approvals) == 0:
	case mustLookUpFirst(s, order):
		return "The account is not reconciled, so the order is looked up before it is sent, and no lookup has been answered."
	case len(order.Reads) > 0 && s.Rules.HasLiveRecords() && !s.Now.Before(order.RetryAt) && len(failing(order.Reads, s.fresh)) > 0:
		return "A live record that it reads cannot be fetched. The sending process's log says why."
	case !order.Private.IsZero() && order.Failure == "":
		return "No send has begun. Its private values may be lost, which the sending process's log would say; if so, revoke it and have it proposed again."
	}
	return ""
}

func stallsAt(s *State, order *projections.Order) (at time.Time, failing bool) {
	switch {
	case order.Pending():
		return pendingEnds(s, order), true
	case beforeFirstSend(s, order) != "":
		if at = order.Approvals[len(order.Approvals)-1].At; s.ResumedAt.After(at) {
			at = s.ResumedAt // nothing was tried during the pause
		}
		at = at.Add(stallAfter)
		return at, !s.Now.Before(at) && firstHold(s, order).Code == ""
	case order.Failure == "" || !order.Status.Reserves() || order.RunByCaller() || order.Admission.Imported:
		return time.Time{}, false
	case order.Final:
		return order.FirstSentAt, true
	case order.Status == events.StatusApproved || order.Status == events.StatusSending && order.Attempts == 1:
		return order.ReservedAt.Add(stallAfter), true
	}
	return order.FirstSentAt.Add(stallAfter), true
}

// stallAlarms is one alarm for all stalled orders, which names the latest to stall.
func stallAlarms(s *State) []state.Alarm {
	alarm, failure := state.Alarm{Kind: "stalled", Count: 1}, ""
	for order := range s.OpenOrders() {
		if !Stalled(s, order) {
			continue
		}
		alarm.Orders = append(alarm.Orders, order.ID)
		if at, _ := stallsAt(s, order); at.After(alarm.At) || at.Equal(alarm.At) && order.ID > alarm.Order {
			alarm.At, alarm.Order, alarm.Agent, failure = at, order.ID, order.Agent, WhyStalled(s, order)
		}
	}
	switch count := len(alarm.Orders); count {
	case 0:
		return nil
	case 1:
		alarm.Detail = "An order has no outcome from its receiver, and its money stays reserved. " + failure
	default:
		alarm.Detail = fmt.Sprintf("%d orders have no outcome from their receivers, and their money stays reserved. The latest: %s", count, failure)
	}
	slices.Sort(alarm.Orders)
	alarm.ID = state.AlarmID(alarm.Kind, alarm.At.UnixNano(), strings.Join(alarm.Orders, " "))
	return []state.Alarm{alarm}
}

// notFinal keeps an order from being sent again to get the same answer.
func (r *recheck) notFinal() string {
	if !r.order.Final {
		return ""
	}
	return r.order.Failure + " It will not be sent again. Ask the receiver what happened, and resolve the order."
}
