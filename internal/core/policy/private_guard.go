package policy

import (
	"slices"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/files"
	"github.com/countersign-ledger/countersign/internal/core/shell"
	"github.com/countersign-ledger/countersign/internal/text/wildcard"
)

// lineGuard leaves out of a shell line as much as it can, with no rule got round.
type lineGuard struct {
	policy     *Policy
	intent     *Intent
	name, line string
	whole      *call
	// rules are those for the intent's tool and agent.
	rules []*rule
}

// guarded returns what the log is to have of a line. Credentials stay in one that rules allow,
// so that nobody is asked about a search for token=x, and in one that a rule would miss without them.
func (p *Policy) guarded(i *Intent, name, line, concealed string, how shell.Concealment) string {
	g := lineGuard{policy: p, intent: i, name: name, line: line}
	g.whole = g.callOf(line)
	for at := range p.rules {
		if r := &p.rules[at]; r.tools.Match(i.Tool) && r.agents.Match(i.Agent) {
			g.rules = append(g.rules, r)
		}
	}
	most := g.mended(concealed, how)
	how.OnlyText = true
	concealed, _ = how.Conceal(line)
	least := g.mended(concealed, how)
	if least == most || least == line && g.allowed() || g.weakens(most, least) {
		return least
	}
	return most
}

func (g lineGuard) callOf(logged string) *call {
	i := &Intent{Machine: g.intent.Machine, plain: g.intent.plain}
	if logged != g.line {
		i.standIns = map[string]any{g.name: logged + lineHash}
	}
	return g.policy.callOf(&Proposal{Effect: events.Effect{Tool: g.intent.Tool}, intent: i})
}

// mended gives a concealed line as it is, unless some deny or ask rule would judge
// it otherwise than the whole. Then the name of a denied file stays in it,
// and any other text could be anything.
func (g lineGuard) mended(concealed string, how shell.Concealment) string {
	if concealed == g.line {
		return concealed
	}
	logged := g.callOf(concealed)
	var denied []files.Pattern
	for _, r := range g.rules {
		if r.effect == Allow || r.reach.catchesAny(g.whole) == r.reach.catchesAny(logged) {
			continue
		}
		if how.InDoubt = true; r.effect == Deny {
			denied = append(denied, r.reach.files...)
		}
	}
	if !how.InDoubt {
		return concealed
	}
	set := g.whole.place.Set(denied)
	how.Keeps = func(name string) bool {
		return slices.ContainsFunc(g.whole.place.Argument(name), func(f files.File) bool { return set.Touches(f) == wildcard.Yes })
	}
	concealed, _ = how.Conceal(g.line)
	return concealed
}

// allowed reports whether the rules that have no when allow each command of the whole line.
func (g lineGuard) allowed() bool {
	for _, r := range g.rules {
		if r.when == nil {
			g.whole.takes(r)
		}
	}
	return !slices.ContainsFunc(g.whole.parts, func(p *part) bool { return p.ruling().Effect != Allow })
}

// weakens reports whether a deny or ask rule has less hold on one form of the line than on another.
func (g lineGuard) weakens(form, other string) bool {
	now, before := g.callOf(form), g.callOf(other)
	return slices.ContainsFunc(g.rules, func(r *rule) bool {
		if r.effect == Allow {
			return false
		}
		held := min(r.reach.catchesAny(g.whole), r.reach.catchesAny(before))
		if r.effect == Ask {
			held = min(held, wildcard.Maybe) // which counts as a match
		}
		return r.reach.catchesAny(now) < held
	})
}

func (r *Reach) catchesAny(c *call) (answer wildcard.Answer) {
	for _, p := range c.parts {
		answer = max(answer, r.catches(c, p))
	}
	return answer
}
