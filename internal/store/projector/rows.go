package projector

import (
	"context"
	"database/sql"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/internal/text/packed"
	"github.com/countersign-ledger/countersign/projections"
)

const (
	upsertOrder = `INSERT INTO orders VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT (position) DO UPDATE
		SET status = excluded.status, cost = excluded.cost, closed_at = excluded.closed_at,
			reference = excluded.reference, flagged = excluded.flagged`
	upsertBody = "INSERT OR REPLACE INTO bodies VALUES (?, CAST(? AS TEXT), ?)"
	findOrder  = "SELECT position, commits, body FROM orders JOIN bodies USING (position) WHERE id = ?"
)

var bodies = packed.For[projections.Order]()

// row is an order and its place among the account's orders.
type row struct {
	position int64
	order    *projections.Order
	// commits is the column of that name, and noted the last one added since it was read.
	commits []byte
	noted   uint64
	// size is about what it takes in an answer, as last stored.
	size int
}

// measure counts the arguments again, since a body has them once for both the intent and the effect.
func (r *row) measure(body []byte) { r.size = len(body) + len(r.order.Arguments) }

func (r *row) note(commit uint64) {
	if r.noted != commit {
		r.commits, r.noted = strconv.AppendUint(append(r.commits, ' '), commit, 10), commit
	}
}

func (r *row) sequences() (list []uint64, err error) {
	for field := range strings.FieldsSeq(string(r.commits)) {
		sequence, err := strconv.ParseUint(field, 10, 64)
		if err != nil {
			return nil, stale("the commits of the order at position %d cannot be read: %w", r.position, err)
		}
		list = append(list, sequence)
	}
	return list, nil
}

// scanRow reads a position, its commits and a body. It returns nil if there is no row.
func scanRow(from interface{ Scan(into ...any) error }) (_ *row, err error) {
	r := &row{}
	var body []byte
	switch err := from.Scan(&r.position, &r.commits, &body); {
	case errors.Is(err, sql.ErrNoRows):
		return nil, nil
	case err != nil:
		return nil, err
	}
	if r.order, err = bodies.Read(body); err != nil {
		return nil, stale("the order at position %d cannot be read: %w", r.position, err)
	}
	r.measure(body)
	return r, nil
}

// load reads an order as last saved, or returns nil.
func (s *store) load(id string) (*row, error) {
	return scanRow(s.find.QueryRowContext(context.Background(), id))
}

// save writes the rows, the spending and the summary together or not at all.
func (s *store) save(rows []*row, spent spending, mandates *mandateRows, adjusted adjustmentRows, changes changeRows, now summary) error {
	err := s.transact(func(tx *sql.Tx) error {
		upsert, upsertBody := tx.StmtContext(context.Background(), s.upsert), tx.StmtContext(context.Background(), s.upsertBody)
		for _, r := range rows {
			if err := s.write(r, upsert, upsertBody); err != nil {
				return err
			}
		}
		if err := writeLabels(tx, rows, s.saved.orders); err != nil {
			return err
		}
		if err := mandates.write(tx); err != nil {
			return err
		}
		if err := adjusted.write(tx); err != nil {
			return err
		}
		if err := changes.write(tx); err != nil {
			return err
		}
		if err := spent.write(tx); err != nil {
			return err
		}
		return writeSummary(tx, now)
	})
	if err == nil {
		s.saved = now
	}
	return err
}

func (s *store) transact(write func(*sql.Tx) error) error {
	tx, err := s.writer.BeginTx(context.Background(), nil)
	if err != nil {
		return err
	}
	if err := write(tx); err != nil {
		_ = tx.Rollback() // SQLite may have done so already
		return err
	}
	return tx.Commit()
}

func (s *store) write(r *row, upsert, upsertBody *sql.Stmt) (err error) {
	o := r.order
	s.body = bodies.Append(s.body[:0], o)
	r.measure(s.body)
	_, err = upsert.ExecContext(context.Background(), r.position, o.ID, string(o.Status), o.Agent, o.Work, o.Tool,
		int64(o.Amount), int64(o.Cost), string(o.Currency), s.createdAt.of(o.CreatedAt), s.closedAt.of(o.ClosedAt), o.Description,
		string(o.Arguments), o.Outcome.Reference, o.FlaggedBy != "")
	if err == nil {
		_, err = upsertBody.ExecContext(context.Background(), r.position, r.commits, s.body)
	}
	return err
}

// timeColumn has a fixed width, so that times sort as text.
func timeColumn(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UTC().Format("2006-01-02T15:04:05.000Z")
}

// lastTime is a [timeColumn] that remembers, since neighbouring orders most often share a commit.
type lastTime struct {
	at     time.Time
	column any
}

func (l *lastTime) of(t time.Time) any {
	if !t.Equal(l.at) {
		l.at, l.column = t, timeColumn(t)
	}
	return l.column
}

func writeSummary(tx *sql.Tx, s summary) error {
	chain, err := json.Marshal(s.chain)
	if err != nil {
		return err
	}
	ctx := context.Background()
	if _, err := tx.ExecContext(ctx, "UPDATE progress SET chain = ?, last_commit = ?", string(chain), s.lastCommit); err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, "UPDATE budget SET currency = ?, ceiling = nullif(?, 0), reserved = ?, spent = ?, sequence = ?",
		s.currency, s.ceiling, s.totals.Reserved, s.totals.Spent, s.chain.Sequence)
	return err
}
