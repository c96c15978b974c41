package supplier

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // registers the driver
)

// An operation is an id that was POSTed. It is an order once it has a body.
const schema = `
CREATE TABLE IF NOT EXISTS operations (
	arrival  INTEGER PRIMARY KEY,
	id       TEXT NOT NULL UNIQUE,
	body     TEXT NOT NULL,
	status   TEXT NOT NULL,
	requests INTEGER NOT NULL
) STRICT;
CREATE VIEW IF NOT EXISTS orders AS
	SELECT arrival, id, body, status, requests FROM operations WHERE body != ''`

const (
	readWrite = "_pragma=busy_timeout(5000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)"
	readOnly  = "_pragma=busy_timeout(5000)&mode=ro"

	maxConnections = 5 // the writer's, and four for lookups
)

// Order is an order as the supplier's database has it.
type Order struct {
	ID       string
	Body     json.RawMessage // exactly as it was first sent
	Status   string          // ACCEPTED or REJECTED
	Requests int             // POSTs to this id, including those that stored nothing
}

// ReadOrders returns the orders in the database at path, in the order that
// their ids first arrived. Another process may be serving the file.
func ReadOrders(path string) ([]Order, error) {
	orders, err := readOrders(path)
	if err != nil {
		return nil, fmt.Errorf("read the supplier's database %q: %w", path, err)
	}
	return orders, nil
}

func readOrders(path string) ([]Order, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	db, err := openDatabase(path, readOnly)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	rows, err := db.Query(`SELECT id, body, status, requests FROM orders ORDER BY arrival`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var orders []Order
	for rows.Next() {
		var order Order
		if err := rows.Scan(&order.ID, (*[]byte)(&order.Body), &order.Status, &order.Requests); err != nil {
			return nil, err
		}
		orders = append(orders, order)
	}
	return orders, rows.Err()
}

// openDatabase names the file by URI, so that ?, # and % stay part of its path.
func openDatabase(path, options string) (*sql.DB, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	rooted := "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/")
	uri := url.URL{Scheme: "file", Path: rooted, RawQuery: options}
	return sql.Open("sqlite", uri.String())
}

// entry is an operation. Its body and status are empty unless it is an order.
type entry struct {
	id, body, status string
}

type store struct {
	db     *sql.DB
	lookup *sql.Stmt
	writer *writer
}

func openStore(path string) (*store, error) {
	db, err := openDatabase(path, readWrite)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(maxConnections)
	db.SetMaxIdleConns(maxConnections)
	s := &store{db: db}
	if err := s.start(); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return s, nil
}

func (s *store) start() (err error) {
	if _, err = s.db.Exec(schema); err != nil {
		return err
	}
	if s.lookup, err = s.db.Prepare(`SELECT body, status FROM orders WHERE id = ?`); err != nil {
		return err
	}
	s.writer, err = startWriter(s.db)
	return err
}

// find returns sql.ErrNoRows if no order has the id.
func (s *store) find(id string) (entry, error) {
	found := entry{id: id}
	err := s.lookup.QueryRow(id).Scan(&found.body, &found.status)
	return found, err
}

func (s *store) close() error {
	return errors.Join(s.writer.stop(), s.lookup.Close(), s.db.Close())
}
