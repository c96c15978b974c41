package decide

import (
	"slices"

	"github.com/countersign-ledger/countersign/internal/core/policy"
)

// leftToRaises has the keys of a policy that weaken a signed rule only by a raise, if at all.
var leftToRaises = []string{"ceiling", "automatic_limit", "budgets", "mandates", "observe", "question_ttl", "release_expired", "remind_after", "escalate"}

// weakenings describes each way in which next may get an order round a signed rule, or keep
// operators from hearing of that. A change that is not known to be harmless is among them.
func weakenings(s *State, next *policy.Policy) []string {
	if len(s.Policy.Limits.Signed) == 0 {
		return nil
	}
	list := raises(s, next)
	gone, added := s.Rules.Differences(next)
	for _, part := range gone {
		switch {
		case slices.Contains(leftToRaises, part.Section), part.Effect == policy.Allow:
		case part.Section == "rules" && stoodInFor(s.Rules, next, part.Name):
		default:
			list = append(list, either(samePlace(added, part), "changes ", "removes ")+nameOfPart(part))
		}
	}
	for _, part := range added {
		switch {
		case slices.Contains(leftToRaises, part.Section), part.Section == "notify":
		case part.Section == "rules" && part.Effect != policy.Allow:
		default:
			list = append(list, either(samePlace(gone, part), "changes ", "adds ")+nameOfPart(part))
		}
	}
	slices.Sort(list)
	return slices.Compact(list)
}

func samePlace(parts []policy.Part, part policy.Part) bool {
	return slices.ContainsFunc(parts, func(other policy.Part) bool { return other.Section == part.Section && other.Name == part.Name })
}

// stoodInFor reports whether some rule of next surely stops all that an old one did.
func stoodInFor(was, next *policy.Policy, rule string) bool {
	gates := next.Gates()
	return slices.ContainsFunc(was.Gates(), func(old policy.Gate) bool {
		return old.Rule == rule && slices.ContainsFunc(gates, func(gate policy.Gate) bool {
			return covers(gate, old) && asksAsMuch(gate, old) && gate.Denies == old.Denies
		})
	})
}

func nameOfPart(part policy.Part) string {
	switch part.Section {
	case "rules":
		return "the " + part.Effect + " rule " + part.Name
	case "tools":
		return "the tool " + part.Name
	case "destinations":
		return "the destination " + part.Name
	case "records":
		return "the source of the records " + part.Name
	case "notify":
		return "a " + part.Name + " channel"
	}
	return "the setting " + part.Section
}
