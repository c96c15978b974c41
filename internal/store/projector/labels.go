package projector

import (
	"context"
	"database/sql"
)

const (
	// blockSize is explained in the schema.
	blockSize = "16384"
	// inAnyBlock has SQLite look a key up in each block, and not scan.
	inAnyBlock = `block IN (WITH RECURSIVE blocks (n) AS (
		SELECT max(position) / ` + blockSize + ` FROM orders UNION ALL SELECT n - 1 FROM blocks WHERE n > 0
	) SELECT n FROM blocks)`
)

// writeLabels stores the labels of the orders past a position, which are new. Labels never change.
func writeLabels(tx *sql.Tx, rows []*row, past int64) (err error) {
	var insert *sql.Stmt // the transaction closes it
	for _, r := range rows {
		if r.position <= past {
			continue
		}
		for name, value := range r.order.Labels {
			if insert == nil {
				if insert, err = tx.PrepareContext(context.Background(), "INSERT INTO labels VALUES (?3 / "+blockSize+", ?1, ?2, ?3)"); err != nil {
					return err
				}
			}
			if _, err := insert.ExecContext(context.Background(), name, value, r.position); err != nil {
				return err
			}
		}
	}
	return nil
}

// LabelNames lists the names of all labels that any order has, sorted.
func (v *Views) LabelNames(ctx context.Context) ([]string, error) {
	return readAll(ctx, v, 0, "SELECT DISTINCT name FROM labels ORDER BY name", nil, scanText)
}
