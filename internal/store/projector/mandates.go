package projector

import (
	"context"
	"database/sql"
	"errors"

	"github.com/countersign-ledger/countersign/events"
)

// mandateRows is what some commits add to the tables of mandates, whose rows never change.
type mandateRows struct {
	made     []events.MandateProposed
	approved []approvedUnder
}

type approvedUnder struct {
	mandate  string
	position int64
}

func (r *mandateRows) write(tx *sql.Tx) error {
	const (
		addMandate = `INSERT INTO mandates SELECT ?1, ?2, ?3, ?2, ?3 UNION ALL SELECT ?1, ?2, ?3, within, holder FROM mandates WHERE id = ?4`
		addOrder   = "INSERT OR IGNORE INTO mandate_orders VALUES (?2 / " + blockSize + ", ?1, ?2)"
	)
	return errors.Join(
		executeEach(tx, addMandate, r.made, func(e events.MandateProposed) []any { return []any{e.Number, e.Mandate, e.Terms.Agent, e.Terms.Parent} }),
		executeEach(tx, addOrder, r.approved, func(a approvedUnder) []any { return []any{a.mandate, a.position} }),
	)
}

func executeEach[T any](tx *sql.Tx, statement string, list []T, values func(T) []any) error {
	if len(list) == 0 {
		return nil
	}
	prepared, err := tx.PrepareContext(context.Background(), statement)
	if err != nil {
		return err
	}
	defer prepared.Close()
	for _, item := range list {
		if _, err := prepared.ExecContext(context.Background(), values(item)...); err != nil {
			return err
		}
	}
	return nil
}

// underMandate is the condition for the orders of a mandate and its descendants.
const underMandate = "position IN (SELECT o.position FROM mandates m CROSS JOIN mandate_orders o ON o.mandate = m.id WHERE m.within = ? AND " + inAnyBlock + ")"

// MandateQuery selects mandates. An empty field selects all.
type MandateQuery struct {
	// Agent holds the mandate itself, and Holder it or an ancestor.
	Agent, Holder, IDPrefix string
	// Before is above the number of each.
	Before int64
	Limit  int
}

// MandateIDs lists mandates, newest first, once the views have reached the sequence atLeast.
func (v *Views) MandateIDs(ctx context.Context, atLeast uint64, q MandateQuery) (ids []string, err error) {
	index := "" // SQLite cannot tell without statistics which leaves the fewest rows
	switch {
	case q.IDPrefix != "":
		index = "INDEXED BY mandates_by_id"
	case q.Agent != "":
		index = "INDEXED BY mandates_by_agent"
	case q.Holder != "":
		index = "INDEXED BY mandates_by_holder"
	}
	statement, args := "SELECT id FROM mandates "+index+" WHERE number < ?", []any{q.Before}
	if q.Agent != "" {
		statement, args = statement+" AND agent = ?", append(args, q.Agent)
	}
	if q.Holder != "" {
		statement, args = statement+" AND holder = ?", append(args, q.Holder)
	}
	if q.IDPrefix != "" {
		statement, args = statement+" AND id >= ? AND id < ?", append(args, q.IDPrefix, q.IDPrefix+"\xff")
	}
	return readAll(ctx, v, atLeast, statement+" GROUP BY number ORDER BY number DESC LIMIT ?", append(args, q.Limit), scanText)
}
