package service

import (
	"cmp"
	"context"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/state"
)

// nearlyUsed is the share of a limit from which people are warned.
const nearlyUsed = 0.9

// Limits is the account's money, and how it stands against each limit.
type Limits struct {
	Currency, Spent, Reserved string
	// Free is what the account as a whole can still spend. It is nil if no limit counts all of its spending.
	Free *Free
	// Each has the ceiling, if there is one, and then each budget.
	Each []Limit
}

// Free is the most that can still be spent without passing a limit.
type Free struct {
	Amount string
	// Under names the budget that leaves no more. It is empty for the ceiling.
	Under string
}

// Limit is the ceiling, which has no name, or a budget.
type Limit struct {
	// Terms has nothing of what is used.
	Terms client.BudgetUse
	// Partial says that it counts only a part of the spending, or each part by itself.
	Partial bool
	// Uses has the fullest subjects, and Unlisted counts the rest.
	Uses     []LimitUse
	Unlisted int
}

// LimitUse is what one subject has used of a limit.
type LimitUse struct {
	client.BudgetUse
	// Free is less than Available where another limit is tighter.
	Free Free
	// Over is the money past the limit, if any, and OverCount the orders.
	Over      string
	OverCount int
	// UsedUp and NearlyUsed go by the fuller of money and count.
	UsedUp, NearlyUsed bool
	// Counted selects the orders whose cost is Spent. It is nil if no filter can.
	Counted *client.OrderFilter
}

// Limits lists each budget's fullest subjects. Given text to find, it keeps to those that have it in their names.
func (c *Caller) Limits(ctx context.Context, find string) (Limits, error) {
	var tallies []state.Tally
	var now time.Time
	if _, err := c.read(ctx, decide.ToReadAll, func(s *decide.State) error {
		tallies, now = s.Tallies(), s.Now
		return nil
	}); err != nil {
		return Limits{}, err
	}
	scanned := map[string]scannedBudget{}
	for _, tally := range tallies {
		if err := loopOf(ctx, c.tenant.Ledger).scan(tally, now, func(all uses) { scanned[tally.Name] = c.subjectsOf(tally, state.Named(all, find)) }); err != nil {
			return Limits{}, err
		}
	}
	return get(ctx, c, decide.ToReadAll, func(s *decide.State) Limits {
		limits := presentCeiling(s)
		for _, tally := range s.Tallies() {
			found := c.shownOf(s, tally, shareOfTurn(s), scanned)
			limit := Limit{Terms: presentUse(s, tally, state.Subject{}), Unlisted: found.unlisted}
			limit.Partial = tally.Per != "account" || !s.Rules.CountsAll(tally.Budget, nil, nil)
			for _, subject := range found.subjects {
				if find == "" || subject != (state.Subject{}) || tally.Per == "account" {
					limit.Uses = append(limit.Uses, presentLimitUse(s, tally, subject))
				}
			}
			limits.Each = append(limits.Each, limit)
		}
		return limits
	})
}

func presentCeiling(s *decide.State) Limits {
	totals, ceiling := presentTotals(s), s.Policy.Limits.Ceiling
	limits := Limits{Currency: totals.Currency, Spent: totals.Spent, Reserved: totals.Reserved}
	if free := decide.FreeOverall(s); free.Bounded {
		limits.Free = &Free{s.Policy.Limits.Currency.Format(free.Amount), free.Under}
	}
	if ceiling > 0 {
		use := LimitUse{
			BudgetUse: client.BudgetUse{Per: "account", Limit: totals.Ceiling, Spent: totals.Spent, Reserved: totals.Reserved, Available: totals.Available},
			Free:      *limits.Free, Counted: &client.OrderFilter{Settled: true},
		}
		use.judge(s, events.Budget{Limit: ceiling}, state.Use{Totals: s.Totals})
		limits.Each = []Limit{{Terms: use.BudgetUse, Uses: []LimitUse{use}}}
	}
	return limits
}

func presentLimitUse(s *decide.State, tally state.Tally, subject state.Subject) LimitUse {
	free := decide.FreeWithin(s, tally.Budget, subject)
	use := LimitUse{BudgetUse: presentUse(s, tally, subject), Free: Free{s.Policy.Limits.Currency.Format(free.Amount), free.Under}, Counted: counted(s, tally, subject)}
	use.judge(s, tally.Budget, tally.Totals(subject, s.Now))
	return use
}

func (u *LimitUse) judge(s *decide.State, budget events.Budget, use state.Use) {
	if !budget.CountOnly && use.Used() > budget.Limit {
		u.Over = s.Policy.Limits.Currency.Format(use.Used() - budget.Limit)
	}
	if budget.Count > 0 {
		u.OverCount = max(0, use.Count-budget.Count)
	}
	u.UsedUp = !budget.CountOnly && use.Used() >= budget.Limit || budget.Count > 0 && use.Count >= budget.Count
	u.NearlyUsed = fullness(budget, use) >= nearlyUsed
}

func counted(s *decide.State, tally state.Tally, subject state.Subject) *client.OrderFilter {
	filter := &client.OrderFilter{
		Settled: true, Work: subject.Work,
		Agent: cmp.Or(subject.Agent, decide.OnlyName(tally.Agents)), Tool: cmp.Or(subject.Tool, decide.OnlyName(tally.Tools)),
	}
	if filter.Agent == "" && len(tally.Agents) > 0 || filter.Tool == "" && len(tally.Tools) > 0 || subject == (state.Subject{}) && tally.Per != "account" {
		return nil
	}
	if subject.Label != "" {
		filter.Label = tally.Per + ":" + subject.Label
	}
	if from, zone := tally.CountsFrom(s.Now), s.Rules.Zone(); !from.IsZero() {
		filter.Since = from.In(zone).Format("2006-01-02T15:04:05.999Z07:00")
		if date := dateOf(from, zone); dayStart(date, zone).Equal(from) {
			filter.Since = date.Format(time.DateOnly)
		}
	}
	return filter
}
