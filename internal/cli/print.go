package cli

import (
	"fmt"
	"io"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/internal/text/safetext"
)

// print writes value as one line of JSON, or else the text for people.
func (s *session) print(value any, forPeople text) error {
	output := string(forPeople)
	if s.asJSON {
		document, err := json.Marshal(value, json.Deterministic(true))
		if err != nil {
			return err
		}
		output = safetext.JSON(string(document)) + "\n"
	}
	_, err := io.WriteString(s.stdout, output)
	return err
}

// text is whole lines that are safe to show. Make it with line, aligned or fields.
type text string

// line formats one line, in which nothing that is quoted can hide or begin another.
func line(format string, args ...any) text {
	return text(safetext.Text(fmt.Sprintf(format, args...)) + "\n")
}

// aligned sets rows of cells in columns.
func aligned(rows [][]string) text { return newGrid(rows).text() }

// fields is a table of labels and values, which leaves out the empty ones.
type fields [][]string

func (f *fields) add(label, value string) {
	if value != "" {
		*f = append(*f, []string{label, value})
	}
}

// moment gives a time in the reader's zone, and nothing for the zero time.
func moment(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format("2006-01-02 15:04:05 MST")
}

func money(amount, currency string) string {
	if amount == "" {
		return ""
	}
	return amount + " " + currency
}

func nextPage(cursor string) text {
	if cursor == "" {
		return ""
	}
	return "\n" + line("There are more. Add --cursor %s", cursor)
}
