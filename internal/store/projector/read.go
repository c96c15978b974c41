package projector

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/countersign-ledger/countersign/internal/concurrent"
	"github.com/countersign-ledger/countersign/projections"
)

const (
	maxPageBytes = 2 << 20 // keeps an answer small however large its orders are
	maxReadTries = 3       // damage that outlasts two rebuilds will not be cured by a third
)

// Order returns the order with an id, or nil if there is none, once the views
// have reached the sequence atLeast.
func (v *Views) Order(ctx context.Context, atLeast uint64, id string) (order *projections.Order, err error) {
	err = v.read(ctx, atLeast, func(db *sql.DB) error {
		found, err := scanRow(db.QueryRowContext(ctx, findOrder, id))
		if found != nil {
			order = found.order
		}
		return err
	})
	return order, err
}

// Commits lists the sequences of the commits that name an order, once the views
// have reached the sequence atLeast.
func (v *Views) Commits(ctx context.Context, atLeast uint64, id string) (sequences []uint64, err error) {
	err = v.read(ctx, atLeast, func(db *sql.DB) error {
		found, err := scanRow(db.QueryRowContext(ctx, findOrder, id))
		if found != nil {
			sequences, err = found.sequences()
		}
		return err
	})
	return sequences, err
}

// Orders returns a page of orders, newest first, once the views have reached
// the sequence atLeast. A page of large orders may be short of q.Limit; only an
// empty next marks the last one.
func (v *Views) Orders(ctx context.Context, atLeast uint64, q Query) (orders []*projections.Order, next string, err error) {
	if _, _, err := q.statement(); err != nil {
		return nil, "", err
	}
	find := q.find
	if q.Search != "" {
		find = q.findInHalves
	}
	err = v.read(ctx, atLeast, func(db *sql.DB) error {
		found, err := find(ctx, db)
		if shown := onPage(found, q.limit()); shown < len(found) {
			found, next = found[:shown], cursorAfter(found[shown-1].position)
		}
		for _, r := range found {
			orders = append(orders, r.order)
		}
		return err
	})
	return orders, next, err
}

// onPage is how many of some rows a page has room for.
func onPage(found []*row, limit int) (count int) {
	for size := 0; count < min(len(found), limit) && size < maxPageBytes; count++ {
		size += found[count].size
	}
	return count
}

// find returns the rows of a page, and one more unless it is the last.
func (q Query) find(ctx context.Context, db *sql.DB) (found []*row, err error) {
	statement, args, err := q.statement()
	if err != nil {
		return nil, err
	}
	rows, err := db.QueryContext(ctx, statement, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for size := 0; rows.Next(); {
		r, err := scanRow(rows)
		if err != nil {
			return nil, err
		}
		if found = append(found, r); size >= maxPageBytes {
			break
		}
		size += r.size
	}
	if err := rows.Err(); err != nil {
		return nil, err
	}
	return found, nil
}

// readAll gives a value for each row of a query, once the views have reached the sequence atLeast.
func readAll[T any](ctx context.Context, v *Views, atLeast uint64, query string, args []any, scan func(*sql.Rows) (T, error)) (list []T, err error) {
	err = v.read(ctx, atLeast, func(db *sql.DB) error {
		rows, err := db.QueryContext(ctx, query, args...)
		if err != nil {
			return err
		}
		defer rows.Close()
		for list = nil; rows.Next(); {
			one, err := scan(rows)
			if err != nil {
				return err
			}
			list = append(list, one)
		}
		return rows.Err()
	})
	return list, err
}

func scanText(rows *sql.Rows) (text string, err error) {
	err = rows.Scan(&text)
	return text, err
}

// read runs a query on fresh views. If they prove damaged, it has them rebuilt
// and runs the query again.
func (v *Views) read(ctx context.Context, atLeast uint64, query func(*sql.DB) error) (err error) {
	var s *store
	for range maxReadTries {
		if s, err = v.gate.await(ctx, atLeast, s); err != nil {
			return err
		}
		if err = s.query(query); !isStale(err) {
			return err
		}
		concurrent.Offer(s.damage, err)
	}
	return fmt.Errorf("read the views: %w", err)
}

func (s *store) query(query func(*sql.DB) error) error {
	s.use.RLock()
	defer s.use.RUnlock()
	if s.closed || !s.present() {
		return errDeleted
	}
	err := query(s.readers)
	if err != nil && !s.present() {
		return errDeleted
	}
	return err
}
