package audit

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/text/table"
)

// StatementOptions says how to read a statement. A column that is not named is
// looked for under its usual header.
type StatementOptions struct {
	Table                         table.Options
	ID, Reference, Amount, Status string
	// Bought and NotBought are statuses beyond the usual ones.
	Bought, NotBought []string
}

var (
	boughtStatuses    = []string{"accepted", "confirmed", "succeeded", "paid", "completed", "settled"}
	notBoughtStatuses = []string{"rejected", "declined", "failed", "cancelled", "canceled", "void"}
)

// Statement is a receiver's own list of what it sold.
type Statement struct {
	options StatementOptions
	table   *table.Table
	amounts table.Numbers
	// A column that the file does not have is -1.
	id, reference, amount, status, currency int
}

// entry is one row of a statement.
type entry struct {
	row           int
	id, reference string
	amount        events.Amount
	bought        bool
}

// ReadStatement finds a statement's columns.
func ReadStatement(file io.Reader, options StatementOptions) (*Statement, error) {
	amount := cmp.Or(options.Amount, "amount")
	options.Table.Required = slices.DeleteFunc([]string{amount, options.ID, options.Reference, options.Status}, func(name string) bool { return name == "" })
	t, err := table.Read(file, options.Table)
	if err != nil {
		return nil, fmt.Errorf("%w (--id-column, --reference-column, --amount-column and --status-column name the columns)", err)
	}
	s := &Statement{
		options: options, table: t, amount: t.Column(amount), currency: t.Column("currency"),
		reference: t.Column(cmp.Or(options.Reference, "reference")), status: t.Column(cmp.Or(options.Status, "status")),
		id: firstColumn(t, cmp.Or(options.ID, "order"), "order id", "operation", "id"),
	}
	if s.id < 0 && s.reference < 0 {
		return nil, fmt.Errorf("no column is called order, id or reference; name one of %s with --id-column or --reference-column", strings.Join(t.Columns, ", "))
	}
	s.amounts, err = t.Numbers(s.amount, table.Signs{Currency: true})
	return s, err
}

func firstColumn(t *table.Table, headers ...string) int {
	for _, header := range headers {
		if column := t.Column(header); column >= 0 {
			return column
		}
	}
	return -1
}

func (s *Statement) entries(currency events.Currency) ([]entry, error) {
	if unit, err := events.ParseCurrency(s.amounts.Unit); err == nil && unit != currency {
		return nil, fmt.Errorf("the amounts are in %s, and the account is in %s; give a statement in %[2]s", unit, currency)
	}
	var list []entry
	var purchases, refunds bool
	for row, err := range s.table.Rows() {
		if err != nil {
			return nil, err
		}
		e, err := s.entry(row, currency)
		if err != nil {
			return nil, err
		}
		list, purchases, refunds = append(list, e), purchases || e.amount > 0, refunds || e.amount < 0
	}
	if refunds && !purchases {
		return nil, errors.New("every amount is negative, which means a refund; write purchases with no sign")
	}
	return list, nil
}

func (s *Statement) entry(row table.Row, currency events.Currency) (e entry, err error) {
	e = entry{row: row.Number, id: cell(row, s.id), reference: cell(row, s.reference)}
	if e.bought, err = s.wasBought(row); !e.bought {
		return e, err
	}
	if named := cell(row, s.currency); named != "" && !strings.EqualFold(named, string(currency)) {
		return e, s.table.Errorf(row.Number, s.currency, "it is in %q, and the account is in %s; give a statement in %[2]s", named, currency)
	}
	figure, refund := strings.CutPrefix(s.amounts.Read(row.Cells[s.amount]), "-")
	if e.amount, err = currency.Parse(figure); err != nil {
		return e, s.table.Errorf(row.Number, s.amount, "%w", err)
	}
	if refund {
		e.amount = -e.amount
	}
	return e, nil
}

func (s *Statement) wasBought(row table.Row) (bool, error) {
	status := cell(row, s.status)
	among := func(list []string) bool {
		return slices.ContainsFunc(list, func(word string) bool { return strings.EqualFold(word, status) })
	}
	switch {
	case among(s.options.NotBought):
		return false, nil
	case s.status < 0 || among(s.options.Bought) || among(boughtStatuses):
		return true, nil
	case among(notBoughtStatuses):
		return false, nil
	}
	return false, s.table.Errorf(row.Number, s.status, "it is not clear whether the status %q means that money moved; list it in --bought or --not-bought", status)
}

// cell drops the apostrophe with which a spreadsheet marks text.
func cell(row table.Row, column int) string {
	if column < 0 {
		return ""
	}
	return strings.TrimPrefix(row.Cells[column].Text, "'")
}
