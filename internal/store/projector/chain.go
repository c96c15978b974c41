package projector

import (
	"context"
	"database/sql"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/events"
)

// Chain returns the views' place in the log, with its keys, once they have reached a sequence.
func (v *Views) Chain(ctx context.Context, atLeast uint64) (chain events.Chain, err error) {
	err = v.read(ctx, atLeast, func(db *sql.DB) error {
		var stored []byte
		if err := db.QueryRowContext(ctx, "SELECT chain FROM progress").Scan(&stored); err != nil {
			return err
		}
		return json.Unmarshal(stored, &chain)
	})
	return chain, err
}
