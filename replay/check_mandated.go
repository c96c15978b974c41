package replay

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/projections"
)

// checkMandateApproval covers what holds only as a mandate takes an order. The
// reservation that must follow is checked like an admission.
func (a *audit) checkMandateApproval(order *projections.Order, e events.Approved) error {
	m, err := a.mandates.find(e.Mandate)
	switch {
	case err != nil:
		return err
	case order.Status != events.StatusDraft:
		return errors.New("a mandate approves only a draft")
	case e.By != "" || e.Credential != "":
		return errors.New("a mandate's approval names no person")
	case e.ExpiresAt.Sub(a.now) > a.rules.ApprovalTTL:
		return fmt.Errorf("it outlasts the policy's approval_ttl of %s", a.rules.ApprovalTTL)
	}
	if why := a.onlyForPeople(order); why != "" {
		return errors.New("a person had to be asked, since " + why)
	}
	v, err := a.judge(order)
	if err != nil {
		return err
	}
	a.mandates.shares[order.ID] = mandateShare{of: m}
	// A draft with the same key may have come later, and waits for a person because of this one.
	return cmp.Or(m.checkActive(a.now), a.checkNoRepeat(order, v, events.Status.Reserves), a.checkNotOvertaken(order))
}

// checkNotOvertaken keeps a mandate to one order for each intent, among those that waited. It
// looks at the newest order for the intent, and at the last to be approved after a wait.
func (a *audit) checkNotOvertaken(draft *projections.Order) error {
	if made, _ := a.previous.(events.Proposed); made.Order == draft.ID {
		return nil
	}
	for _, intent := range state.IntentKeysOf(draft.Proposed) {
		for _, other := range []*projections.Order{a.Latest(intent), a.LastAnswered(intent)} {
			if other != nil && !draft.CreatedAt.After(other.ReservedAt) {
				return fmt.Errorf("a person had to be asked, since order %s has the same intent and was approved while it waited", other.ID)
			}
		}
	}
	return nil
}

func (a *audit) onlyForPeople(order *projections.Order) string {
	switch {
	case order.Editor != "":
		return "it is an operator's edit"
	case order.Earned.SpotCheck:
		return "it is a spot check"
	case order.Earlier != "":
		return "it may repeat order " + order.Earlier
	case order.Restored || a.restores.unreconciled:
		return "it may have been sent before a restore"
	}
	return ""
}

// checkMandated says whether a mandate's approval is authority now.
func (a *audit) checkMandated(order *projections.Order, v *verdict) error {
	m := a.mandates.shares[order.ID].of
	switch {
	case m.Agent != order.Agent:
		return fmt.Errorf("mandate %s is held by %q, and the order is not theirs", m.id, m.Agent)
	case v.inDoubt:
		return errors.New("a deny rule could match once it runs, so only a person approves it")
	case v.EachTime != "":
		return fmt.Errorf("the rule %s of policy %d wants a person each time", v.EachTime, a.Policy.Version)
	}
	counted := false
	for link := range m.chain() {
		if err := cmp.Or(a.checkCovers(link, order, v), a.checkRoom(link, order)); err != nil {
			return err
		}
		counted = counted || link.Count > 0
	}
	if order.Amount == 0 && !counted {
		return fmt.Errorf("it costs nothing, and no count bounds mandate %s", m.id)
	}
	own := order.Approvals[len(order.Approvals)-1].Approved // any later one would have changed the basis
	return cmp.Or(m.checkNotEnded(a.now), a.checkMandateApprovers(m.root(), v.Needs), a.unexpired(own), a.checkVouchedFor(order, nil))
}

func (a *audit) checkCovers(m *mandate, order *projections.Order, v *verdict) error {
	var outside string
	switch entry, _ := a.rules.CoveredAs(order.Tool); {
	case m.Work != "" && m.Work != order.Work:
		outside = "it is in other work"
	case !m.Tools.Match(order.Tool):
		outside = "it is for another tool"
	case !slices.Contains(m.Covers, entry):
		outside = "its tool or destination is not as it was when the mandate was made"
	case m.Each > 0 && order.Amount > m.Each:
		outside = fmt.Sprintf("it costs more than %s", a.money(m.Each))
	case !a.rules.Reaches(m.Terms, order.Proposed, v.Commands, nil):
		outside = "it has a command or a file beyond the terms"
	case m.When != "" && !a.meets(m.When, order):
		outside = "it does not meet the condition"
	default:
		return nil
	}
	return fmt.Errorf("mandate %s does not cover it, since %s", m.id, outside)
}

// meets takes a condition that fails to evaluate as not met.
func (a *audit) meets(condition string, order *projections.Order) bool {
	met, err := a.rules.Meets(condition, order.Proposed, a.Record, nil)
	return met && err == nil
}

func (a *audit) checkRoom(m *mandate, order *projections.Order) error {
	used, orders := m.used, m.orders
	if order.Status == events.StatusDraft {
		used, orders = used+order.Amount, orders+1
	}
	switch {
	case used > m.Total:
		return fmt.Errorf("with it %s is spent and reserved, past the total of %s of mandate %s", a.money(used), a.money(m.Total), m.id)
	case m.Count > 0 && orders > m.Count:
		return fmt.Errorf("with it there are %d orders, past the count of %d of mandate %s", orders, m.Count, m.id)
	}
	return nil
}

func (a *audit) checkMandateApprovers(root *mandate, needs []events.Need) error {
	var current []events.Approved
	var lapsed error
	for _, approval := range root.approvals {
		if err := a.entitled(approval); err != nil {
			lapsed = err
		} else {
			current = append(current, approval)
		}
	}
	switch err := checkSignatures(needs, current); {
	case err != nil && lapsed != nil:
		return fmt.Errorf("under mandate %s, %w: %w", root.id, err, lapsed)
	case err != nil:
		return fmt.Errorf("under mandate %s, %w", root.id, err)
	}
	return nil
}
