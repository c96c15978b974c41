package cli

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/text/table"
)

const maxRecordName = 256 // the server's bound, checked here so that no import stops half way

var (
	// codeLike is digits that would lose something as a number: 007, or +15551234567.
	codeLike = regexp.MustCompile(`\A([0０][\d０-９]|\+\d{8})`)
	// roundedCode is how a spreadsheet saves a barcode that it took for a number.
	roundedCode = regexp.MustCompile(`\A\d[.,]\d+E\+[1-9]\d\z`)
	priceSigns  = table.Signs{Percent: true, Currency: true}
	booleans    = map[string]events.JSON{"true": "true", "false": "false"}
)

// recordFields is a record's members, each in canonical form.
type recordFields map[string]events.JSON

// recordFile is a table whose columns have been given types.
type recordFile struct {
	*table.Table
	name    int
	columns []importColumn
}

type importColumn struct {
	Header string `json:"header"`
	Field  string `json:"field,omitempty"`
	Type   string `json:"type"`
	Note   string `json:"note,omitempty"`

	numbers table.Numbers
	// seen is empty for the name, and for a column that --text names.
	seen columnSurvey
}

const (
	typeName    = "name"
	typeText    = "text"
	typeNumber  = "number"
	typeBoolean = "boolean"
	typeJSON    = "json" // values of several types, or nested ones, kept as they are
)

func readRecordFile(source io.Reader, options importOptions) (f recordFile, err error) {
	if options.name != "" {
		options.Required = append([]string{options.name}, options.text...)
	}
	if f.Table, err = table.Read(source, options.Options); err != nil {
		return f, err
	}
	if options.name == "" && !f.Keyed {
		return f, usagef("--name is missing: say which of the columns %s names each record", strings.Join(f.Columns, ", "))
	}
	f.name = f.Column(options.name)
	if err := f.CheckNames(f.name); err != nil {
		return f, err
	}
	return f, f.typeColumns(options.text)
}

func (f *recordFile) typeColumns(asText []string) (err error) {
	for i, header := range f.Columns {
		f.columns = append(f.columns, importColumn{Header: header, Field: table.FieldName(header)})
		if twin := slices.IndexFunc(f.columns, func(c importColumn) bool { return c.Field == f.columns[i].Field }); twin < i {
			return fmt.Errorf("the columns %q and %q would be the same field; rename one", f.Columns[twin], header)
		}
	}
	if err := f.checkAsText(asText); err != nil {
		return err
	}
	for _, header := range asText {
		f.columns[f.Column(header)].Type = typeText
	}
	f.columns[f.name] = importColumn{Header: f.Columns[f.name], Type: typeName}
	for i := range f.columns {
		if f.columns[i].Type == "" && err == nil {
			err = f.typeColumn(i)
		}
	}
	return err
}

func (f *recordFile) checkAsText(headers []string) error {
	for _, header := range headers {
		if f.Column(header) < 0 {
			return fmt.Errorf("there is no column %q to keep as text; check --text", header)
		}
	}
	return nil
}

func (f *recordFile) typeColumn(i int) (err error) {
	column := &f.columns[i]
	column.seen, err = f.survey(i)
	switch seen := column.seen; {
	case err != nil:
		return err
	case seen.cells > 0 && seen.booleans == seen.cells:
		column.Type = typeBoolean
	case seen.literals > 0 && seen.literalNumbers < seen.cells:
		column.Type = typeJSON
		if 2*seen.literalNumbers >= seen.cells {
			return f.strayCell(i, "the column is mostly numbers")
		}
	case seen.cells == 0 || seen.strings > 0:
		column.Type = typeText
	case seen.code != "" && seen.literals == 0:
		column.Type, column.Note = typeText, "to keep "+seen.code+" whole"
	case 2*seen.numbers < seen.cells:
		column.Type = typeText
	case seen.numbers < seen.cells:
		return f.strayCell(i, "the column is mostly numbers")
	default:
		column.Type = typeNumber
		column.numbers, err = f.Numbers(i, priceSigns)
		column.Note = unitNote(column.numbers.Unit)
	}
	return err
}

// strayCell refuses a column's first cell that is no number, if it has one.
func (f *recordFile) strayCell(i int, why string) error {
	if _, err := f.Numbers(i, priceSigns); errors.Is(err, table.ErrNotNumber) {
		return fmt.Errorf("%w, but %s; correct it, or keep the column as text with --text %q", err, why, f.Columns[i])
	}
	return nil
}

// keepNumbers refuses, unless --text asks for it, to put anything else in a
// field that the stored records hold as a number.
func (f *recordFile) keepNumbers(stored map[string]client.Record) error {
	const why = "the stored field is a number"
	lead := numberLead(stored)
	for i, column := range f.columns {
		if column.Type == typeNumber || column.seen.cells == 0 || lead[column.Field] <= 0 {
			continue
		}
		if err := f.strayCell(i, why); err != nil {
			return err
		}
		if row := column.seen.textRow; row != 0 {
			return f.Errorf(row, i, "this is written as text, but %s; correct it, or keep the column as text with --text %q", why, column.Header)
		}
	}
	return nil
}

// numberLead says, for each field, in how many more records it is a number than it is not.
func numberLead(stored map[string]client.Record) map[string]int {
	lead := map[string]int{}
	for _, record := range stored {
		var fields map[string]jsontext.Value
		_ = json.Unmarshal([]byte(record.Value), &fields) // the server stores only objects
		for field, value := range fields {
			if value.Kind() == '0' {
				lead[field]++
			} else {
				lead[field]--
			}
		}
	}
	return lead
}

func unitNote(unit string) string {
	switch unit {
	case "":
		return ""
	case "%":
		return "as fractions: 20% is 0.2"
	}
	return "without the " + unit
}

// columnSurvey counts the cells of a column that are not empty.
type columnSurvey struct {
	cells, booleans, strings, literals, literalNumbers, numbers int
	code                                                        string
	// textRow is the first row with a string or a code.
	textRow int
}

func (f *recordFile) survey(column int) (seen columnSurvey, err error) {
	for row, err := range f.Rows() {
		if err != nil {
			return seen, err
		}
		if cell := row.Cells[column]; cell.Text != "" {
			seen.add(cell)
		}
		if seen.textRow == 0 && (seen.strings > 0 || seen.code != "") {
			seen.textRow = row.Number
		}
	}
	return seen, nil
}

func (s *columnSurvey) add(cell table.Cell) {
	s.cells++
	isFigure := strings.ContainsAny(cell.Text[:1], "-0123456789")
	switch {
	case cell.Kind == table.String:
		s.strings++
	case booleans[strings.ToLower(cell.Text)] != "":
		s.booleans++
	case table.IsNumber(cell, priceSigns):
		s.numbers++
	}
	if cell.Kind == table.Literal {
		if s.literals++; isFigure {
			s.literalNumbers++
		}
	}
	if s.code == "" && codeLike.MatchString(cell.Text) {
		s.code = cell.Text
	}
}

// record leaves out the name, and the cells that are empty.
func (f *recordFile) record(row table.Row) (name string, values recordFields, err error) {
	name, values = row.Cells[f.name].Text, recordFields{}
	if name == "." || name == ".." || utf8.RuneCountInString(name) > maxRecordName {
		return "", nil, f.Errorf(row.Number, f.name, "a name has at most %d characters, and is not . or ..; change it", maxRecordName)
	}
	for i, column := range f.columns {
		if i == f.name || row.Cells[i].Text == "" {
			continue
		}
		if values[column.Field], err = column.value(row.Cells[i]); err != nil {
			return "", nil, f.Errorf(row.Number, i, "%w, with --text %q", err, column.Header)
		}
	}
	return name, values, nil
}

func (c importColumn) value(cell table.Cell) (events.JSON, error) {
	switch {
	case c.Type == typeBoolean:
		return booleans[strings.ToLower(cell.Text)], nil
	case c.Type == typeNumber && cell.Kind == table.Untyped && roundedCode.MatchString(cell.Text):
		return "", fmt.Errorf("a spreadsheet has rounded this to %s; enter it again in full, or keep it as it is", cell.Text)
	case c.Type == typeNumber:
		return events.Canonical([]byte(c.numbers.Read(cell)))
	case c.Type == typeJSON && cell.Kind == table.Literal:
		return events.Canonical([]byte(cell.Text))
	}
	quoted, err := jsontext.AppendQuote(nil, cell.Text)
	return events.JSON(quoted), err
}
