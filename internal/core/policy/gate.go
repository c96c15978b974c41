package policy

import (
	"strings"

	"github.com/countersign-ledger/countersign/events"
)

// Gate is a rule that one approval by any operator does not get past: a deny
// rule, or an ask rule with approvers, from, each_time or signed.
type Gate struct {
	events.Need
	Denies        bool
	EachTime      bool
	Tools, Agents events.Globs
	// Least and Most bound the amount, and are both included.
	Least, Most events.Amount
	// When is the text of the rule's condition, if it has one.
	When  string
	Reach Reach

	box toolbox
}

// IsGlob reports whether a pattern can match another name than itself.
func IsGlob(pattern string) bool { return strings.ContainsAny(pattern, `*?[\`) }

// Gates lists the policy's gates, in the file's order.
func (p *Policy) Gates() []Gate {
	var gates []Gate
	for _, r := range p.rules {
		if r.effect != Deny && r.approvers == 1 && len(r.from) == 0 && !r.eachTime && !r.signed {
			continue
		}
		gate := Gate{
			Need:   r.need(),
			Denies: r.effect == Deny, EachTime: r.eachTime, Tools: r.tools, Agents: r.agents, Least: r.least, Most: r.most,
			Reach: r.reach, box: p.tools,
		}
		if r.when != nil {
			gate.When = r.when.text
		}
		gates = append(gates, gate)
	}
	return gates
}
