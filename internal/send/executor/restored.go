package executor

import (
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
)

// admissionRule is [decide.Admit] or [decide.AdmitNotFound].
type admissionRule func(s *decide.State, id, executor string) (events.Admitted, error)

// lookUpAndSend makes an order's first send in an account that is not
// reconciled, and only if the receiver says that it does not know the order.
func (c *courier) lookUpAndSend(e errand, arguments events.JSON) result {
	timeout, _ := c.consult(e.order)
	finding := c.lookUp(e.order, arguments, timeout)
	switch {
	case finding.NotFound:
		return c.send(e.order.ID, arguments, decide.AdmitNotFound)
	case finding.Outcome.Status != "":
		c.record(e.order.ID, func(s *decide.State) ([]events.Event, error) {
			return decide.SettleFound(s, e.order.ID, finding.Outcome)
		})
	default:
		c.Logger.Warn("an order waits because the account is not reconciled, and its lookup gave no answer", "order", e.order.ID, "reason", finding.Reason)
	}
	return result{backedOff: true, retryIn: decide.Backoff(e.lookups, finding.RetryAfter)}
}
