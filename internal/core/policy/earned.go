package policy

import (
	"strconv"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/stats"
)

const (
	// DefaultWindow and MaxWindow bound how many judgements an earned rule looks at.
	DefaultWindow = 500
	MaxWindow     = 2000

	defaultSpotCheck = 0.1
)

// Earned is the terms of an allow rule that matches only on a good enough record.
type Earned struct {
	Rule string
	// AskCost is what it costs to ask a person once.
	AskCost events.Amount
	// Loss stands for the amount of a call that costs nothing. Without it, no such call matches.
	Loss      events.Amount
	Window    int
	SpotCheck float64
	// Least and Most are the rule's bounds on the amount, and are both included.
	Least, Most events.Amount
}

// Stake is what a wrong order of some amount is taken to lose.
func (e *Earned) Stake(amount events.Amount) events.Amount {
	if amount == 0 {
		return e.Loss
	}
	return amount
}

// Covers reports whether a record makes approving an amount cheaper than asking.
func (e *Earned) Covers(amount events.Amount, wrong, trials int) bool {
	stake := e.Stake(amount)
	return stake > 0 && stats.UpperBound(wrong, trials)*float64(stake) < float64(e.AskCost)
}

// EarnedFor lists the earned rules that name an agent and a tool, whatever their other conditions.
func (p *Policy) EarnedFor(agent, tool string) []*Earned {
	var list []*Earned
	for _, r := range p.rules {
		if r.earned != nil && r.tools.Match(tool) && r.agents.Match(agent) {
			list = append(list, r.earned)
		}
	}
	return list
}

// MayCost reports whether a tool has a cost.
func (p *Policy) MayCost(tool string) bool { return p.tools.mayCost(events.Globs{tool}) }

func (r *reader) earned(n *node, of rule) *Earned {
	e := &Earned{Rule: of.name, Window: DefaultWindow, SpotCheck: defaultSpotCheck, Least: of.least, Most: of.most}
	if of.effect != Allow {
		r.fail(n, "earned belongs to allow rules only; remove it, or write effect: allow")
	}
	r.fields(n, "earned", fields{
		{"ask_cost", func(v *node) { e.AskCost = r.aboveZero(v) }},
		{"loss", func(v *node) { e.Loss = r.aboveZero(v) }},
		{"window", func(v *node) { e.Window = r.window(v) }},
		{"spot_check", func(v *node) { e.SpotCheck = r.spotCheck(v) }},
	})
	r.require(n, "earned", "ask_cost", "0.50")
	if r.err == nil {
		r.warnOfTerms(n, e, of.most > 0 && r.policy.tools.mayCost(of.tools))
	}
	r.policy.Earns = true
	return e
}

func (r *reader) warnOfTerms(n *node, e *Earned, mayCost bool) {
	switch {
	case !mayCost && e.Loss == 0:
		r.warn(n, "rule %q is for calls that cost nothing and has no loss, so it never matches; add under earned what a wrong call would lose, as in loss: 15.00", e.Rule)
	case !mayCost && !e.Covers(0, 0, e.Window):
		r.warn(n, "no track record of %d judgements can earn rule %q; raise window or ask_cost, or lower loss", e.Window, e.Rule)
	case e.SpotCheck == 0:
		r.warn(n, "rule %q has no spot checks, so only a flag would show that its agent has turned bad; raise spot_check", e.Rule)
	}
}

func (r *reader) aboveZero(n *node) events.Amount {
	amount := r.amount(n)
	if amount == 0 {
		r.fail(n, "%s must be more than 0", n.key)
	}
	return amount
}

func (r *reader) window(n *node) int {
	window, err := strconv.Atoi(r.unambiguous(n))
	if err != nil || window < 1 || window > MaxWindow {
		r.fail(n, "window cannot be %.60q; write how many judgements count, as a whole number from 1 to %d", n.text, MaxWindow)
	}
	return window
}

func (r *reader) spotCheck(n *node) float64 {
	share, err := strconv.ParseFloat(r.unambiguous(n), 64)
	if within := share >= 0 && share <= 1; err != nil || !within {
		r.fail(n, "spot_check cannot be %.60q; write a share from 0 to 1, such as 0.1 for one order in ten", n.text)
	}
	return share
}
