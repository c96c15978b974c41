package policy

import (
	"slices"

	"github.com/countersign-ledger/countersign/events"
)

// CountsAll reports whether a budget plainly counts every order that costs money,
// of some agents for some tools. No globs stand for all.
func (p *Policy) CountsAll(budget events.Budget, agents, tools events.Globs) bool {
	coversEach := func(outer, inner events.Globs) bool {
		if len(inner) == 0 {
			return covers(outer, "*")
		}
		return !slices.ContainsFunc(inner, func(pattern string) bool { return !covers(outer, pattern) })
	}
	missed := func(pattern string) bool {
		t := p.tools.entry(pattern)
		return t.cost != nil && p.tools.mayGovern(t, tools) && !covers(budget.Tools, pattern)
	}
	return coversEach(budget.Agents, agents) && (coversEach(budget.Tools, tools) || !slices.ContainsFunc(p.tools.patterns(), missed))
}
