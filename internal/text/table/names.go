package table

import (
	"regexp"
	"strings"
	"unicode"
)

var rounded = regexp.MustCompile(`\A\d([.,]\d+)?[eE]\+\d+\z`)

// CheckNames refuses a column unless it names each row, once.
func (t *Table) CheckNames(column int) error {
	seen := map[string]int{}
	for row, err := range t.Rows() {
		if err != nil {
			return err
		}
		switch name := row.Cells[column].Text; {
		case name == "":
			return t.Errorf(row.Number, column, "the name is missing; give one, or delete the row if it is a note or a total")
		case seen[name] != 0:
			return t.Errorf(row.Number, column, "%s is also in %s %d; keep one of them", quote(name), t.unit, seen[name])
		case strings.ContainsFunc(name, isHidden):
			return t.Errorf(row.Number, column, "the name %s has a line break or an invisible character; type it again", quote(name))
		case strings.Contains(name, "+") && rounded.MatchString(name):
			return t.Errorf(row.Number, column, "%s is a long name that a spreadsheet has rounded; format the column as text, and enter it again", name)
		default:
			seen[name] = row.Number
		}
	}
	return nil
}

// isHidden leaves out the joiners, with which some scripts spell.
func isHidden(r rune) bool {
	return unicode.IsControl(r) || r == '\u200b' || r == '\ufeff' || unicode.Is(unicode.Bidi_Control, r)
}
