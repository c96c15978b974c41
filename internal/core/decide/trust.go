package decide

import (
	"cmp"
	"slices"
	"sort"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/internal/core/stats"
)

// Flag counts an order as wrong in its agent's track record, once. It stops nothing by itself.
func Flag(s *State, actor Actor, c Objection) ([]events.Event, error) {
	person, order, err := decidable(s, actor, c.Order)
	if err := cmp.Or(err, checkProse("reason", c.Reason)); err != nil || order.FlaggedBy != "" {
		return nil, err
	}
	if !state.AgentsOwn(order) {
		return nil, refusal.New(refusal.NotEligible, "Order %s is an operator's edit or an import, so it is no part of %s's track record. Flag an order that the agent proposed.", order.ID, order.Agent)
	}
	return one(events.Flagged{Order: order.ID, By: person.Name, Reason: c.Reason}), nil
}

// ResetTrust starts an agent's track record for a tool afresh.
func ResetTrust(s *State, actor Actor, agent, tool string) ([]events.Event, error) {
	person, err := operator(s, actor)
	if err := cmp.Or(err, checkName("agent", agent), checkName("tool", tool)); err != nil {
		return nil, err
	}
	if record := s.Trust(agent, tool); len(record.Judgements) == 0 && record.Draws == 0 && record.ResetAt.IsZero() {
		return nil, refusal.New(refusal.NotFound, "%s has no track record for %s, so nothing was reset. See `countersign trust`.", agent, tool)
	}
	return one(events.TrustReset{Agent: agent, Tool: tool, By: person.Name}), nil
}

// Progress is what a record has earned under one rule.
type Progress struct {
	// Terms has no Rule where no earned rule names the agent and tool.
	Terms         *policy.Earned
	Wrong, Trials int
	Bound         float64
	// Free says that the calls cost nothing, so the amounts below are the rule's loss.
	Free bool
	// Largest is the most that the rule approves now, or 0.
	Largest events.Amount
	// Next is the next round amount, or 0 if the policy's limits allow no more.
	Next events.Amount
	// Clean is how many right judgements in a row earn Next, or 0 if the window is too short for it.
	Clean int
}

// ProgressOf has an entry for each earned rule that names a record's agent and tool, and at least one.
func ProgressOf(rules *policy.Policy, record state.Trust) []Progress {
	var list []Progress
	for _, terms := range rules.EarnedFor(record.Agent, record.Tool) {
		p := measure(terms, record)
		least, most := max(terms.Least, 1), min(terms.Most, rules.Limits.AutomaticLimit)
		if p.Free = terms.Most == 0 || !rules.MayCost(record.Tool); p.Free {
			least, most = max(terms.Loss, 1), terms.Loss
		}
		p.climb(record, least, most, settledByOthers(rules, record, p.Free))
		list = append(list, p)
	}
	if list == nil {
		return []Progress{measure(&policy.Earned{Window: policy.DefaultWindow}, record)}
	}
	return list
}

func measure(terms *policy.Earned, record state.Trust) Progress {
	wrong, trials := record.Last(terms.Window)
	return Progress{Terms: terms, Wrong: wrong, Trials: trials, Bound: stats.UpperBound(wrong, trials)}
}

// covered is the largest amount that the record is good for, up to some most.
func (p Progress) covered(most events.Amount) events.Amount {
	largest := events.Amount(min(float64(p.Terms.AskCost)/p.Bound, float64(most)))
	for largest > 0 && !p.Terms.Covers(largest, p.Wrong, p.Trials) {
		largest--
	}
	return largest
}

// settledByOthers lists the rules that decide some amounts whatever is earned. For
// free calls, one that decides them covers every loss.
func settledByOthers(rules *policy.Policy, record state.Trust, free bool) (list []policy.Bearing) {
	for _, b := range rules.Bearings(record.Agent, record.Tool) {
		if b.Sure && b.Earned == nil && (!free || b.Least == 0) {
			if free {
				b.Most = events.MaxAmount
			}
			list = append(list, b)
		}
	}
	return list
}

// climb counts as earned no amount that another rule stops, and aims at none that another decides.
func (p *Progress) climb(record state.Trust, least, most events.Amount, others []policy.Bearing) {
	within := func(amount events.Amount, stops bool) int {
		return slices.IndexFunc(others, func(b policy.Bearing) bool {
			return b.Least <= amount && amount <= b.Most && (!stops || b.Effect != policy.Allow)
		})
	}
	covered := p.covered(most)
	largest, from := covered, max(covered+1, least)
	for i := within(largest, true); i >= 0; i = within(largest, true) {
		largest = others[i].Least - 1
	}
	if largest >= least {
		p.Largest = largest
	}
	for i := within(from, false); i >= 0; i = within(from, false) {
		from = others[i].Most + 1
	}
	if from > most {
		return
	}
	p.Next = min(roundAbove(from-1), most)
	if from == least {
		p.Next = min(max(roundAbove(covered), least), most)
	}
	for _, b := range others {
		if b.Least > from {
			p.Next = min(p.Next, b.Least-1)
		}
	}
	p.Clean = cleanToEarn(p.Terms, record, p.Next)
}

// roundAbove is the next of 1, 2, 5, 10, 20, 50 and so on.
func roundAbove(amount events.Amount) events.Amount {
	for unit := events.Amount(1); ; unit *= 10 {
		for _, step := range []events.Amount{unit, 2 * unit, 5 * unit} {
			if step > amount {
				return step
			}
		}
	}
}

// cleanToEarn allows for the old judgements that new ones push out of the window.
func cleanToEarn(terms *policy.Earned, record state.Trust, amount events.Amount) int {
	clean := sort.Search(terms.Window+1, func(clean int) bool {
		wrong, kept := record.Last(terms.Window - clean)
		return terms.Covers(amount, wrong, kept+clean)
	})
	if clean > terms.Window {
		return 0
	}
	return clean
}
