package table

import (
	"cmp"
	"errors"
	"fmt"
)

// ErrNotNumber marks a cell that is no number under either decimal mark.
var ErrNotNumber = errors.New("is not a number")

// Signs says what may stand beside a column's numbers.
type Signs struct {
	Percent  bool // 12.5% is read as 0.125
	Currency bool // a sign or an ISO code, the same all down the column
}

// Numbers reads the cells of the column that it was made from.
type Numbers struct {
	// Unit is % or the currency as written, if the column has either.
	Unit string
	mark byte
}

// Read returns a cell's exact value, as in -1234.5, or "" for an empty cell.
func (n Numbers) Read(cell Cell) string {
	f, isFigure := parseFigure(cell.Text)
	if !isFigure {
		return ""
	}
	if cell.Kind == Literal {
		n.mark = '.'
	}
	number, _ := f.decimal(n.mark)
	return number
}

// Numbers checks that all of a column is numbers, and settles its decimal
// mark. A cell that is no number gives [ErrNotNumber], whatever else is amiss.
func (t *Table) Numbers(column int, signs Signs) (Numbers, error) {
	var seen evidence
	for row, err := range t.Rows() {
		if err != nil {
			return Numbers{}, err
		}
		if cell := row.Cells[column]; cell.Text != "" && !seen.add(row.Number, cell, signs) {
			return Numbers{}, t.Errorf(row.Number, column, "%s %w", quote(cell.Text), ErrNotNumber)
		}
	}
	mark, err := t.settle(column, seen)
	return Numbers{seen.unit, mark}, cmp.Or(err, t.checkUnits(column, seen))
}

// IsNumber reports whether a cell is a number under either decimal mark.
func IsNumber(cell Cell, signs Signs) bool { return new(evidence).add(0, cell, signs) }

// witness is the first cell to show something about its column.
type witness struct {
	row  int
	text string
}

func (w *witness) note(row int, cell Cell) {
	if w.row == 0 {
		*w = witness{row, cell.Text}
	}
}

type evidence struct {
	point, comma, either      witness
	withUnit, otherUnit, bare witness
	unit                      string
}

func (e *evidence) add(row int, cell Cell, signs Signs) (isNumber bool) {
	f, ok := parseFigure(cell.Text)
	if !ok || f.unit == "%" && !signs.Percent || f.unit != "%" && f.unit != "" && !signs.Currency {
		return false
	}
	e.addUnit(row, cell, f.unit)
	_, afterPoint, byPoint := f.split('.')
	if cell.Kind == Literal {
		return byPoint
	}
	_, afterComma, byComma := f.split(',')
	switch {
	case byPoint && !byComma:
		e.point.note(row, cell)
	case byComma && !byPoint:
		e.comma.note(row, cell)
	case afterPoint != afterComma:
		e.either.note(row, cell)
	}
	return byPoint || byComma
}

func (e *evidence) addUnit(row int, cell Cell, unit string) {
	switch e.unit = cmp.Or(e.unit, unit); unit {
	case "":
		e.bare.note(row, cell)
	case e.unit:
		e.withUnit.note(row, cell)
	default:
		e.otherUnit.note(row, cell)
	}
}

func (t *Table) settle(column int, e evidence) (mark byte, err error) {
	switch {
	case t.decimal == '.' && e.comma.row != 0:
		return 0, t.Errorf(e.comma.row, column, "%s has a decimal comma, against --decimal point; correct one of them", quote(e.comma.text))
	case t.decimal == ',' && e.point.row != 0:
		return 0, t.Errorf(e.point.row, column, "%s has a decimal point, against --decimal comma; correct one of them", quote(e.point.text))
	case e.point.row != 0 && e.comma.row != 0:
		return 0, t.conflict(column, e.comma, e.point, "decimal mark")
	case e.comma.row != 0:
		return ',', nil
	case t.decimal == 0 && e.point.row == 0 && e.either.row != 0:
		f, _ := parseFigure(e.either.text)
		byPoint, _ := f.decimal('.')
		byComma, _ := f.decimal(',')
		return 0, t.Errorf(e.either.row, column, "%s could be read in two ways; give --decimal point for %s, or --decimal comma for %s", quote(e.either.text), byPoint, byComma)
	}
	return cmp.Or(t.decimal, '.'), nil
}

func (t *Table) checkUnits(column int, e evidence) error {
	switch {
	case e.otherUnit.row != 0:
		return t.conflict(column, e.otherUnit, e.withUnit, "unit")
	case e.unit == "%" && e.bare.row != 0:
		return t.conflict(column, e.bare, e.withUnit, "unit")
	}
	return nil
}

func (t *Table) conflict(column int, one, other witness, what string) error {
	if one.row < other.row {
		one, other = other, one
	}
	earlier := fmt.Sprintf("%s in %s %d", quote(other.text), t.unit, other.row)
	return t.Errorf(one.row, column, "%s has another %s than %s; write the whole column one way", quote(one.text), what, earlier)
}
