package decide

import (
	"cmp"

	"github.com/countersign-ledger/countersign/events"
)

// Withdraw is an agent's revocation of its own order.
func Withdraw(s *State, actor Actor, c Objection) ([]events.Event, error) {
	order, err := ownOrder(s, actor, c.Order)
	if err := cmp.Or(err, checkProse("reason", c.Reason)); err != nil || order.Revoked {
		return nil, err
	}
	if !order.Status.Open() {
		return nil, notEligible(order, "withdrawn")
	}
	return withRelease(order, events.Revoked{Order: order.ID, By: order.Agent, Reason: c.Reason, Withdrawn: true}), nil
}
