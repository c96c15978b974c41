package projector

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/projections"
)

const (
	// Every time zone's days begin on a quarter of an hour.
	quarterHour = 15 * time.Minute
	// spanSeconds is explained in the schema.
	spanSeconds = "1048576"
)

// Quarter is the orders confirmed in a quarter of an hour, and what they cost.
type Quarter struct {
	Start  time.Time
	Cost   events.Amount
	Orders int
}

// AgentSpending is an agent's confirmed orders, and what they cost.
type AgentSpending struct {
	Agent  string
	Cost   events.Amount
	Orders int
}

// spending is changes to the tables spending and agent_spending.
type spending map[agentQuarter]Quarter

type agentQuarter struct {
	agent string
	start int64
}

// count adds an order as it stands, or with a sign of -1 takes it away.
func (s spending) count(order *projections.Order, sign int) {
	if order.Status != events.StatusConfirmed {
		return
	}
	key := agentQuarter{order.Agent, order.ClosedAt.Truncate(quarterHour).Unix()}
	was := s[key]
	s[key] = Quarter{Cost: was.Cost + events.Amount(sign)*order.Cost, Orders: was.Orders + sign}
}

func (s spending) write(tx *sql.Tx) error {
	const add = " ON CONFLICT DO UPDATE SET cost = cost + excluded.cost, orders = orders + excluded.orders"
	all := map[int64]Quarter{}
	for key, change := range s {
		all[key.start] = Quarter{Cost: all[key.start].Cost + change.Cost, Orders: all[key.start].Orders + change.Orders}
	}
	return errors.Join(
		executeEach(tx, "INSERT INTO spending VALUES (?, ?, ?)"+add, slices.Collect(maps.Keys(all)), func(start int64) []any {
			return []any{start, int64(all[start].Cost), all[start].Orders}
		}),
		executeEach(tx, "INSERT INTO agent_spending VALUES (?2 / "+spanSeconds+", ?1, ?2, ?3, ?4)"+add, slices.Collect(maps.Keys(s)), func(key agentQuarter) []any {
			return []any{key.agent, key.start, int64(s[key].Cost), s[key].Orders}
		}),
	)
}

// Spending lists the quarters from a time on in which any order was confirmed,
// once the views have reached the sequence atLeast.
func (v *Views) Spending(ctx context.Context, atLeast uint64, from time.Time) ([]Quarter, error) {
	const query = "SELECT start, cost, orders FROM spending WHERE start >= ? ORDER BY start"
	return readAll(ctx, v, atLeast, query, []any{from.Unix()}, func(rows *sql.Rows) (quarter Quarter, err error) {
		var start int64
		err = rows.Scan(&start, &quarter.Cost, &quarter.Orders)
		quarter.Start = time.Unix(start, 0).UTC()
		return quarter, err
	})
}

// SpendingByAgent sums the orders confirmed from one quarter of an hour until
// another, once the views have reached the sequence atLeast.
func (v *Views) SpendingByAgent(ctx context.Context, atLeast uint64, from, until time.Time) ([]AgentSpending, error) {
	// The inner sums follow the table's own order, so that few rows are left to sort.
	const query = `SELECT agent, sum(cost), sum(orders) FROM (
		SELECT agent, sum(cost) AS cost, sum(orders) AS orders FROM agent_spending
		WHERE span BETWEEN ?1 / ` + spanSeconds + ` AND ?2 / ` + spanSeconds + ` AND start >= ?1 AND start < ?2 GROUP BY span, agent
	) GROUP BY agent`
	return readAll(ctx, v, atLeast, query, []any{from.Unix(), until.Unix()}, func(rows *sql.Rows) (one AgentSpending, err error) {
		err = rows.Scan(&one.Agent, &one.Cost, &one.Orders)
		return one, err
	})
}
