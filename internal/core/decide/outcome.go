package decide

import (
	"cmp"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/projections"
)

// ClaimReport is the winning attempt's word on what came of its call.
type ClaimReport struct {
	Order, Attempt string
	Status         events.Status
	// Amount is what it cost, as a decimal, if that was less than approved.
	Amount, Reference string
	// Unheard says that the caller has yet to pass the result on.
	Unheard bool
}

// ReportClaim settles a claimed order, however late.
func ReportClaim(s *State, actor Actor, c ClaimReport) ([]events.Event, error) {
	order, err := ownOrder(s, actor, c.Order)
	if err := cmp.Or(err, checkLabel("attempt", c.Attempt), checkOptionalLabel("reference", c.Reference)); err != nil {
		return nil, err
	}
	cost, err := reportedCost(s, order, c)
	switch {
	case err != nil:
		return nil, err
	case order.Admission.Attempt == "":
		return nil, refusal.New(refusal.NotEligible, "Order %s was never claimed, so it has no outcome to report. Claim it before you run it.", order.ID)
	case !wonBy(order, c.Attempt):
		return nil, refusal.New(refusal.AlreadyClaimed, "Another attempt claimed order %s, and only that one can report. Give the attempt that you claimed with.", order.ID)
	}
	list := reported(s, order, c, cost)
	if len(list) == 0 && !c.Unheard {
		return heard(order), nil
	}
	return list, nil
}

func reported(s *State, order *projections.Order, c ClaimReport, cost events.Amount) []events.Event {
	switch {
	case c.Status == events.StatusUnknown && order.Status == events.StatusSending:
		return one(events.Uncertain{
			Order: order.ID, Admission: order.Admission.Admission, Reason: "Its caller could not tell whether it took effect.", RetryAt: s.Now, Unheard: c.Unheard,
		})
	case c.Status == events.StatusUnknown:
		return nil
	}
	list := settleAt(s, order, events.Outcome{Status: c.Status, Source: events.FromClaimer, Reference: c.Reference}, cost)
	for i, event := range list {
		if settled, ok := event.(events.Settled); ok {
			settled.Unheard = c.Unheard
			list[i] = settled
		}
	}
	return list
}

func reportedCost(s *State, order *projections.Order, c ClaimReport) (events.Amount, error) {
	switch {
	case c.Status != events.StatusConfirmed && c.Status != events.StatusRejected && c.Status != events.StatusUnknown:
		return 0, refusal.New(refusal.InvalidRequest, "status is %.40q. Give CONFIRMED if it took effect, REJECTED if it certainly did not, or UNKNOWN.", c.Status)
	case c.Amount == "":
		return order.Amount, nil
	}
	cost, err := readAmount(s, c.Amount)
	if err == nil && cost > order.Amount {
		err = refusal.New(refusal.InvalidRequest, "amount is more than the %s that was approved. Report without it, and have an operator adjust the cost.", s.money(order.Amount))
	}
	return cost, err
}
