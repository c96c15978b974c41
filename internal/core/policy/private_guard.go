package policy

import (
	"slices"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/files"
	"github.com/countersign-ledger/countersign/internal/core/shell"
	"github.com/countersign-ledger/countersign/internal/text/wildcard"
)

// guarded returns a concealed line as it is, unless some deny or ask rule would judge
// it otherwise than the whole. Then the name of a denied file stays in it,
// and any other text could be anything, so that no such rule is got round.
func (p *Policy) guarded(i *Intent, name, concealed string) string {
	callOf := func(standIns map[string]any) *call {
		return p.callOf(&Proposal{Effect: events.Effect{Tool: i.Tool}, intent: &Intent{Machine: i.Machine, plain: i.plain, standIns: standIns}})
	}
	whole, logged := callOf(nil), callOf(map[string]any{name: concealed + lineHash})
	how := shell.Concealment{OnlyBodies: p.tools.find(i.Tool).testsLine}
	var denied []files.Pattern
	for _, r := range p.rules {
		if r.effect == Allow || !r.tools.Match(i.Tool) || !r.agents.Match(i.Agent) || r.reach.catchesAny(whole) == r.reach.catchesAny(logged) {
			continue
		}
		if how.InDoubt = true; r.effect == Deny {
			denied = append(denied, r.reach.files...)
		}
	}
	if !how.InDoubt {
		return concealed
	}
	set := whole.place.Set(denied)
	how.Keeps = func(name string) bool {
		return slices.ContainsFunc(whole.place.Argument(name), func(f files.File) bool { return set.Touches(f) == wildcard.Yes })
	}
	line, _ := i.plain[name].(string)
	concealed, _ = how.Conceal(line)
	return concealed
}

func (r *Reach) catchesAny(c *call) (answer wildcard.Answer) {
	for _, p := range c.parts {
		answer = max(answer, r.catches(c, p))
	}
	return answer
}
