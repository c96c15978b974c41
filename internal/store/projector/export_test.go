package projector

import (
	"context"
	"database/sql"
	"errors"

	"github.com/countersign-ledger/countersign/projections"
)

// Budget returns the account's money and the sequence that it is true of,
// which is atLeast or later.
func (v *Views) Budget(ctx context.Context, atLeast uint64) (totals projections.Totals, sequence uint64, err error) {
	err = v.read(ctx, atLeast, func(db *sql.DB) error {
		err := db.QueryRowContext(ctx, "SELECT reserved, spent, sequence FROM budget").Scan(&totals.Reserved, &totals.Spent, &sequence)
		if errors.Is(err, sql.ErrNoRows) {
			return stale("the budget has no row")
		}
		return err
	})
	return totals, sequence, err
}
