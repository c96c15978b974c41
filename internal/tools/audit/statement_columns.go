package audit

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/text/table"
)

// noColumn, as a column's name, says that the statement has none of that kind.
const noColumn = "none"

const rowsNamed = 5 // in one sentence

// unread lists the columns that take no part in the comparison.
func (s *Statement) unread() (columns []int) {
	for column := range s.table.Columns {
		if !slices.Contains([]int{s.id, s.reference, s.amount, s.status, s.currency}, column) {
			columns = append(columns, column)
		}
	}
	return columns
}

// checkUnit refuses amounts whose sign or header has another currency than the account.
func (s *Statement) checkUnit(currency events.Currency) error {
	words := strings.FieldsFunc(s.table.Columns[s.amount], func(r rune) bool { return !unicode.IsLetter(r) && !unicode.Is(unicode.Sc, r) })
	for _, unit := range append(words, s.amounts.Unit) {
		if table.IsCurrency(unit) && !table.CanMean(unit, string(currency)) {
			return fmt.Errorf("the amounts are in %s, and the account is in %s; give a statement in %[2]s", unit, currency)
		}
	}
	return nil
}

// checkUnread refuses a column, whatever its header, that may say that a row is
// in another currency or was never paid, unless it is settled which column does.
func (s *Statement) checkUnread(currency events.Currency) error {
	// A column called currency is about the one called amount, and perhaps no other.
	currencyKnown := s.options.Currency != "" || s.currency >= 0 && s.amount == s.table.Column("amount")
	statusKnown := s.options.Status != "" || s.status >= 0
	columns, signs := s.unread(), make([]columnSigns, len(s.table.Columns))
	for row, err := range s.table.Rows() {
		if err != nil {
			return err
		}
		for _, column := range columns {
			signs[column].add(row.Number, cell(row, column), currency)
		}
	}
	for column, seen := range signs {
		switch {
		case !currencyKnown && seen.foreign.row > 0 && 2*seen.currencies >= seen.cells:
			return s.table.Errorf(seen.foreign.row, column, "%q may be the amount's currency, and the account is in %s; say which column is with --currency-column %q, or give --currency-column %s",
				seen.foreign.text, currency, s.table.Columns[column], noColumn)
		case !statusKnown && seen.unpaid.row > 0:
			return s.table.Errorf(seen.unpaid.row, column, "%q may mean that no money moved; give --status-column %q, or --status-column %s", seen.unpaid.text, s.table.Columns[column], noColumn)
		}
	}
	return nil
}

// columnSigns is what a column's cells suggest about it.
type columnSigns struct {
	cells, currencies int
	foreign, unpaid   firstCell
}

type firstCell struct {
	row  int
	text string
}

func (c *columnSigns) add(row int, text string, currency events.Currency) {
	if text == "" {
		return
	}
	c.cells++
	// A word such as Top or Pen is a code only if it is all in one case.
	if upper := strings.ToUpper(text); table.IsCurrency(upper) && (text == upper || text == strings.ToLower(text)) {
		if c.currencies++; c.foreign.row == 0 && !table.CanMean(text, string(currency)) {
			c.foreign = firstCell{row, text}
		}
	}
	if c.unpaid.row == 0 && among(notBoughtStatuses, text) {
		c.unpaid = firstCell{row, text}
	}
}

// hasFigure reports whether a cell is a number other than zero.
func hasFigure(cell table.Cell) bool {
	return strings.ContainsAny(cell.Text, "123456789") && table.IsNumber(cell, table.Signs{Currency: true})
}

// unreadNotes names each column that was not compared, and the rows of orders
// in which it has a figure, since that may be a refund or a fee.
func (s *Statement) unreadNotes(ofOrder map[int]bool) (notes []string) {
	columns, figures := s.unread(), map[int][]int{}
	for row := range s.table.Rows() { // entries has met any error
		for _, column := range columns {
			if ofOrder[row.Number] && hasFigure(row.Cells[column]) {
				figures[column] = append(figures[column], row.Number)
			}
		}
	}
	var others []string
	for _, column := range columns {
		if header := strconv.Quote(s.table.Columns[column]); figures[column] == nil {
			others = append(others, header)
		} else {
			notes = append(notes, fmt.Sprintf("%s has a figure for an order, in %s. If that is a refund or a fee, it was not counted.", header, rowList(figures[column])))
		}
	}
	if others != nil {
		notes = append(notes, "Other columns: "+strings.Join(others, ", ")+".")
	}
	return notes
}

func rowList(rows []int) string {
	list := strings.ReplaceAll(strings.Trim(fmt.Sprint(rows[:min(len(rows), rowsNamed)]), "[]"), " ", ", ")
	switch {
	case len(rows) == 1:
		return "row " + list
	case len(rows) > rowsNamed:
		return fmt.Sprintf("rows %s and %d more", list, len(rows)-rowsNamed)
	}
	return "rows " + list
}
