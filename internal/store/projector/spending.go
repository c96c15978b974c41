package projector

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/projections"
)

// Every time zone's days begin on a quarter of an hour.
const quarterHour = 15 * time.Minute

// Quarter is the orders confirmed in a quarter of an hour, and what they cost.
type Quarter struct {
	Start  time.Time
	Cost   events.Amount
	Orders int
}

// spending is changes to the table of that name, by the start of the quarter.
type spending map[int64]Quarter

// count adds an order as it stands, or with a sign of -1 takes it away.
func (s spending) count(order *projections.Order, sign int) {
	if order.Status != events.StatusConfirmed {
		return
	}
	start := order.ClosedAt.Truncate(quarterHour)
	was := s[start.Unix()]
	s[start.Unix()] = Quarter{Start: start, Cost: was.Cost + events.Amount(sign)*order.Cost, Orders: was.Orders + sign}
}

func (s spending) write(tx *sql.Tx) error {
	const add = `INSERT INTO spending VALUES (?, ?, ?)
		ON CONFLICT (start) DO UPDATE SET cost = cost + excluded.cost, orders = orders + excluded.orders`
	for start, change := range s {
		if _, err := tx.ExecContext(context.Background(), add, start, int64(change.Cost), change.Orders); err != nil {
			return err
		}
	}
	return nil
}

// Spending lists the quarters from a time on in which any order was confirmed,
// once the views have reached the sequence atLeast.
func (v *Views) Spending(ctx context.Context, atLeast uint64, from time.Time) (quarters []Quarter, err error) {
	err = v.read(ctx, atLeast, func(db *sql.DB) error {
		rows, err := db.QueryContext(ctx, "SELECT start, cost, orders FROM spending WHERE start >= ? ORDER BY start", from.Unix())
		if err != nil {
			return err
		}
		quarters, err = readQuarters(rows)
		return errors.Join(err, rows.Close())
	})
	return quarters, err
}

func readQuarters(rows *sql.Rows) (quarters []Quarter, err error) {
	for rows.Next() {
		var start int64
		var quarter Quarter
		if err := rows.Scan(&start, &quarter.Cost, &quarter.Orders); err != nil {
			return nil, err
		}
		quarter.Start = time.Unix(start, 0).UTC()
		quarters = append(quarters, quarter)
	}
	return quarters, rows.Err()
}
