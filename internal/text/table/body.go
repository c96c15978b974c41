package table

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var totalsLabel = regexp.MustCompile(`(?i)\A((grand |sub-?)?totals?|total g[ée]n[ée]ral|totale|totaal|sum|summe|gesamt(summe)?)( ?:| \(.*\))?\z`)

func (t *Table) readBody(header splitter, yield func(Row) bool) error {
	s := splitter{rest: header.rest, delimiter: header.delimiter, row: header.row}
	cells, usual := make([]Cell, len(t.Columns)), 0
	for s.more() {
		if err := s.next(); err != nil {
			return err
		}
		if filled(s.cells) == 0 {
			continue
		}
		usual = cmp.Or(usual, len(s.cells))
		if err := t.checkShape(&s, header.cells, usual); err != nil {
			return err
		}
		for column, place := range t.places {
			cells[column] = s.cells[place]
		}
		row := Row{s.row, cells}
		if err := t.checkIsData(row); err != nil || !yield(row) {
			return err
		}
	}
	return nil
}

// checkShape lets rows run past the header with empty cells only if all do,
// since otherwise a stray delimiter has moved a row's values along.
func (t *Table) checkShape(s *splitter, header []Cell, usual int) error {
	const advice = "put quotes around a cell that holds the delimiter, or give --delimiter"
	count := len(s.cells)
	if count <= t.places[len(t.places)-1] {
		missing, _ := slices.BinarySearch(t.places, count)
		return t.Errorf(s.row, missing, "the row ends before this column; complete it, or delete it if it is a note or a total")
	}
	for place, cell := range s.cells {
		if cell.Text != "" && (place >= len(header) || header[place].Text == "") {
			return fmt.Errorf("row %d, column %s: %s is under no header; add one, %s", s.row, letters(place), quote(cell.Text), advice)
		}
	}
	if count != usual && max(count, usual) > len(header) {
		return fmt.Errorf("row %d, column %s: the row has %d cells, and those above have %d; %s", s.row, letters(max(count, usual)-1), count, usual, advice)
	}
	return nil
}

func (t *Table) checkIsData(row Row) error {
	first := slices.IndexFunc(row.Cells, func(cell Cell) bool { return cell.Text != "" })
	switch {
	case t.repeatsHeader(row.Cells):
		return t.Errorf(row.Number, 0, "the header is repeated here; delete this row")
	case isTotals(row.Cells[first], row.Cells[first+1:]):
		return t.Errorf(row.Number, first, `this looks like a row of totals; delete it, or write the cell as ="%s" if it is data`, row.Cells[first].Text)
	}
	return nil
}

func (t *Table) repeatsHeader(cells []Cell) bool {
	return slices.EqualFunc(cells, t.Columns, func(cell Cell, header string) bool {
		return strings.EqualFold(strings.TrimPrefix(cell.Text, "\ufeff"), header)
	})
}

// isTotals knows a label such as Total, followed by figures alone.
func isTotals(label Cell, rest []Cell) bool {
	if label.Kind != Untyped || !strings.ContainsRune("gGsStT", rune(label.Text[0])) || !totalsLabel.MatchString(label.Text) {
		return false
	}
	return !slices.ContainsFunc(rest, func(cell Cell) bool { return cell.Text != "" && !strings.ContainsAny(cell.Text, digits) })
}
