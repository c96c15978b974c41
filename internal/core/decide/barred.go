package decide

import (
	"fmt"
	"slices"
	"strings"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/projections"
)

// WhyOnlyReads tells a person why they may decide nothing. It is empty for one who [Decides].
func WhyOnlyReads(s *State, person projections.Credential) string {
	operators := s.Policy.Limits.Operators
	others := "The policy names no operators yet."
	if len(operators) > 0 {
		others = "Those who decide are " + strings.Join(operators, ", ") + "."
	}
	switch {
	case Decides(s, person):
		return ""
	case !slices.Contains(ToDecide.roles, person.Role):
		return fmt.Sprintf("You cannot decide, since your role is %s, which only reads. %s", person.Role, others)
	}
	return fmt.Sprintf("You cannot decide, since the policy's operators do not include %s. %s An admin can add your name.", person.Name, others)
}

// WhyNotTheirs tells an operator why an order that waits for approvals does not want theirs.
func WhyNotTheirs(s *State, person projections.Credential, order *projections.Order, options Options) string {
	if options.Wants != WantOthers || !Decides(s, person) || order.Status == events.StatusUnknown {
		return ""
	}
	r := judged(s, order)
	current := unexpired(r.standing(), s.Now)
	switch {
	case slices.ContainsFunc(current, func(a projections.Approval) bool { return a.By == person.Name }):
		return "You have approved it. " + r.wanted(current)
	case r.mayApprove(person.Name) != nil:
		return "You cannot approve it, since no rule that asks about it names you. " + r.wanted(current)
	}
	return "Your approval is not needed, since the rules that name you have enough. " + r.wanted(current)
}
