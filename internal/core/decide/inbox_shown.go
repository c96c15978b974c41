package decide

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/projections"
)

// AgentRevoked reports whether the token that proposed an order has been
// revoked. An imported order had none.
func AgentRevoked(s *State, order *projections.Order) bool {
	return order.Credential != "" && !s.Credential(order.Credential).Live()
}

// ShownApproval is an approval with what its button stood beside, apart from the proposal.
type ShownApproval struct {
	Approval
	// Status, if set, is the only one in which the order is approved.
	Status events.Status
	// Effect, if set, is that of the [Choice] that was shown, and the only one that the approval may have.
	Effect string
	// Warned says that the person was told that the proposing token is revoked.
	Warned bool
	// WarnedOfRestore says that they were told that it may have been sent already.
	WarnedOfRestore bool
	// WarnedOfBudget says that they were told that it passes a budget.
	WarnedOfBudget bool
}

// ApproveShown is [Approve], unless the approval would now mean more than the person was shown.
func ApproveShown(s *State, actor Actor, c ShownApproval) ([]events.Event, error) {
	list, err := Approve(s, actor, c.Approval)
	if err != nil || len(list) == 0 {
		return nil, err
	}
	switch order := s.Order(list[0].(events.OrderEvent).OrderID()); {
	case c.Status != "" && order.Status != c.Status:
		return nil, sameStatus(order, c.Status, "approve")
	case MayHaveBeenSent(s, order) && !c.WarnedOfRestore:
		return nil, errNotWarnedOfRestore(order)
	case !c.WarnedOfBudget && passedAsking(s, order) != "" && Beyond(s, order, HoldOf(s, order)) != "":
		return nil, refusal.New(refusal.NotEligible, "Order %s has come to pass a budget since it was shown, so you did not approve it. %s Read it again, and approve it by itself if it should still go.", order.ID, passedAsking(s, order))
	case AgentRevoked(s, order) && !c.Warned:
		return nil, refusal.New(refusal.NotEligible, "The token that proposed order %s has been revoked, so you did not approve it. Read it again, and approve it by itself if it should still go.", order.ID)
	case c.Effect != "" && c.Message != "" && pressedAgain(s, s.Credential(string(actor)), order, c.Comment):
		return nil, nil
	case c.Effect != "":
		if err := sameEffect(s, s.Credential(string(actor)), order, c.Effect); err != nil {
			return nil, err
		}
	}
	return list, nil
}

// pressedAgain reports whether a person's approval stands, with that comment, and another would add nothing.
func pressedAgain(s *State, person projections.Credential, order *projections.Order, comment string) bool {
	comment = strings.TrimSpace(comment)
	same := func(a projections.Approval) bool {
		return a.By == person.Name && (comment == "" || a.Comment != nil && *a.Comment == comment)
	}
	return slices.ContainsFunc(unexpired(judged(s, order).standing(), s.Now), same) &&
		slices.ContainsFunc(OptionsOf(s, person, order, HoldOf(s, order)).May, func(c Choice) bool { return c.Effect == EffectNone })
}

func sameEffect(s *State, person projections.Credential, order *projections.Order, shown string) error {
	for _, choice := range OptionsOf(s, person, order, HoldOf(s, order)).May {
		if choice.Effect != "" && choice.Effect != shown {
			return refusal.New(refusal.NotEligible, "An approval would do something other than you were shown, so you did not approve it. %s", choice.Detail)
		}
	}
	return nil
}

// sameStatus refuses a command that was meant for an order in another status. An empty one is any.
func sameStatus(order *projections.Order, shown events.Status, verb string) error {
	if shown == "" || order.Status == shown {
		return nil
	}
	return refusal.New(refusal.NotEligible, "Order %s has become %s since it was shown, so you did not %s it. Read it again to see where it stands.", order.ID, order.Status, verb)
}

// ResumeShown is [Resume], unless the pause is another than the one that the person was shown.
func ResumeShown(s *State, actor Actor, since time.Time) ([]events.Event, error) {
	list, err := Resume(s, actor)
	if len(list) > 0 && !s.Pause.At.Equal(since) {
		return nil, refusal.New(refusal.NotEligible, "The account was paused again by %s since it was shown, so you did not resume it. Resume it again if you mean that.", cmp.Or(s.Pause.By, "a restore"))
	}
	return list, err
}
