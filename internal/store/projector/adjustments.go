package projector

import (
	"context"
	"database/sql"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/projections"
)

// Adjustment is one correction of what an order cost.
type Adjustment struct {
	events.Adjusted
	At time.Time
}

type adjustmentRows []Adjustment

func (rows adjustmentRows) write(tx *sql.Tx) error {
	return executeEach(tx, "INSERT INTO adjustments VALUES (?, ?, ?, ?, ?, ?)", rows, func(a Adjustment) []any {
		return []any{a.Order, timeColumn(a.At), int64(a.From), int64(a.To), a.By, a.Evidence}
	})
}

// Adjustments gives those of some orders, oldest first, by the order's id.
func (v *Views) Adjustments(ctx context.Context, orders []*projections.Order) (byOrder map[string][]Adjustment, err error) {
	const query = "SELECT id, at, was, became, operator, evidence FROM adjustments WHERE id IN (SELECT value FROM json_each(?)) ORDER BY rowid"
	ids := make([]string, len(orders))
	for i, order := range orders {
		ids[i] = order.ID
	}
	list, err := json.Marshal(ids)
	if err != nil {
		return nil, err
	}
	found, err := readAll(ctx, v, 0, query, []any{string(list)}, func(rows *sql.Rows) (a Adjustment, err error) {
		var at string
		if err := rows.Scan(&a.Order, &at, &a.From, &a.To, &a.By, &a.Evidence); err != nil {
			return a, err
		}
		a.At, err = time.Parse(time.RFC3339, at)
		return a, err
	})
	byOrder = map[string][]Adjustment{}
	for _, a := range found {
		byOrder[a.Order] = append(byOrder[a.Order], a)
	}
	return byOrder, err
}
