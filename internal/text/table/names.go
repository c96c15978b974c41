package table

import (
	"errors"
	"regexp"
	"strings"
	"unicode"
)

var rounded = regexp.MustCompile(`\A\d([.,]\d+)?[eE]\+\d+\z`)

// ErrNameless marks a row that lacks its name, or a part of it.
var ErrNameless = errors.New("the name is missing; give one, or delete the row if it is a note or a total")

// Name is the cells of some columns, joined by slashes. It is empty if any of them is.
func (r Row) Name(columns ...int) string {
	parts := make([]string, len(columns))
	for i, column := range columns {
		if parts[i] = r.Cells[column].Text; parts[i] == "" {
			return ""
		}
	}
	return strings.Join(parts, "/")
}

// CheckNames refuses columns unless together they name each row, once.
func (t *Table) CheckNames(columns ...int) error {
	seen := map[string]int{}
	for row, err := range t.Rows() {
		if err != nil {
			return err
		}
		for _, column := range columns {
			if err := t.checkName(row, column); err != nil {
				return err
			}
		}
		name := row.Name(columns...)
		if seen[name] != 0 {
			return t.Errorf(row.Number, columns[0], "%s is also in %s %d; keep one of them", quote(name), t.unit, seen[name])
		}
		seen[name] = row.Number
	}
	return nil
}

func (t *Table) checkName(row Row, column int) error {
	switch name := row.Cells[column].Text; {
	case name == "":
		return t.Errorf(row.Number, column, "%w", ErrNameless)
	case strings.ContainsFunc(name, isHidden):
		return t.Errorf(row.Number, column, "the name %s has a line break or an invisible character; type it again", quote(name))
	case strings.Contains(name, "+") && rounded.MatchString(name):
		return t.Errorf(row.Number, column, "%s is a long name that a spreadsheet has rounded; format the column as text, and enter it again", name)
	}
	return nil
}

// isHidden leaves out the joiners, with which some scripts spell.
func isHidden(r rune) bool {
	return unicode.IsControl(r) || r == '\u200b' || r == '\ufeff' || unicode.Is(unicode.Bidi_Control, r)
}
