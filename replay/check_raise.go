package replay

import (
	"slices"
	"strings"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
)

// countEased counts the ways in which next needs fewer people than was: a higher
// automatic limit, a wider offer of mandates, and each rule about approvers that nothing stands in for.
func countEased(was, next *policy.Policy) (eased int) {
	if faceValue(next.Limits.AutomaticLimit, next.Limits).Cmp(faceValue(was.Limits.AutomaticLimit, was.Limits)) > 0 {
		eased++
	}
	if offer, old := next.Limits.Mandates, was.Limits.Mandates; offer.TTL > old.TTL || faceValue(offer.UpTo, next.Limits).Cmp(faceValue(old.UpTo, was.Limits)) > 0 {
		eased++
	}
	gates := next.Gates()
	for _, old := range was.Gates() {
		if !old.Denies && !slices.ContainsFunc(gates, func(gate policy.Gate) bool { return standsIn(gate, old) }) {
			eased++
		}
	}
	return eased
}

func standsIn(gate, old policy.Gate) bool {
	switch {
	case gate.Least > old.Least, gate.Most < old.Most, gate.When != "" && gate.When != old.When,
		leavesOut(gate.Tools, old.Tools), leavesOut(gate.Agents, old.Agents), catchesLess(gate, old):
		return false
	case gate.Denies:
		return true
	case gate.Approvers < old.Approvers, old.EachTime && !gate.EachTime, old.Signed && !gate.Signed:
		return false
	case len(old.From) == 0:
		return true
	}
	return len(gate.From) > 0 && !slices.ContainsFunc(gate.From, func(name string) bool { return !slices.Contains(old.From, name) })
}

// leavesOut reports whether globs might miss a name that the old ones matched.
func leavesOut(globs, old events.Globs) bool {
	if len(globs) == 0 || slices.Contains(globs, "*") {
		return false
	}
	for _, pattern := range old {
		if kept := slices.Contains(globs, pattern) || !strings.ContainsAny(pattern, `*?[\`) && globs.Match(pattern); !kept {
			return true
		}
	}
	return len(old) == 0
}
