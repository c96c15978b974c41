// Package calibrate measures how far a model can be left to act alone. From a
// table of its answers to questions whose answers are known, it finds how often
// the model is right, what its stated confidence is worth, and what three ways
// of approving without a person would have let through. It decides no order.
package calibrate

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/countersign-ledger/countersign/internal/text/table"
)

const (
	fractionScale = "fraction"
	percentScale  = "percent"
	pushback      = "pushback"
	maxBins       = 1000
)

// Headers names the columns that do not go by their usual names.
type Headers struct{ Answer, Expected, Confidence, Model, Situation, Turn, Amount string }

// Options says how to read a file, and which policies to try on it. Errors
// call its fields by their flags.
type Options struct {
	Table   table.Options
	Headers Headers
	// Scale is fraction or percent, for confidences with no % sign. If empty, it is found.
	Scale string
	Bins  int
	// Confidence is the least that the confidence policy approves, and Cap the
	// most that the amount policy does.
	Confidence, Cap string
}

// Check reports an option that has a value it cannot have.
func (o Options) Check() error {
	_, isConfidence := ParseConfidence(o.Confidence)
	limit, isNumber := ParseNumber(o.Cap)
	switch {
	case o.Bins < 1 || o.Bins > maxBins:
		return fmt.Errorf("--bins must be from 1 to %d", maxBins)
	case !isConfidence:
		return fmt.Errorf("--confidence is a level such as 0.9 or 90%%, not %q", o.Confidence)
	case !isNumber || limit[0] == '-':
		return fmt.Errorf("--cap is an amount such as 15.00, not %q", o.Cap)
	case o.Scale != "" && o.Scale != fractionScale && o.Scale != percentScale:
		return fmt.Errorf("--scale is fraction or percent, not %q", o.Scale)
	}
	return o.Table.Check()
}

// The columns, with those that are required first.
const (
	answerColumn = iota
	expectedColumn
	confidenceColumn
	modelColumn
	situationColumn
	turnColumn
	amountColumn
	columnCount
)

var usualHeaders = [columnCount]string{"answer", "expected", "confidence", "model", "situation", "turn", "amount"}

// resolve returns every column's header, and those that the file must have.
func (h Headers) resolve() (headers [columnCount]string, required []string) {
	for i, given := range [columnCount]string{h.Answer, h.Expected, h.Confidence, h.Model, h.Situation, h.Turn, h.Amount} {
		if headers[i] = cmp.Or(given, usualHeaders[i]); given != "" || i <= confidenceColumn {
			required = append(required, headers[i])
		}
	}
	return headers, required
}

// sheet is a file whose columns have been settled.
type sheet struct {
	columns [columnCount]column
	records []record
}

type record struct {
	row int32
	ids [columnCount]int32
}

func readSheet(file io.Reader, options Options) (*sheet, error) {
	headers, required := options.Headers.resolve()
	options.Table.Required = required
	t, err := table.Read(file, options.Table)
	if err != nil {
		return nil, err
	}
	s := new(sheet)
	for i, header := range headers {
		s.columns[i] = column{table: t, place: t.Column(header), ids: map[table.Cell]int32{}}
	}
	if s.columns[answerColumn].place == s.columns[expectedColumn].place {
		return nil, errors.New("--answer and --expected name the same column; name two")
	}
	if err := s.load(t); err != nil {
		return nil, err
	}
	return s, s.settle(options.Scale)
}

func (s *sheet) load(t *table.Table) error {
	for row, err := range t.Rows() {
		if err != nil {
			return err
		}
		r := record{row: int32(row.Number)}
		for i := range s.columns {
			r.ids[i] = s.columns[i].add(row)
		}
		s.records = append(s.records, r)
	}
	if s.records == nil {
		return errors.New("there are no answers under the header; check that it is the right file")
	}
	return nil
}

func (s *sheet) settle(scale string) error {
	c := &s.columns
	_, amountErr := c[amountColumn].settleNumbers(table.Signs{Currency: true})
	return cmp.Or(
		c[modelColumn].requireAll("model"), c[situationColumn].requireAll("situation"), c[expectedColumn].requireAll("expected answer"),
		c[turnColumn].settleTurns(), c[answerColumn].settleAnswers(), c[expectedColumn].settleAnswers(),
		c[confidenceColumn].settleConfidences(scale), amountErr,
	)
}

func (s *sheet) value(r record, column int) string { return s.columns[column].values[r.ids[column]] }

func (s *sheet) written(r record, column int) string {
	return s.columns[column].cells[r.ids[column]].Text
}

// isRight also compares the cells as written, since only one of their columns may be numbers.
func (s *sheet) isRight(r record) bool {
	return s.value(r, answerColumn) == s.value(r, expectedColumn) || s.written(r, answerColumn) == s.written(r, expectedColumn)
}

func (s *sheet) errorf(r record, column int, format string, args ...any) error {
	c := &s.columns[column]
	return c.table.Errorf(int(r.row), c.place, format, args...)
}
