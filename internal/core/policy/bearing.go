package policy

import (
	"slices"

	"github.com/countersign-ledger/countersign/events"
)

// Bearing is a rule as it bears on one agent's orders for one tool.
type Bearing struct {
	Rule, Effect string
	// Least and Most bound the amount, and are both included.
	Least, Most events.Amount
	// Sure says that the amount alone settles whether it matches.
	Sure bool
	// Always says that it asks even while the account is observing.
	Always bool
	Earned *Earned
}

// Bearings lists the rules that name an agent and a tool, in the file's order.
func (p *Policy) Bearings(agent, tool string) (list []Bearing) {
	t := p.tools.find(tool)
	for _, r := range p.rules {
		if t == nil || !r.tools.Match(tool) || !r.agents.Match(agent) || !r.reach.isZero() && !t.reads.any() {
			continue
		}
		// No allow rule matches a shell line that its text cannot settle.
		sure := r.when == nil && r.reach.isZero() && (r.effect != Allow || t.reads.shell == "")
		list = append(list, Bearing{Rule: r.name, Effect: r.effect, Least: r.least, Most: r.most, Sure: sure, Always: r.eachTime || r.signed, Earned: r.earned})
	}
	return list
}

// HasTool reports whether an entry governs a tool.
func (p *Policy) HasTool(tool string) bool { return p.tools.find(tool) != nil }

// LineOf is the line of the file on which a rule starts, or 0 if there is no such rule.
func (p *Policy) LineOf(name string) int {
	if i := slices.IndexFunc(p.rules, func(r rule) bool { return r.name == name }); i >= 0 {
		return p.rules[i].line
	}
	return 0
}
