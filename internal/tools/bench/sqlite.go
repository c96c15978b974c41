package bench

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	_ "modernc.org/sqlite" // the driver

	"github.com/countersign-ledger/countersign/events"
)

const baselineSchema = `
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA fullfsync = ON; -- on macOS, sync as Go and so the broker do
CREATE TABLE products (sku TEXT PRIMARY KEY, price INTEGER NOT NULL);
CREATE TABLE budget (id INTEGER PRIMARY KEY, ceiling INTEGER NOT NULL, reserved INTEGER NOT NULL, spent INTEGER NOT NULL);
CREATE TABLE orders (id INTEGER PRIMARY KEY, work TEXT NOT NULL UNIQUE, arguments TEXT NOT NULL, digest TEXT NOT NULL,
	amount INTEGER NOT NULL, status TEXT NOT NULL, attempt TEXT);
CREATE INDEX orders_by_status ON orders (status);
CREATE TABLE events (sequence INTEGER PRIMARY KEY, order_id INTEGER NOT NULL, status TEXT NOT NULL, at INTEGER NOT NULL);
CREATE INDEX events_by_order ON events (order_id);
INSERT INTO budget VALUES (1, 999999999900, 0, 0);
INSERT INTO products VALUES ('%s', %d);`

// baseline is the usual design: a transaction a step, on one writer's connection.
type baseline struct {
	db       *sql.DB
	finished atomic.Int64

	mu                                              sync.Mutex
	begin, commit, rollback, record                 *sql.Stmt
	insert, approve, reserve, admit, confirm, spend *sql.Stmt
}

func openBaseline(path string) (*baseline, error) {
	db, err := sql.Open("sqlite", path)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	b := &baseline{db: db}
	if _, err = db.Exec(fmt.Sprintf(baselineSchema, sku, priceCents)); err == nil {
		err = b.prepare()
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return b, nil
}

func (b *baseline) prepare() (err error) {
	const amount = `(SELECT amount FROM orders WHERE id = ?1)`
	for statement, text := range map[**sql.Stmt]string{
		&b.begin: `BEGIN IMMEDIATE`, &b.commit: `COMMIT`, &b.rollback: `ROLLBACK`,
		&b.record:  `INSERT INTO events (order_id, status, at) VALUES (?, ?, ?)`,
		&b.insert:  `INSERT INTO orders (work, arguments, digest, amount, status) SELECT ?, ?, ?, price * ?, 'DRAFT' FROM products WHERE sku = ?`,
		&b.approve: `UPDATE orders SET status = 'APPROVED' WHERE id = ? AND digest = ? AND status = 'DRAFT'`,
		&b.reserve: `UPDATE budget SET reserved = reserved + ` + amount + ` WHERE id = 1 AND reserved + spent + ` + amount + ` <= ceiling`,
		&b.admit: `UPDATE orders SET status = 'SENDING', attempt = ? WHERE id = ? AND status = 'APPROVED'
			AND (SELECT reserved + spent <= ceiling FROM budget WHERE id = 1)`,
		&b.confirm: `UPDATE orders SET status = 'CONFIRMED' WHERE id = ? AND attempt = ? AND status = 'SENDING'`,
		&b.spend:   `UPDATE budget SET reserved = reserved - ` + amount + `, spent = spent + ` + amount + ` WHERE id = 1`,
	} {
		if *statement, err = b.db.Prepare(text); err != nil {
			return err
		}
	}
	return nil
}

func (b *baseline) close() error { return b.db.Close() }

func (b *baseline) dial(context.Context, *account) (caller, error) {
	var id int64 // of the caller's current order
	return fourSteps(&b.finished,
		b.transaction(&id, events.StatusDraft, func(o *order) error {
			o.Digest = events.Hash([]byte(o.work + arguments))
			result, err := b.insert.Exec(o.work, arguments, o.Digest, quantity, sku)
			if err = oneRow(result, err); err == nil {
				id, err = result.LastInsertId()
			}
			return err
		}),
		b.transaction(&id, events.StatusApproved, func(o *order) error {
			return errors.Join(oneRow(b.approve.Exec(id, o.Digest)), oneRow(b.reserve.Exec(id)))
		}),
		b.transaction(&id, events.StatusSending, func(o *order) error { return oneRow(b.admit.Exec(o.work, id)) }),
		b.transaction(&id, events.StatusConfirmed, func(o *order) error {
			return errors.Join(oneRow(b.confirm.Exec(id, o.work)), oneRow(b.spend.Exec(id)))
		})), nil
}

// transaction commits a change together with its event.
func (b *baseline) transaction(id *int64, status events.Status, change func(*order) error) request {
	return func(_ context.Context, o *order) error {
		b.mu.Lock()
		defer b.mu.Unlock()
		if _, err := b.begin.Exec(); err != nil {
			return err
		}
		err := change(o)
		if err == nil {
			err = oneRow(b.record.Exec(*id, string(status), time.Now().UnixMicro()))
		}
		end := b.commit
		if o.Status = status; err != nil {
			end = b.rollback
		}
		_, ended := end.Exec()
		return errors.Join(err, ended)
	}
}

func oneRow(result sql.Result, err error) error {
	if err != nil {
		return err
	}
	n, err := result.RowsAffected()
	if err == nil && n != 1 {
		return fmt.Errorf("a statement changed %d rows and not one", n)
	}
	return err
}

func (b *baseline) verify() error {
	const full = 2 // what SQLite calls synchronous = FULL
	type state struct {
		Confirmed, Events, Reserved, Spent, Synchronous int64
		Journal                                         string
	}
	var got state
	err := b.db.QueryRow(`SELECT (SELECT count(*) FROM orders WHERE status = 'CONFIRMED'), (SELECT count(*) FROM events),
		reserved, spent, synchronous, journal_mode FROM budget, pragma_synchronous, pragma_journal_mode`).
		Scan(&got.Confirmed, &got.Events, &got.Reserved, &got.Spent, &got.Synchronous, &got.Journal)
	n := b.finished.Load()
	if want := (state{n, 4 * n, 0, n * orderCents, full, "wal"}); err == nil && got != want {
		return fmt.Errorf("the SQLite baseline has %+v and not %+v", got, want)
	}
	return err
}
