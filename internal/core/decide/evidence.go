package decide

import (
	"cmp"
	"strings"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

// Resolution is an operator's evidence of what became of an order.
type Resolution struct {
	Order, Digest       string
	Status              events.Status
	Evidence, Reference string
	// Shown, if set, is the only status in which the order is resolved.
	Shown events.Status
}

// Resolve settles an UNKNOWN order on an operator's word. It also takes word
// that the receiver accepted an order that stands as REJECTED, or one that is
// unsent here and [MayHaveBeenSent].
func Resolve(s *State, actor Actor, c Resolution) ([]events.Event, error) {
	person, order, err := decidable(s, actor, c.Order)
	if err != nil {
		return nil, err
	}
	if c.Status != events.StatusConfirmed && c.Status != events.StatusRejected {
		return nil, refusal.New(refusal.InvalidRequest, "status is %.40q. Give CONFIRMED if the receiver did it, or REJECTED if it did not and will not.", c.Status).In("status")
	}
	if err := cmp.Or(checkEvidence(c.Evidence), checkOptionalLabel("reference", c.Reference), sameDigest(order, c.Digest), sameStatus(order, c.Shown, "resolve")); err != nil {
		return nil, err
	}
	switch {
	case order.Status == events.StatusSending:
		return nil, refusal.New(refusal.NotEligible, "Order %s is being sent now. Wait for its outcome, or for it to become UNKNOWN.", order.ID)
	case order.Status == events.StatusConfirmed && c.Status == events.StatusRejected:
		return nil, refusal.New(refusal.NotEligible, "Order %s is CONFIRMED. If it cost nothing after all, adjust it to 0.", order.ID)
	}
	outcome := events.Outcome{Status: c.Status, Source: events.FromOperator, Reference: c.Reference, By: person.Name, Evidence: c.Evidence}
	if order.Status.Unsent() && MayHaveBeenSent(s, order) {
		return settleSentEarlier(s, order, outcome)
	}
	return Settle(s, order.ID, outcome)
}

// Adjustment says what a confirmed order really cost.
type Adjustment struct {
	Order string
	// Amount is a decimal in the account's currency.
	Amount, Evidence string
	// Shown, if set, is the only cost that is corrected.
	Shown string
}

// Adjust corrects a confirmed order's cost. No limit stops it, since it only
// records what has already happened.
func Adjust(s *State, actor Actor, c Adjustment) ([]events.Event, error) {
	person, order, err := decidable(s, actor, c.Order)
	if err != nil {
		return nil, err
	}
	cost, err := readAmount(s, c.Amount)
	switch err := cmp.Or(err, checkEvidence(c.Evidence)); {
	case err != nil:
		return nil, err
	case order.Status != events.StatusConfirmed:
		return nil, notEligible(order, "adjusted")
	case order.Currency != s.Policy.Limits.Currency:
		return nil, refusal.New(refusal.NotEligible, "Order %s was made before the account's currency changed, so it cannot be given a cost. Leave it as it is.", order.ID)
	case cost == order.Cost:
		return nil, nil
	case c.Shown != "" && c.Shown != order.Currency.Format(order.Cost):
		return nil, refusal.New(refusal.NotEligible, "Its cost has become %s since it was shown, so you did not adjust it. Adjust it again if that is wrong.", s.money(order.Cost))
	case s.Totals.Used()-order.Cost+cost > events.MaxAmount:
		return nil, refusal.New(refusal.InvalidRequest, "That would take the account past %s, the most that it can count. Check the amount.", s.money(events.MaxAmount)).In("amount")
	}
	return one(events.Adjusted{Order: order.ID, From: order.Cost, To: cost, By: person.Name, Evidence: c.Evidence}), nil
}

func readAmount(s *State, text string) (events.Amount, error) {
	amount, err := s.Policy.Limits.Currency.Parse(text)
	if err != nil {
		return 0, refusal.New(refusal.InvalidRequest, "In amount, %v.", err).In("amount")
	}
	return amount, nil
}

func checkEvidence(evidence string) error {
	if strings.TrimSpace(evidence) == "" {
		return refusal.New(refusal.InvalidRequest, "evidence is missing. Say how you know, for whoever audits this later.").In("evidence")
	}
	return checkProse("evidence", evidence)
}
