package table

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const maxTitleRows = 100 // far more than any letterhead

var (
	delimiters = map[string]string{
		"comma": ",", ",": ",", "semicolon": ";", ";": ";", "tab": "\t", "\t": "\t", `\t`: "\t", "pipe": "|", "|": "|",
	}
	// A spreadsheet obeys this line and does not show it, so it is no row.
	sepLine = regexp.MustCompile(`\A"?(?i:sep)=([,;\t|])"?[,;\t ]*(\r\n|\r|\n)`)
)

func (t *Table) openDelimited(text string, options Options) error {
	candidates := ",;\t|"
	if match := sepLine.FindStringSubmatch(text); match != nil {
		text, candidates = text[len(match[0]):], match[1]
	}
	if options.Delimiter != "" {
		candidates = delimiters[options.Delimiter]
	}
	header, err := findHeader(text, candidates, options.Required)
	if err != nil {
		return err
	}
	t.unit = "row"
	t.rows = func(yield func(Row) bool) error { return t.readBody(header, yield) }
	return t.takeColumns(header)
}

// findHeader returns a splitter that has just cut the header.
func findHeader(text, candidates string, required []string) (best splitter, err error) {
	tied := false
	for _, delimiter := range []byte(candidates) {
		header := headerBy(splitter{rest: text, delimiter: delimiter}, required)
		switch width := filled(header.cells); {
		case width > filled(best.cells):
			best, tied = header, false
		case width == filled(best.cells) && width > 1:
			tied = true
		}
	}
	switch {
	case tied:
		return best, fmt.Errorf("row %d: the header can be split in more than one way; say which with --delimiter", best.row)
	case best.cells == nil:
		return best, noHeader(text, candidates, required)
	}
	return best, nil
}

// headerBy takes a row of one cell only if no wider one will do, since that is
// what a title looks like.
func headerBy(s splitter, required []string) (header splitter) {
	for s.more() && s.row < maxTitleRows {
		if start := s.rest; s.next() != nil {
			_, s.rest, _ = strings.Cut(start, "\n") // a title may have a stray quote
			continue
		}
		width := filled(s.cells)
		if width == 0 || lacks(s.cells, required) != "" || width == 1 && header.cells != nil {
			continue
		}
		header = s
		if header.cells = slices.Clone(s.cells); width > 1 {
			break
		}
	}
	return header
}

// lacks returns the first required header that no cell has.
func lacks(cells []Cell, required []string) string {
	for _, header := range required {
		if !slices.ContainsFunc(cells, func(cell Cell) bool { return fold(cell.Text) == fold(header) }) {
			return header
		}
	}
	return ""
}

func noHeader(text, candidates string, required []string) error {
	if len(required) == 0 {
		return errors.New("the file has no rows; check that it is the right one")
	}
	likely, err := findHeader(text, candidates, nil)
	if err != nil {
		return err
	}
	var headers []string
	for _, cell := range likely.cells[:min(len(likely.cells), 30)] {
		headers = append(headers, quote(cell.Text))
	}
	return fmt.Errorf("no header has the column %q; row %d begins %s. Check the column's name, or give --delimiter",
		lacks(likely.cells, required), likely.row, strings.Join(headers, ", "))
}

func (t *Table) takeColumns(header splitter) error {
	seen := map[string]int{}
	for place, cell := range header.cells {
		if cell.Text == "" {
			continue
		}
		t.Columns, t.places = append(t.Columns, cell.Text), append(t.places, place)
		if first, repeated := seen[fold(cell.Text)]; repeated {
			return t.Errorf(header.row, len(t.Columns)-1, "column %s has the same header; rename or delete one", letters(first))
		}
		seen[fold(cell.Text)] = place
	}
	return nil
}
