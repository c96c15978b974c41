package decide

import (
	"fmt"
	"slices"
	"strings"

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
		case part.SendsSecret: // which may be a destination's, with which an admin needs no order
			list = append(list, "adds "+nameOfPart(part)+" whose address sends a secret")
		case slices.Contains(leftToRaises, part.Section), part.Section == "notify":
		case part.Section == "rules" && part.Effect != policy.Allow:
		default:
			list = append(list, either(samePlace(gone, part), "changes ", "adds ")+nameOfPart(part))
		}
	}
	slices.Sort(list)
	return slices.Compact(list)
}

// SigningWarnings tells an admin what installing a policy would mean for signed rules.
func SigningWarnings(s *State, next *policy.Policy) (warnings []string) {
	if weakens := weakenings(s, next); len(weakens) > 0 {
		warnings = append(warnings, "It may weaken a signed rule: it "+strings.Join(weakens, ", and ")+". So it waits for signatures, or for 72 hours in which any operator can refuse it.")
	}
	for _, need := range next.Limits.Signed {
		able := slices.DeleteFunc(slices.Clone(next.Limits.Operators), func(name string) bool { return !counts(need, name) || len(SigningKeys(s, name)) == 0 })
		if len(able) < need.Approvers {
			warnings = append(warnings, fmt.Sprintf("The rule %s needs %d to sign, and only %d of its approvers have a passkey that counts. "+
				"While a rule is signed, a new passkey can take 72 hours to count, and so can dropping the rule. Have them add theirs first.", need.Rule, need.Approvers, len(able)))
		}
	}
	return warnings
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
