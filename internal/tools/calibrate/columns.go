package calibrate

import (
	"errors"
	"slices"
	"strings"

	"github.com/countersign-ledger/countersign/internal/text/spreadsheet"
	"github.com/countersign-ledger/countersign/internal/text/table"
)

// highestMark is the most that a confidence may be if it is a mark out of five or ten.
const highestMark = "10"

// column holds each distinct cell of a table's column once, so that it is
// parsed once. A column that the file lacks has one cell, which is empty.
type column struct {
	table  *table.Table
	place  int // -1 if the file lacks it
	ids    map[table.Cell]int32
	cells  []table.Cell
	rows   []int    // where each cell is first seen
	values []string // what each cell means, once the column is settled
}

func (c *column) present() bool { return c.place >= 0 }

func (c *column) add(row table.Row) int32 {
	var cell table.Cell
	if c.present() {
		cell = row.Cells[c.place]
		cell.Text = spreadsheet.Unmarked(cell.Text)
	}
	id, seen := c.ids[cell]
	if !seen {
		id = int32(len(c.cells))
		c.ids[cell], c.cells, c.rows = id, append(c.cells, cell), append(c.rows, row.Number)
		c.values = append(c.values, strings.ReplaceAll(cell.Text, "\u00a0", " ")) // names that look alike are one
	}
	return id
}

func (c *column) errorf(id int, format string, args ...any) error {
	return c.table.Errorf(c.rows[id], c.place, format, args...)
}

func (c *column) requireAll(what string) error {
	if id := slices.Index(c.values, ""); id >= 0 && c.present() {
		return c.errorf(id, "the %s is missing; give it in every row, or delete the row if it is a note", what)
	}
	return nil
}

func (c *column) settleTurns() error {
	for id, turn := range c.values {
		if c.values[id] = strings.ToLower(turn); !slices.Contains([]string{"", "first", pushback}, c.values[id]) {
			return c.errorf(id, "%.60q is no turn; write first or pushback", turn)
		}
	}
	return nil
}

// settleNumbers spares the pass over the file where no cell has a mark to settle.
func (c *column) settleNumbers(signs table.Signs) (unit string, err error) {
	read := func(cell table.Cell) string { return byPoint(cell.Text) }
	if slices.ContainsFunc(c.cells, mayHaveMark) {
		numbers, err := c.table.Numbers(c.place, signs)
		if err != nil {
			return "", err
		}
		read, unit = numbers.Read, numbers.Unit
	}
	for id, cell := range c.cells {
		c.values[id] = read(cell)
	}
	return unit, nil
}

func mayHaveMark(cell table.Cell) bool {
	if cell.Kind == table.Literal {
		return !table.IsNumber(cell, table.Signs{})
	}
	return strings.Trim(cell.Text, "0123456789") != ""
}

// settleAnswers makes 6 and 6.0 one answer. Among words, only a number with a
// decimal point is read as one, and a quoted code such as "007" never is.
func (c *column) settleAnswers() error {
	if !slices.ContainsFunc(c.cells, isWords) {
		_, err := c.settleNumbers(table.Signs{})
		return err
	}
	for id, cell := range c.cells {
		if number, ok := ParseNumber(cell.Text); ok && !isWords(cell) {
			c.values[id] = number
		}
	}
	return nil
}

func isWords(cell table.Cell) bool {
	code := cell.Kind == table.String && len(cell.Text) > 1 && cell.Text[0] == '0' && strings.Trim(cell.Text, "0123456789") == ""
	return code || cell.Text != "" && !table.IsNumber(cell, table.Signs{})
}

func (c *column) settleConfidences(scale string) error {
	unit, err := c.settleNumbers(table.Signs{Percent: true})
	if errors.Is(err, table.ErrNotNumber) {
		return errors.New(err.Error() + "; write a confidence as 0.9, 90 or 90%")
	}
	if err == nil && unit == "" && scale == "" {
		scale, err = c.findScale()
	}
	if err != nil {
		return err
	}
	for id, value := range c.values {
		if value != "" && unit == "" && scale == percentScale {
			c.values[id] = hundredth(value)
		}
		if value != "" && !isFraction(c.values[id]) {
			return c.errorf(id, "%.60q is no confidence; it must be from 0 to 1, or from 0 to 100%%", c.cells[id].Text)
		}
	}
	return nil
}

// findScale takes a column for percentages if any is over 1, unless others
// look like fractions or all look like marks.
func (c *column) findScale() (string, error) {
	over := func(limit string) int {
		return slices.IndexFunc(c.values, func(value string) bool { return value != "" && compare(value, limit) > 0 })
	}
	large := over("1")
	small := slices.IndexFunc(c.values, func(value string) bool { return strings.HasPrefix(value, "0.") })
	switch {
	case large < 0:
		return fractionScale, nil
	case small >= 0:
		earlier, later := min(small, large), max(small, large)
		return "", c.errorf(later, "%.60q and %.60q above it cannot both be fractions; write the whole column one way, or give --scale percent if all are percentages",
			c.cells[later].Text, c.cells[earlier].Text)
	case over(highestMark) < 0:
		return "", c.errorf(large, "%.60q could be a percentage or a mark out of ten; write the column from 0 to 1, or give --scale percent", c.cells[large].Text)
	}
	return percentScale, nil
}
