package table

import (
	"fmt"
	"strings"
)

// splitter cuts delimited text into rows. encoding/csv will not do: it does
// not count empty rows, and takes ="007" only if it also lets an unclosed
// quote swallow the rest of the file.
type splitter struct {
	rest      string
	delimiter byte
	row       int // the number of the row last cut
	cells     []Cell
}

func (s *splitter) more() bool { return s.rest != "" }

func (s *splitter) next() error {
	s.row++
	s.cells = s.cells[:0]
	for {
		text, closed := s.field()
		if !closed {
			return fmt.Errorf("row %d, column %s: a quoted cell does not end at its closing quote; close it, and double any quote inside it", s.row, letters(len(s.cells)))
		}
		s.cells = append(s.cells, newCell(text))
		if s.rest == "" || s.rest[0] != s.delimiter {
			s.rest = strings.TrimPrefix(strings.TrimPrefix(s.rest, "\r"), "\n")
			return nil
		}
		s.rest = s.rest[1:]
	}
}

func (s *splitter) field() (text string, closed bool) {
	start := s.rest
	text = s.toDelimiter()
	opening := strings.TrimLeft(text, " ")
	switch {
	case strings.HasPrefix(opening, `"`):
		s.rest = start[len(text)-len(opening)+1:]
		return s.quoted()
	case strings.HasPrefix(opening, `="`):
		s.rest = start[len(text)-len(opening)+2:]
		text, closed = s.quoted()
		return `="` + text + `"`, closed
	}
	return text, true
}

func (s *splitter) toDelimiter() string {
	rest, end := s.rest, 0
	for end < len(rest) && rest[end] != s.delimiter && rest[end] != '\n' && rest[end] != '\r' {
		end++
	}
	s.rest = rest[end:]
	return rest[:end]
}

// quoted reads on from an opening quote.
func (s *splitter) quoted() (text string, closed bool) {
	for end := 0; ; end += 2 {
		gap := strings.IndexByte(s.rest[end:], '"')
		if gap < 0 {
			return "", false
		}
		if end += gap; !strings.HasPrefix(s.rest[end:], `""`) {
			text, s.rest = s.rest[:end], s.rest[end+1:]
			return unescape.Replace(text), strings.TrimSpace(s.toDelimiter()) == ""
		}
	}
}

var unescape = strings.NewReplacer(`""`, `"`, "\r\n", "\n", "\r", "\n")

func newCell(text string) Cell {
	text = strings.TrimSpace(text)
	if len(text) >= 3 && text[0] == '=' && text[1] == '"' && text[len(text)-1] == '"' {
		return Cell{strings.TrimSpace(text[2 : len(text)-1]), String}
	}
	return Cell{Text: text}
}

func filled(cells []Cell) (count int) {
	for _, cell := range cells {
		if cell.Text != "" {
			count++
		}
	}
	return count
}
