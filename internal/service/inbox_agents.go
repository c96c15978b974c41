package service

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/projections"
)

// A Period is some days of the account's calendar.
type Period string

// The periods.
const (
	Last30Days Period = "30-days"
	ThisMonth  Period = "month"
	LastMonth  Period = "last-month"
	ThisYear   Period = "year"
	LastYear   Period = "last-year"
	AllTime    Period = "all"
)

// dates are its first and its last. Each is zero if the period has no such end.
func (p Period) dates(today time.Time) (first, last time.Time, err error) {
	month, year := today.AddDate(0, 0, 1-today.Day()), today.AddDate(0, 0, 1-today.YearDay())
	switch p {
	case Last30Days:
		first = today.AddDate(0, 0, -29)
	case ThisMonth:
		first = month
	case LastMonth:
		first, last = month.AddDate(0, -1, 0), month.AddDate(0, 0, -1)
	case ThisYear:
		first = year
	case LastYear:
		first, last = year.AddDate(-1, 0, 0), year.AddDate(0, 0, -1)
	case AllTime:
	default:
		err = refusal.New(refusal.InvalidRequest, "%.40q is not a period. Choose one on the budget page.", string(p))
	}
	return first, last, err
}

// AgentSpending is what each agent spent in a period, whether or not any budget counts it.
type AgentSpending struct {
	// Agents has those that spent the most. Others sums the Unlisted rest, and Total all.
	Agents        []AgentSum
	Others, Total AgentSum
	Unlisted      int
	// Counted selects the orders whose cost is the Total.
	Counted client.OrderFilter
}

// AgentSum is confirmed orders and their cost, and what open ones have reserved, if anything.
type AgentSum struct {
	Agent, Spent, Reserved string
	Orders                 int
	// Share is of the most that any agent spent.
	Share float64
}

type agentSum struct {
	projections.Totals
	agent  string
	orders int
}

// SpendingByAgent counts an order, and any adjustment of it, on the day on which it
// settled. Only a period that runs up to now has reservations.
func (c *Caller) SpendingByAgent(ctx context.Context, period Period) (spending AgentSpending, err error) {
	var open []*projections.Order
	var currency events.Currency
	var zone *time.Location
	var now time.Time
	sequence, err := c.read(ctx, decide.ToReadAll, func(s *decide.State) error {
		open, currency, zone, now = slices.Collect(s.OpenOrders()), s.Policy.Limits.Currency, s.Rules.Zone(), s.Now
		return nil
	})
	if err != nil {
		return spending, err
	}
	first, last, err := period.dates(dateOf(now, zone))
	if err != nil {
		return spending, err
	}
	spending = AgentSpending{Counted: client.OrderFilter{Settled: true, Since: dateText(first), Until: dateText(last)}}
	waiting, cancel := context.WithTimeout(ctx, viewPatience)
	defer cancel()
	spent, err := c.tenant.Views.SpendingByAgent(waiting, sequence, dayStart(first, zone), dayStart(cmp.Or(last, dateOf(now, zone)).AddDate(0, 0, 1), zone))
	if err != nil {
		return spending, viewsFailed(err)
	}
	sums := map[string]agentSum{}
	for _, one := range spent {
		sums[one.Agent] = agentSum{projections.Totals{Spent: one.Cost}, one.Agent, one.Orders}
	}
	for _, order := range open {
		if last.IsZero() && order.Status.Reserves() && order.Amount > 0 {
			sum := sums[order.Agent]
			sum.agent, sum.Reserved = order.Agent, sum.Reserved+order.Amount
			sums[order.Agent] = sum
		}
	}
	spending.list(slices.Collect(maps.Values(sums)), currency)
	return spending, nil
}

func (a *AgentSpending) list(sums []agentSum, currency events.Currency) {
	slices.SortFunc(sums, func(x, y agentSum) int {
		return cmp.Or(cmp.Compare(y.Spent, x.Spent), cmp.Compare(y.Reserved, x.Reserved), cmp.Compare(y.orders, x.orders), cmp.Compare(x.agent, y.agent))
	})
	together := func(some []agentSum) (all AgentSum) {
		var totals projections.Totals
		for _, one := range some {
			totals.Spent, totals.Reserved, all.Orders = totals.Spent+one.Spent, totals.Reserved+one.Reserved, all.Orders+one.orders
		}
		if all.Spent = currency.Format(totals.Spent); totals.Reserved > 0 {
			all.Reserved = currency.Format(totals.Reserved)
		}
		return all
	}
	listed := min(len(sums), maxSubjectsShown)
	for i, one := range sums[:listed] {
		row := together(sums[i : i+1])
		row.Agent, row.Share = one.agent, share(one.Spent, sums[0].Spent)
		a.Agents = append(a.Agents, row)
	}
	a.Others, a.Total, a.Unlisted = together(sums[listed:]), together(sums), len(sums)-listed
}

func dateText(date time.Time) string {
	if date.IsZero() {
		return ""
	}
	return date.Format(time.DateOnly)
}
