package decide

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/projections"
)

// misfit is the first way in which a mandate fails to cover an order.
type misfit int

const (
	fits misfit = iota
	otherTool
	overEach
	overTotal
	overCount
	uncounted
	tooFewApprovers
	outOfReach
	conditionUnmet
)

// fitting tries one order against mandates.
type fitting struct {
	*State
	order *events.Proposed
	needs []events.Need
	// commands is today's verdict on each command of its shell line.
	commands []events.CommandRuling
	// reserved says that the order counts against the mandates already.
	reserved bool
	// within, if set, is the mandate that a candidate must be, or descend from.
	within string
	// met has the answer for each condition, and each set of patterns, that has been tried.
	met map[string]*preparation
}

// try judges the order by each mandate of a chain, and returns the one that it fails.
func (f *fitting) try(chain []*state.Mandate) (misfit, *state.Mandate) {
	entry, _ := f.Rules.CoveredAs(f.order.Tool)
	for _, m := range chain {
		if found := f.tryLimits(m, entry); found != fits {
			return found, m
		}
	}
	if f.order.Amount == 0 && !chain[0].Counted {
		return uncounted, chain[0]
	}
	if !f.reserved && !approversEnough(MandateApprovers(f.State, chain[len(chain)-1]), f.needs) {
		return tooFewApprovers, chain[0]
	}
	defer f.deferRest(chain)
	for _, m := range chain {
		if !f.reaches(m) {
			return outOfReach, m
		}
		if f.failsCondition(m) {
			return conditionUnmet, m
		}
	}
	return fits, nil
}

// deferRest leaves a whole chain's judging to the caller, once any is left. Link
// by link it would take more rounds than a command has, and end in the loop.
func (f *fitting) deferRest(chain []*state.Mandate) {
	if f.Turn != nil && f.Turn.Deferred() {
		for _, m := range chain {
			f.reaches(m)
			f.failsCondition(m)
		}
	}
}

func (f *fitting) failsCondition(m *state.Mandate) bool {
	return m.When != "" && (!f.reserved || policy.ConditionMayChange(m.When)) && f.evaluate(m.When).verdict.Effect != policy.Allow
}

// once judges the order by a test only once, however many mandates have that test.
func (f *fitting) once(test string, judge func() *preparation) *preparation {
	if f.met == nil {
		f.met = map[string]*preparation{}
	}
	if f.met[test] == nil {
		f.met[test] = judge()
	}
	return f.met[test]
}

func (f *fitting) tryLimits(m *state.Mandate, entry events.Covered) misfit {
	used, count := m.Tree.Used(), m.Tree.Count
	if !f.reserved {
		used, count = used+f.order.Amount, count+1
	}
	switch {
	case !m.Tools.Match(f.order.Tool) || !slices.Contains(m.Covers, entry):
		return otherTool
	case m.Each > 0 && f.order.Amount > m.Each:
		return overEach
	case used > m.Total:
		return overTotal
	case m.Count > 0 && count > m.Count:
		return overCount
	}
	return fits
}

func approversEnough(approvers []projections.Approval, needs []events.Need) bool {
	approvers = signedOnly(approvers, needs)
	return len(approvers) > 0 && !slices.ContainsFunc(needs, func(need events.Need) bool { return lacking(need, approvers) > 0 })
}

// evaluate gives the effect allow if the order meets a condition. Like all
// judging, it is left to the caller if it takes more than a moment.
func (f *fitting) evaluate(condition string) *preparation {
	return f.once(condition, func() *preparation {
		order := *f.order
		return f.judge(subject{order: order.Order, condition: condition}, order.Arguments,
			func(rules *policy.Policy, records policy.Records, now time.Time, meter *policy.Meter) *preparation {
				p := &preparation{judgement: judgement{rules: rules, at: now}}
				met, err := rules.Meets(condition, &order, p.noting(records), meter)
				if p.err = err; met {
					p.verdict.Effect = policy.Allow
				}
				return p
			})
	})
}

// explain says how the order fails a mandate.
func (f *fitting) explain(found misfit, m *state.Mandate) string {
	switch found {
	case otherTool:
		return fmt.Sprintf("Mandate %s does not cover this tool as the policy has it today.", m.ID)
	case overEach:
		return fmt.Sprintf("Mandate %s allows %s for each order.", m.ID, f.money(m.Each))
	case overTotal:
		return fmt.Sprintf("Mandate %s has used %s of its total of %s.", m.ID, f.money(m.Tree.Used()), f.money(m.Total))
	case overCount:
		return fmt.Sprintf("Mandate %s has used %d of its %d orders.", m.ID, m.Tree.Count, m.Count)
	case uncounted:
		return fmt.Sprintf("Mandate %s has no count, so it covers no order that costs nothing.", m.ID)
	case tooFewApprovers:
		if signedRule(f.needs) != "" {
			return fmt.Sprintf("Those who signed mandate %s are not enough for it.", m.ID)
		}
		return fmt.Sprintf("Those who approved mandate %s are not enough for it.", m.ID)
	case outOfReach:
		return fmt.Sprintf("Its commands or files are not all within mandate %s.", m.ID)
	case conditionUnmet:
		if err := f.evaluate(m.When).err; err != nil {
			return fmt.Sprintf("The condition of mandate %s cannot be evaluated on it.", m.ID)
		}
		return fmt.Sprintf("It does not meet the condition of mandate %s.", m.ID)
	case fits:
	}
	return ""
}

// find returns the mandate that ends first among those that cover the order and have room, or nil.
func (f *fitting) find() (best *state.Mandate) {
	for _, work := range [...]string{f.order.Work, ""} {
		for chain := range f.candidates(work, f.order.Amount) {
			if found, _ := f.try(chain); found != fits {
				continue
			}
			if m := chain[0]; best == nil || cmp.Or(m.ExpiresAt.Compare(best.ExpiresAt), state.ByNumber(m, best)) < 0 {
				best = m
			}
			break
		}
	}
	return best
}

// whyNone says how the order fails a mandate for its agent, work and tool, if there is one.
func (f *fitting) whyNone() string {
	for _, amount := range [...]events.Amount{f.order.Amount, -1} {
		for _, work := range [...]string{f.order.Work, ""} {
			for chain := range f.candidates(work, amount) {
				return f.explain(f.try(chain))
			}
		}
	}
	return ""
}

// candidates yields the chain of each ACTIVE mandate that is for the order's
// agent and tool, states some work, and may have room for an amount.
func (f *fitting) candidates(work string, amount events.Amount) iter.Seq[[]*state.Mandate] {
	return func(yield func([]*state.Mandate) bool) {
		entry, _ := f.Rules.CoveredAs(f.order.Tool)
		for m := range f.MandatesCovering(f.order.Agent, work, entry.Tool, amount) {
			// No ancestor ends sooner, and the fold has closed any mandate that has ended otherwise.
			if !f.Now.Before(m.ExpiresAt) || !m.Tools.Match(f.order.Tool) {
				continue
			}
			chain := f.Chain(m)
			if (f.within == "" || slices.ContainsFunc(chain, func(link *state.Mandate) bool { return link.ID == f.within })) && !yield(chain) {
				return
			}
		}
	}
}

// underMandate lets a mandate approve a new order that would wait for a person.
// It answers none of the guards among the reasons, and passes no limit.
func underMandate(s *State, draft *events.Proposed, waiting Verdict, guards, passed []Reason, replaced []*projections.Order) Verdict {
	defer s.Undo(s.Mark())
	for _, old := range replaced { // what they hold of a mandate is free again
		if old.Mandate != "" && s.Apply(s.Now, supersede(old, *draft)...) != nil {
			return waiting // the commit, which has the same events, fails likewise
		}
	}
	f, why := &fitting{State: s, order: new(*draft), needs: draft.Ruling.Needs, commands: draft.Ruling.Commands}, "" // a copy, so that other drafts stay off the heap
	switch m := f.find(); {
	case m == nil:
		why = f.whyNone()
	case draft.Ruling.EachTime != "":
		why = fmt.Sprintf("The rule %s asks each time, so mandate %s cannot answer it.", draft.Ruling.EachTime, m.ID)
	case len(guards) > 0:
		why = fmt.Sprintf("Mandate %s would cover it, but only a person can answer the reason that is given first.", m.ID)
	case len(passed) > 0:
		why = fmt.Sprintf("Mandate %s would cover it, but passes no budget or ceiling.", m.ID)
	default:
		return Verdict{Basis: events.BasisMandate, Mandate: m.ID}
	}
	if why != "" {
		waiting.Reasons = append(waiting.Reasons, Reason{Kind: NotUnderMandate, Message: why})
	}
	return waiting
}

// stillUnderMandate checks the whole chain again.
func (r *recheck) stillUnderMandate() string {
	if r.order.Basis != events.BasisMandate {
		return ""
	}
	if why := r.mandateLapsed(); why != "" {
		return why + " Approve the order if it should still go." + r.otherwise()
	}
	return ""
}

func (r *recheck) mandateLapsed() string {
	chain := r.Chain(r.Mandate(r.order.Mandate))
	if len(chain) == 0 {
		return "Its mandate cannot be read."
	}
	for _, m := range slices.Backward(chain) {
		if m = MandateNow(r.State, m); m.Ended != "" {
			return fmt.Sprintf("It was approved under mandate %s, which has ended. %s", chain[0].ID, whyEnded(m))
		}
	}
	if r.verdict.EachTime != "" {
		return fmt.Sprintf("It was approved under a mandate, and the rule %s asks each time.", r.verdict.EachTime)
	}
	if r.verdict.InDoubt {
		return "It was approved under a mandate, and a deny rule could match what it runs."
	}
	f := &fitting{State: r.State, order: r.order.Proposed, commands: r.verdict.Commands, reserved: true}
	return f.explain(f.try(chain))
}

func (r *recheck) mandateApproversStand() string {
	if r.order.Basis != events.BasisMandate || approversEnough(MandateApprovers(r.State, r.Mandate(r.order.Mandate)), r.verdict.Needs) {
		return ""
	}
	return fmt.Sprintf("The approvals of its mandate, %s, are no longer enough: an approver was removed, their token was revoked, or the rules are stricter. Approve the order or the mandate if it should still go.", r.order.Mandate) + r.otherwise()
}

// mandateRecordsRead lists the records that the conditions of an order's mandates read today.
func mandateRecordsRead(s *State, order *projections.Order) (reads []recordRead) {
	if m := s.Mandate(order.Mandate); m != nil && order.Basis == events.BasisMandate {
		f := &fitting{State: s, order: order.Proposed}
		for _, condition := range m.Conditions {
			if policy.ConditionMayChange(condition) {
				reads = append(reads, f.evaluate(condition).records...)
			}
		}
	}
	return reads
}
