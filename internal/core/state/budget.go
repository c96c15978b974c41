package state

import (
	"fmt"
	"iter"
	"slices"
	"time"
	_ "time/tzdata"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/projections"
)

// Subject is who has a budget's limit to themselves. It is zero for a budget
// of the whole account.
type Subject struct {
	Agent, Tool, Work string
}

// Tally is one budget and its counter. Spending is kept under the period in
// which it settled, and read from the present one.
type Tally struct {
	events.Budget
	zone *time.Location
	*counter
}

// Tallies returns one Tally for each budget of the installed policy.
func (a *Account) Tallies() []Tally { return a.tallies }

// SubjectOf returns whose limit a proposal counts against, if the budget covers it.
func (t Tally) SubjectOf(p *events.Proposed) (subject Subject, covered bool) {
	switch t.Per {
	case "agent":
		subject = Subject{Agent: p.Agent}
	case "tool":
		subject = Subject{Tool: p.Tool}
	case "work":
		subject = Subject{Agent: p.Agent, Work: p.Work}
	}
	return subject, t.Tools.Match(p.Tool) && t.Agents.Match(p.Agent)
}

// Totals is a subject's open reservations, and its spending in the period that holds now.
func (t Tally) Totals(subject Subject, now time.Time) Use { return t.used(subject, t.periodOf(now)) }

// Subjects yields each subject whose totals are not zero, those with reservations first.
func (t Tally) Subjects(now time.Time) iter.Seq[Subject] { return t.subjects(t.periodOf(now)) }

// ResetsAt is when the period that holds now ends, or zero if it never does.
func (t Tally) ResetsAt(now time.Time) time.Time {
	present := t.periodOf(now)
	year, month, day := present.Date()
	switch t.Period {
	case "day":
		day++
	case "week":
		day += 7
	case "month":
		month++
	default:
		return time.Time{}
	}
	midnight := time.Date(year, month, day, 0, 0, 0, 0, t.zone)
	if t.periodOf(midnight).Equal(present) {
		_, midnight = midnight.ZoneBounds() // the clocks skip midnight on that day
	}
	return midnight.UTC()
}

// periodOf is the local date on which a period starts, as if that were in UTC.
// Dates, unlike hours, are not upset by a day of 23 or 25 hours.
func (t Tally) periodOf(at time.Time) time.Time {
	local := at.In(t.zone)
	year, month, day := local.Date()
	switch t.Period {
	case "day":
	case "week":
		day -= (int(local.Weekday()) + 6) % 7
	case "month":
		day = 1
	default:
		return time.Time{}
	}
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

// setBudgets keeps the counts of a budget that only changed its name or limit,
// and counts all orders for any other.
func (a *Account) setBudgets(budgets []events.Budget) error {
	var tallies []Tally
	for at, budget := range budgets {
		if i := a.keptTally(budgets, at); i >= 0 {
			kept := a.tallies[i]
			kept.Budget = budget
			tallies = append(tallies, kept)
			continue
		}
		if a.late != nil {
			continue
		}
		fresh, err := a.newTally(budget)
		if err != nil {
			return err
		}
		tallies = append(tallies, fresh)
	}
	assign(&a.journal, &a.tallies, tallies)
	return nil
}

// keptTally is the place of the tally that one of some budgets takes over, or -1.
// Each tally counts for itself, so a second budget of one scope starts afresh.
func (a *Account) keptTally(budgets []events.Budget, at int) int {
	if slices.ContainsFunc(budgets[:at], budgets[at].SameScope) {
		return -1
	}
	return slices.IndexFunc(a.tallies, func(t Tally) bool { return t.SameScope(budgets[at]) })
}

func emptyTally(budget events.Budget) (Tally, error) {
	zone, err := time.LoadLocation(budget.Zone)
	if err != nil {
		return Tally{}, fmt.Errorf("budget %s: %w", budget.Name, err)
	}
	return Tally{Budget: budget, zone: zone, counter: &counter{open: map[Subject]Use{}}}, nil
}

func (a *Account) newTally(budget events.Budget) (Tally, error) {
	t, err := emptyTally(budget)
	if err != nil {
		return t, err
	}
	t, next := a.precounted(t)
	for _, order := range a.orders.archivedFrom(next) {
		t.add(order)
	}
	for id, trimmed := range a.orders.trimmed {
		if a.orders.closed[id] == nil {
			t.add(trimmed.order())
		}
	}
	for _, orders := range [...]map[string]*projections.Order{a.orders.open, a.orders.closed} {
		for _, order := range orders {
			t.add(order)
		}
	}
	return t, nil
}

// add counts an order in a tally that is not installed yet, so undoing drops all of it.
func (t Tally) add(order *projections.Order) { t.count(&journal{}, order, useOf(order)) }

// recount moves an order's share of each budget.
func (a *Account) recount(before, after *projections.Order) {
	if was, is := useOf(before), useOf(after); was != is {
		for _, t := range a.tallies {
			t.count(&a.journal, before, was.negated())
			t.count(&a.journal, after, is)
		}
	}
}

func (t Tally) count(j *journal, order *projections.Order, change Use) {
	if change == (Use{}) {
		return
	}
	if subject, covered := t.SubjectOf(order.Proposed); covered && order.Status.Open() {
		addTo(j, t.open, subject, change)
	} else if covered {
		t.addClosed(j, subject, t.periodOf(order.ClosedAt), change)
	}
}
