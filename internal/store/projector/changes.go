package projector

import (
	"context"
	"database/sql"
	"time"

	"github.com/countersign-ledger/countersign/events"
)

// changeRows says where in the log the policy and each record changed. Their contents stay in the log.
type changeRows []changeRow

type changeRow struct {
	insert string
	values []any
}

func (c *changeRows) note(event events.Event, in events.Header) {
	const record = "INSERT OR IGNORE INTO record_changes VALUES (?, ?, ?, ?)"
	add := func(insert string, values ...any) { *c = append(*c, changeRow{insert, values}) }
	switch e := event.(type) {
	case events.PolicySet:
		add("INSERT OR REPLACE INTO policies VALUES (?, ?, ?, ?, ?)", e.Version, in.Sequence, timeColumn(in.Time), e.By, len(e.Raised) > 0)
	case events.RecordSet:
		add(record, e.Kind, e.Name, false, in.Sequence)
	case events.RecordDeleted:
		add(record, e.Kind, e.Name, false, in.Sequence)
	case events.RecordFetched:
		add(record, e.Kind, e.Name, true, in.Sequence)
	}
}

func (c changeRows) write(tx *sql.Tx) (err error) {
	prepared := map[string]*sql.Stmt{} // the transaction closes them
	for _, r := range c {
		if prepared[r.insert] == nil {
			if prepared[r.insert], err = tx.PrepareContext(context.Background(), r.insert); err != nil {
				return err
			}
		}
		if _, err := prepared[r.insert].ExecContext(context.Background(), r.values...); err != nil {
			return err
		}
	}
	return nil
}

// Install is one version of the policy, and the commit that holds it.
type Install struct {
	Version  int
	Sequence uint64
	At       time.Time
	By       string
	Raised   bool
}

// Installs lists some versions of the policy from one back, once the views have reached the sequence atLeast.
func (v *Views) Installs(ctx context.Context, atLeast uint64, from, limit int) (list []Install, err error) {
	err = v.read(ctx, atLeast, func(db *sql.DB) error {
		rows, err := db.QueryContext(ctx, "SELECT version, sequence, installed_at, installed_by, raised FROM policies WHERE version <= ? ORDER BY version DESC LIMIT ?", from, limit)
		if err != nil {
			return err
		}
		defer func() { _ = rows.Close() }()
		for list = nil; rows.Next(); {
			var i Install
			var at string
			if err := rows.Scan(&i.Version, &i.Sequence, &at, &i.By, &i.Raised); err != nil {
				return err
			}
			if i.At, err = time.Parse(time.RFC3339, at); err != nil {
				return stale("the time of policy version %d cannot be read: %w", i.Version, err)
			}
			list = append(list, i)
		}
		return rows.Err()
	})
	return list, err
}

// LastChange is the sequence of the last commit before another that changed a record,
// or that fetched it. It is 0 if none did.
func (v *Views) LastChange(ctx context.Context, before uint64, kind, name string, fetched bool) (sequence uint64, err error) {
	err = v.read(ctx, before, func(db *sql.DB) error {
		const find = "SELECT ifnull(max(sequence), 0) FROM record_changes WHERE kind = ? AND name = ? AND fetched = ? AND sequence < ?"
		return db.QueryRowContext(ctx, find, kind, name, fetched, before).Scan(&sequence)
	})
	return sequence, err
}
