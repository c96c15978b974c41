package inbox

import (
	"cmp"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/service"
)

const (
	chartDays    = 30
	usesUnfolded = 5
)

type budgetPage struct {
	service.Limits
	Find         string
	Period       service.Period
	ByAgent      service.AgentSpending
	Spending     service.Spending
	Reservations listing
}

func (v *visit) budget() error {
	find, period := strings.TrimSpace(v.query("find")), cmp.Or(service.Period(v.query("period")), service.Last30Days)
	limits, noLimits := v.session.Limits(v.ctx(), find)
	byAgent, noAgents := v.session.SpendingByAgent(v.ctx(), period)
	spending, noSpending := v.session.Spending(v.ctx(), chartDays)
	reservations, noReservations := v.session.Reservations(v.ctx(), v.pageNumber())
	if err := cmp.Or(noLimits, noAgents, noSpending, noReservations); err != nil {
		return err
	}
	return v.show("budget", page{Title: "Budget", Section: "/budget", Live: "swap", Data: budgetPage{limits, find, period, byAgent, spending, v.listing(reservations)}})
}

// passedLimit is the fullest subject that is past a limit.
type passedLimit struct {
	service.LimitUse
	// MorePassed counts the others, which may be more if AtLeast is set.
	MorePassed int
	AtLeast    bool
}

// Passed has an entry for each limit that anyone is past.
func (p budgetPage) Passed() (list []passedLimit) {
	for _, limit := range p.Each {
		past := slices.DeleteFunc(slices.Clone(limit.Uses), func(use service.LimitUse) bool { return use.Over == "" && use.OverCount == 0 })
		if len(past) > 0 {
			list = append(list, passedLimit{past[0], len(past) - 1, limit.Unlisted > 0 && len(past) == len(limit.Uses)})
		}
	}
	return list
}

// Divided reports whether some budget counts only a part of the account's spending.
func (p budgetPage) Divided() bool {
	return slices.ContainsFunc(p.Each, func(limit service.Limit) bool { return limit.Partial })
}

// Findable reports whether some limit has more subjects than show at once.
func (p budgetPage) Findable() bool {
	return p.Find != "" || slices.ContainsFunc(p.Each, func(limit service.Limit) bool { return len(limit.Uses) > usesUnfolded })
}

// First is the uses that show at once, and Rest the others.
func (budgetPage) First(uses []service.LimitUse) []service.LimitUse {
	return uses[:min(len(uses), usesUnfolded)]
}

func (p budgetPage) Rest(uses []service.LimitUse) []service.LimitUse {
	return uses[len(p.First(uses)):]
}

type namedPeriod struct {
	Period service.Period
	Name   string
}

func (budgetPage) Periods() []namedPeriod {
	return []namedPeriod{
		{service.Last30Days, "30 days"}, {service.ThisMonth, "This month"}, {service.LastMonth, "Last month"},
		{service.ThisYear, "This year"}, {service.LastYear, "Last year"}, {service.AllTime, "All time"},
	}
}

// OrdersOf is the address of an agent's orders in the period.
func (p budgetPage) OrdersOf(agent string) string {
	filter := p.ByAgent.Counted
	filter.Agent = agent
	return historyOf(filter)
}

// OrdersOn is the address of the orders that settled on a day.
func (budgetPage) OrdersOn(day service.Day) string {
	date := day.Date.Format(time.DateOnly)
	return historyOf(client.OrderFilter{Settled: true, Since: date, Until: date})
}

// chart is bars in a box of 100 by 100.
type chart struct {
	Bars                 []bar
	Largest, First, Last service.Day
}

type bar struct {
	service.Day
	X, Y, Width, Height float64
}

// Chart has no bars if nothing was spent.
func (p budgetPage) Chart() (c chart) {
	const leastHeight = 1.5 // so that a small day still shows
	days := p.Spending.Days
	for i, day := range days {
		if day.Share > c.Largest.Share {
			c.Largest = day
		}
		if slot, height := 100/float64(len(days)), max(100*day.Share, leastHeight); day.Share > 0 {
			c.Bars = append(c.Bars, bar{Day: day, X: slot * (float64(i) + 0.15), Width: slot * 0.7, Y: 100 - height, Height: height})
		}
		c.First, c.Last = days[0], day
	}
	return c
}

// share is the part of a limit that some amounts take together.
func share(limit string, amounts ...string) float64 {
	whole, sum := new(big.Rat), new(big.Rat)
	if _, ok := whole.SetString(limit); !ok || whole.Sign() == 0 {
		return 0
	}
	for _, amount := range amounts {
		if part, ok := new(big.Rat).SetString(amount); ok {
			sum.Add(sum, part)
		}
	}
	ratio, _ := sum.Quo(sum, whole).Float64()
	return ratio
}

func countShare(use client.BudgetUse) float64 { return float64(use.Used) / float64(use.Count) }

func subject(use client.BudgetUse) string {
	return strings.Join(slices.DeleteFunc([]string{use.Agent, use.Tool, use.Work, use.Label}, func(name string) bool { return name == "" }), " · ")
}
