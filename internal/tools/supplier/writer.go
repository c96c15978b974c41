package supplier

import (
	"context"
	"database/sql"
	"errors"
)

const maxBatch = 256 // bounds the queue, and so how long one transaction takes

const (
	insertNew = `INSERT INTO operations (id, body, status, requests) VALUES (?, ?, ?, 1) ON CONFLICT DO NOTHING`

	// The first body to be stored stays, with its status.
	countAgain = `UPDATE operations
		SET requests = requests + 1, body = iif(body = '', ?2, body), status = iif(body = '', ?3, status)
		WHERE id = ?1 RETURNING body, status`
)

// writer commits all waiting POSTs in one transaction, so that they share a
// sync. It keeps one connection, on which its statements stay prepared.
type writer struct {
	conn           *sql.Conn
	insert, repeat *sql.Stmt
	queue          chan *write
	stopped        chan struct{}
}

type write struct {
	entry entry // what is offered; after the commit, what is stored
	done  chan error
}

func startWriter(db *sql.DB) (*writer, error) {
	conn, err := db.Conn(context.Background())
	if err != nil {
		return nil, err
	}
	insert, insertErr := conn.PrepareContext(context.Background(), insertNew)
	repeat, repeatErr := conn.PrepareContext(context.Background(), countAgain)
	if err := errors.Join(insertErr, repeatErr); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	w := &writer{conn: conn, insert: insert, repeat: repeat, queue: make(chan *write, maxBatch), stopped: make(chan struct{})}
	go w.run()
	return w, nil
}

// record counts a POST and stores its order unless the id has one. It returns
// what the id holds once that is on disk.
func (w *writer) record(offered entry) (entry, error) {
	pending := &write{entry: offered, done: make(chan error, 1)}
	w.queue <- pending
	err := <-pending.done
	return pending.entry, err
}

// stop must come after the last call of record.
func (w *writer) stop() error {
	close(w.queue)
	<-w.stopped
	return errors.Join(w.insert.Close(), w.repeat.Close(), w.conn.Close())
}

func (w *writer) run() {
	defer close(w.stopped)
	for first := range w.queue {
		batch := []*write{first}
		for range len(w.queue) {
			batch = append(batch, <-w.queue)
		}
		err := w.commit(batch)
		if err != nil {
			_ = w.exec("ROLLBACK") // fails harmlessly if SQLite has already rolled back
		}
		for _, pending := range batch {
			pending.done <- err
		}
	}
}

func (w *writer) commit(batch []*write) error {
	if err := w.exec("BEGIN IMMEDIATE"); err != nil {
		return err
	}
	for _, pending := range batch {
		if err := w.apply(&pending.entry); err != nil {
			return err
		}
	}
	return w.exec("COMMIT")
}

func (w *writer) apply(e *entry) error {
	result, err := w.insert.Exec(e.id, e.body, e.status)
	if err != nil {
		return err
	}
	if inserted, err := result.RowsAffected(); err != nil || inserted == 1 {
		return err
	}
	return w.repeat.QueryRow(e.id, e.body, e.status).Scan(&e.body, &e.status)
}

func (w *writer) exec(statement string) error {
	_, err := w.conn.ExecContext(context.Background(), statement)
	return err
}
