package importer

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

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
	names    []int
	nameless int // rows that were passed over
	columns  []Column
}

type Column struct {
	Header string `json:"header"`
	Field  string `json:"field,omitempty"`
	Type   string `json:"type"`
	Note   string `json:"note,omitempty"`

	numbers table.Numbers
}

const (
	typeName    = "name"
	typeText    = "text"
	typeNumber  = "number"
	typeBoolean = "boolean"
	typeJSON    = "json" // values of several types, or nested ones, kept as they are
)

func readRecordFile(source io.Reader, options RecordOptions) (f recordFile, err error) {
	names := slices.DeleteFunc(options.Names, func(name string) bool { return name == "" })
	if len(names) > 0 {
		options.Required = slices.Concat(names, options.Text, options.Number)
	}
	if f.Table, err = table.Read(source, options.Options); err != nil {
		return f, err
	}
	for _, name := range names {
		f.names = append(f.names, f.Column(name))
	}
	if f.names == nil && !f.Keyed {
		return f, fmt.Errorf("%w: say which of the columns %s names each record", ErrNoName, strings.Join(f.Columns, ", "))
	} else if f.names == nil {
		f.names = []int{0}
	}
	if options.SkipNameless {
		f.skipNameless()
	}
	if err = f.CheckNames(f.names...); errors.Is(err, table.ErrNameless) {
		err = fmt.Errorf("%w, or pass over such rows with --skip-nameless", err)
	}
	return f, err
}

func (f *recordFile) skipNameless() {
	names := f.names
	for row, err := range f.Rows() { // checking the names reports any error
		if err == nil && row.Name(names...) == "" {
			f.nameless++
		}
	}
	f.Table = f.Where(func(row table.Row) bool { return row.Name(names...) != "" })
}

// record leaves out the name, and the cells that are empty.
func (f *recordFile) record(row table.Row) (name string, values recordFields, err error) {
	name, values = row.Name(f.names...), recordFields{}
	if name == "." || name == ".." || utf8.RuneCountInString(name) > maxRecordName {
		return "", nil, f.Errorf(row.Number, f.names[0], "a name has at most %d characters, and is not . or ..; change it", maxRecordName)
	}
	for i, column := range f.columns {
		if column.Type == typeName || row.Cells[i].Text == "" {
			continue
		}
		if values[column.Field], err = column.value(row.Cells[i]); err != nil {
			return "", nil, f.Errorf(row.Number, i, "%w, with --text %q", err, column.Header)
		}
	}
	return name, values, nil
}

func (c Column) value(cell table.Cell) (events.JSON, error) {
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
