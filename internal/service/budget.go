package service

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/core/state"
)

// A budget that is kept for each agent, tool, work or value of a label shows the
// fullest so many.
const (
	maxSubjectsShown = 100
	maxLabelsShown   = 20
)

// BudgetFor is [Caller.Budget] with only the budgets that are kept by a label, for one
// value of it. With no label it is the whole.
func (c *Caller) BudgetFor(ctx context.Context, label string) (budget client.Budget, err error) {
	if label == "" {
		return c.Budget(ctx)
	}
	name, value, invalid := policy.ParseLabel(label)
	sequence, err := c.read(ctx, decide.ToReadOrders, func(s *decide.State) error {
		budget = presentTotals(s)
		for _, tally := range s.Tallies() {
			if tally.Label() == name && c.seesBudget(tally) {
				budget.Budgets = append(budget.Budgets, presentUse(s, tally, state.Subject{Label: value}))
			}
		}
		if invalid == nil && len(budget.Budgets) == 0 {
			return refusal.New(refusal.InvalidRequest, "No budget is kept by the label %s. Leave the label out to see the budgets.", name)
		}
		return invalid
	})
	budget.Sequence = sequence
	return budget, err
}

func presentTotals(s *decide.State) client.Budget {
	limits := s.Policy.Limits
	format := limits.Currency.Format
	budget := client.Budget{
		Currency: string(limits.Currency), Reserved: format(s.Totals.Reserved), Spent: format(s.Totals.Spent),
		Budgets: []client.BudgetUse{}, Paused: s.Paused, Unreconciled: s.Restores.Unreconciled, Observing: presentObserving(s),
	}
	if limits.Ceiling > 0 {
		budget.Ceiling, budget.Available = format(limits.Ceiling), format(max(0, limits.Ceiling-s.Totals.Used()))
	}
	return budget
}

// presentBudget shows the subjects that a scan has found, by budget. For any other it reads so many.
func (c *Caller) presentBudget(s *decide.State, most int, scanned map[string]scannedBudget) client.Budget {
	budget := presentTotals(s)
	for _, tally := range s.Tallies() {
		found := c.shownOf(s, tally, most, scanned)
		for _, subject := range found.subjects {
			budget.Budgets = append(budget.Budgets, presentUse(s, tally, subject))
		}
		if found.unlisted > 0 {
			budget.Budgets[len(budget.Budgets)-1].Unlisted = found.unlisted
		}
	}
	return budget
}

func (c *Caller) shownOf(s *decide.State, tally state.Tally, most int, scanned map[string]scannedBudget) scannedBudget {
	if found := scanned[tally.Name]; found.subjects != nil && found.SameScope(tally.Budget) {
		return found
	}
	return c.subjectsOf(tally, firstUses(tally, s.Now, most))
}

// scannedBudget is the subjects to show of a budget, and how many others were found to have used it.
type scannedBudget struct {
	events.Budget
	subjects []state.Subject
	unlisted int
}

// scanBudgets finds the subjects to show of budgets that are too large for one turn.
func (c *Caller) scanBudgets(run inLoop, large []state.Tally, now time.Time) (map[string]scannedBudget, error) {
	scanned := map[string]scannedBudget{}
	for _, tally := range large {
		if err := run.scan(tally, now, func(all uses) { scanned[tally.Name] = c.subjectsOf(tally, all) }); err != nil {
			return nil, err
		}
	}
	return scanned, nil
}

func (c *Caller) seesBudget(tally state.Tally) bool {
	return c.credential.Role != events.Agent || tally.Agents.Match(c.credential.Name)
}

// subjectsOf gives one subject even for a budget that has counted nothing, so
// that its limit shows. An agent is told no label, since others' orders gave them.
func (c *Caller) subjectsOf(tally state.Tally, all uses) scannedBudget {
	found := scannedBudget{Budget: tally.Budget}
	switch agent := c.credential.Role == events.Agent; {
	case !c.seesBudget(tally):
		return found
	case agent && tally.Per == "agent":
		found.subjects = []state.Subject{{Agent: c.credential.Name}}
		return found
	case agent && tally.Label() != "":
		found.subjects = []state.Subject{{}}
		return found
	}
	shown := maxSubjectsShown
	if tally.Label() != "" {
		shown = maxLabelsShown
	}
	var fullest []subjectUse
	for subject, use := range all {
		if use == (state.Use{}) || subject.Agent != "" && !decide.Sees(c.credential, subject.Agent) {
			continue
		}
		next := subjectUse{subject, use, fullness(tally.Budget, use)}
		if len(fullest) == shown && next.compare(fullest[shown-1]) > 0 {
			found.unlisted++
			continue
		}
		if slices.ContainsFunc(fullest, func(one subjectUse) bool { return one.Subject == subject }) {
			continue
		}
		if len(fullest) == shown {
			found.unlisted++
		}
		at, _ := slices.BinarySearchFunc(fullest, next, subjectUse.compare)
		fullest = slices.Insert(fullest, at, next)[:min(len(fullest)+1, shown)]
	}
	found.subjects = make([]state.Subject, max(1, len(fullest)))
	for i, one := range fullest {
		found.subjects[i] = one.Subject
	}
	return found
}

type subjectUse struct {
	state.Subject
	use      state.Use
	fullness float64
}

// compare sorts the fullest first.
func (a subjectUse) compare(b subjectUse) int {
	if order := cmp.Or(cmp.Compare(b.fullness, a.fullness), cmp.Compare(b.use.Used(), a.use.Used())); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(a.Label, b.Label), cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.Tool, b.Tool), cmp.Compare(a.Work, b.Work))
}

// fullness is the greater share of a budget's money and of its count. It is for sorting only.
func fullness(budget events.Budget, use state.Use) float64 {
	orders := float64(use.Count) / float64(max(budget.Count, 1))
	if budget.CountOnly {
		return orders
	}
	return max(orders, float64(use.Used())/float64(max(budget.Limit, 1)))
}

func windowOf(budget events.Budget) string {
	if budget.WindowMS == 0 {
		return ""
	}
	return policy.FormatDuration(budget.Window())
}

func presentUse(s *decide.State, tally state.Tally, subject state.Subject) client.BudgetUse {
	format, totals := s.Policy.Limits.Currency.Format, tally.Totals(subject, s.Now)
	limit := tally.Limit
	if tally.CountOnly {
		limit = events.MaxAmount
	}
	return client.BudgetUse{
		Name: tally.Name, Per: tally.Per, Period: tally.Period, Zone: tally.Zone, Window: windowOf(tally.Budget), Beyond: tally.Beyond,
		Agent: subject.Agent, Tool: subject.Tool, Work: subject.Work, Label: subject.Label,
		Limit: format(limit), Reserved: format(totals.Reserved), Spent: format(totals.Spent), Available: format(max(0, limit-totals.Used())),
		CountOnly: tally.CountOnly, Count: tally.Count, Used: totals.Count,
		ResetsAt: tally.ResetsAt(s.Now), FreesAt: tally.FreesAt(subject, s.Now),
	}
}
