package replay

import (
	"fmt"
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/projections"
)

// counter is the verifier's own count of money. It goes by the orders'
// statuses, and shares neither sums nor calendar with the service.
type counter struct {
	all projections.Totals
	// charges is by order, for each that uses any money.
	charges map[string]charge
	budgets []budgetCount
}

type charge struct {
	agent, tool, work string
	projections.Totals
	closed time.Time
}

type budgetCount struct {
	events.Budget
	zone *time.Location
	sums map[sumName]events.Amount
}

// sumName has no period for money that is reserved, or that counts for ever.
type sumName struct{ agent, tool, work, period string }

func chargeOf(order *projections.Order) charge {
	c := charge{agent: order.Agent, tool: order.Tool, work: order.Work, closed: order.ClosedAt}
	if order.Status.Reserves() {
		c.Reserved = order.Amount
	} else if order.Status == events.StatusConfirmed {
		c.Spent = order.Cost
	}
	return c
}

// count takes back what an order was charged, and charges it as it stands.
func (c *counter) count(order *projections.Order) {
	was, is := c.charges[order.ID], chargeOf(order)
	if was.Totals == is.Totals {
		return
	}
	c.all.Reserved, c.all.Spent = c.all.Reserved+is.Reserved-was.Reserved, c.all.Spent+is.Spent-was.Spent
	for _, b := range c.budgets {
		b.add(was, -1)
		b.add(is, 1)
	}
	if c.charges[order.ID] = is; is.Used() == 0 {
		delete(c.charges, order.ID)
	}
}

// setBudgets counts every order for a budget whose scope is new.
func (c *counter) setBudgets(budgets []events.Budget) error {
	old := c.budgets
	c.budgets = nil
	for _, budget := range budgets {
		zone, err := time.LoadLocation(budget.Zone)
		if err != nil {
			return err
		}
		b := budgetCount{budget, zone, map[sumName]events.Amount{}}
		if i := slices.IndexFunc(old, func(kept budgetCount) bool { return kept.SameScope(budget) }); i >= 0 {
			b.sums = old[i].sums
			old = slices.Delete(old, i, i+1) // a second budget of this scope needs sums of its own
		} else {
			for _, charge := range c.charges {
				b.add(charge, 1)
			}
		}
		c.budgets = append(c.budgets, b)
	}
	return nil
}

func (b budgetCount) covers(c charge) bool { return b.Tools.Match(c.tool) && b.Agents.Match(c.agent) }

func (b budgetCount) add(c charge, sign events.Amount) {
	if c.Used() == 0 || !b.covers(c) {
		return
	}
	name := b.sumFor(c, time.Time{})
	if c.Spent != 0 {
		name = b.sumFor(c, c.closed)
	}
	if b.sums[name] += sign * c.Used(); b.sums[name] == 0 {
		delete(b.sums, name)
	}
}

// used is what counts at a time against the limit that binds a charge.
func (b budgetCount) used(c charge, now time.Time) events.Amount {
	if b.Period == "" {
		return b.sums[b.sumFor(c, now)]
	}
	return b.sums[b.sumFor(c, time.Time{})] + b.sums[b.sumFor(c, now)]
}

func (b budgetCount) sumFor(c charge, settled time.Time) (name sumName) {
	switch b.Per {
	case "agent":
		name.agent = c.agent
	case "tool":
		name.tool = c.tool
	case "work":
		name.agent, name.work = c.agent, c.work
	}
	switch local := settled.In(b.zone); {
	case settled.IsZero():
	case b.Period == "day":
		name.period = local.Format(time.DateOnly)
	case b.Period == "week":
		name.period = fmt.Sprint(local.ISOWeek())
	case b.Period == "month":
		name.period = local.Format("2006-01")
	}
	return name
}
