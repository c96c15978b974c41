package audit

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/text/spreadsheet"
	"github.com/countersign-ledger/countersign/internal/text/table"
)

// StatementOptions says how to read a statement. A column that is not named is
// looked for under its usual header.
type StatementOptions struct {
	Table                                   table.Options
	ID, Reference, Amount, Status, Currency string
	// Payments is the sign that a payment has: positive, negative, or empty if nobody has said.
	Payments string
	// Bought and NotBought are statuses beyond the usual ones.
	Bought, NotBought []string
}

// Check reports an option that has a value it cannot have.
func (o StatementOptions) Check() error {
	if o.Payments != "" && o.Payments != "positive" && o.Payments != negative {
		return fmt.Errorf("--payments is positive or negative, not %q", o.Payments)
	}
	return o.Table.Check()
}

const negative = "negative"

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
	// amount is above zero for a payment, and below for a refund or a deposit.
	amount events.Amount
	// foreign is the amount and its currency, in place of amount, if that is not the account's.
	foreign          string
	bought, incoming bool
	// blank is set for a row with no amount, such as a credit beside a column of debits.
	blank bool
}

// ReadStatement finds a statement's columns.
func ReadStatement(file io.Reader, options StatementOptions) (*Statement, error) {
	amount := cmp.Or(options.Amount, "amount")
	options.Table.Required = slices.DeleteFunc([]string{amount, options.ID, options.Reference, options.Status, options.Currency}, func(name string) bool { return name == "" || name == noColumn })
	t, err := table.Read(file, options.Table)
	if err != nil {
		return nil, fmt.Errorf("%w (--id-column, --reference-column, --amount-column, --status-column and --currency-column name the columns)", err)
	}
	s := &Statement{
		options: options, table: t, amount: t.Column(amount), currency: t.Column(cmp.Or(options.Currency, "currency")),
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
	if err := cmp.Or(s.checkUnit(currency), s.checkUnread(currency)); err != nil {
		return nil, err
	}
	var list []entry
	for row, err := range s.table.Rows() {
		if err != nil {
			return nil, err
		}
		e, err := s.entry(row, currency)
		if err != nil {
			return nil, err
		}
		list = append(list, e)
	}
	return list, nil
}

func (s *Statement) entry(row table.Row, currency events.Currency) (e entry, err error) {
	e = entry{row: row.Number, id: cell(row, s.id), reference: cell(row, s.reference)}
	bought, err := s.wasBought(row)
	if e.blank = row.Cells[s.amount].Text == "" && (bought || err != nil); e.blank {
		return e, nil
	}
	if e.bought = bought; !bought {
		return e, err
	}
	figure, minus := strings.CutPrefix(s.amounts.Read(row.Cells[s.amount]), "-")
	e.incoming = figure != "0" && minus != (s.options.Payments == negative)
	if named := cell(row, s.currency); !table.CanMean(named, string(currency)) {
		if !table.IsCurrency(strings.ToUpper(named)) {
			return e, s.table.Errorf(row.Number, s.currency, "%.20q is not a currency's code or sign; write it as in %s, or give --currency-column", named, currency)
		}
		e.foreign = fmt.Sprintf("%s %s", figure, named)
		return e, nil
	}
	if e.amount, err = currency.Parse(figure); err != nil {
		return e, s.table.Errorf(row.Number, s.amount, "%w", err)
	}
	if e.incoming {
		e.amount = -e.amount
	}
	return e, nil
}

func (s *Statement) wasBought(row table.Row) (bool, error) {
	switch status := cell(row, s.status); {
	case among(s.options.NotBought, status):
		return false, nil
	case s.status < 0 || among(s.options.Bought, status) || among(boughtStatuses, status):
		return true, nil
	case among(notBoughtStatuses, status):
		return false, nil
	default:
		return false, s.table.Errorf(row.Number, s.status, "it is not clear whether the status %q means that money moved; list it in --bought or --not-bought", status)
	}
}

func among(words []string, text string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(word, text) })
}

// cell drops the apostrophe with which a spreadsheet marks text.
func cell(row table.Row, column int) string {
	if column < 0 {
		return ""
	}
	return spreadsheet.Unmarked(row.Cells[column].Text)
}
