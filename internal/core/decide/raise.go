package decide

import (
	"fmt"
	"slices"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
)

// raises describes each way in which next lets more be spent, or asks fewer
// people, than the installed policy.
func raises(s *State, next *policy.Policy) []string {
	was, now := s.Policy.Limits, next.Limits
	raised := raisedLimits(s, next)
	if exceeds(now.AutomaticLimit, now.Currency, was.AutomaticLimit, was.Currency) {
		raised = append(raised, fmt.Sprintf("raises the automatic limit from %s to %s", was.Currency.Format(was.AutomaticLimit), now.Currency.Format(now.AutomaticLimit)))
	}
	raised = append(raised, raisedOffer(was, now)...)
	raised = append(raised, raisedObserving(s, now.Observe)...)
	gates := next.Gates()
	for _, old := range s.Rules.Gates() {
		if !old.Denies && !slices.ContainsFunc(gates, func(gate policy.Gate) bool { return covers(gate, old) && asksAsMuch(gate, old) }) {
			raised = append(raised, eased(old, gates))
		}
	}
	return raised
}

// covers reports whether a gate surely matches every order that an old one did.
func covers(gate, old policy.Gate) bool {
	return gate.Least <= old.Least && gate.Most >= old.Most && (gate.When == "" || gate.When == old.When) &&
		includes(gate.Tools, old.Tools) && includes(gate.Agents, old.Agents) && reachesAsFar(gate.Reach, old.Reach) && gate.ReadsAsBefore(old)
}

// reachesAsFar takes no pattern of a command or a file for a part of another.
func reachesAsFar(reach, old policy.Reach) bool {
	within := func(some, all []string) bool {
		return !slices.ContainsFunc(some, func(pattern string) bool { return !slices.Contains(all, pattern) })
	}
	keeps := func(patterns, old []string) bool { return len(patterns) == 0 || len(old) > 0 && within(old, patterns) }
	return keeps(reach.Command, old.Command) && keeps(reach.File, old.File) && within(reach.Unless, old.Unless)
}

// includes takes no glob for a part of another, but for "*".
func includes(globs, old events.Globs) bool {
	if len(globs) == 0 || slices.Contains(globs, "*") {
		return true
	}
	return len(old) > 0 && !slices.ContainsFunc(old, func(pattern string) bool {
		return !slices.Contains(globs, pattern) && (policy.IsGlob(pattern) || !globs.Match(pattern))
	})
}

func asksAsMuch(gate, old policy.Gate) bool {
	outsider := func(name string) bool { return !counts(old.Need, name) }
	return gate.Denies || (gate.EachTime || !old.EachTime) && (gate.Signed || !old.Signed) && gate.Approvers >= old.Approvers && (len(old.From) == 0 || len(gate.From) > 0 && !slices.ContainsFunc(gate.From, outsider))
}

func eased(old policy.Gate, gates []policy.Gate) string {
	switch i := slices.IndexFunc(gates, func(gate policy.Gate) bool { return gate.Rule == old.Rule }); {
	case i >= 0 && asksAsMuch(gates[i], old):
		return "changes which orders need the approvers of the rule " + old.Rule
	case old.Signed && (i < 0 || !gates[i].Signed):
		return "drops signed from the rule " + old.Rule
	case old.EachTime && (i < 0 || !gates[i].EachTime):
		return "drops each_time from the rule " + old.Rule
	case i >= 0 && gates[i].Approvers < old.Approvers || i < 0 && old.Approvers > 1:
		return fmt.Sprintf("needs fewer than the %d approvers of the rule %s", old.Approvers, old.Rule)
	}
	return "lets more people approve for the rule " + old.Rule
}
