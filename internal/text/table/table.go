// Package table reads tables as people and spreadsheets save them: CSV, TSV,
// JSON and JSON Lines, in Unicode or a named encoding. It guesses no value.
// What could mean two things is refused with its row and column as a
// spreadsheet shows them, and with the option that settles it.
//
// A table holds the file's text once, and cuts rows from it as they are asked
// for. That makes a pass cheap, which matters because a column's numbers can be
// read only after the whole column has been seen: see [Table.Numbers].
package table

import (
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode"
)

// Options says what a table must hold, and settles what its file leaves open.
// Errors call the last three --encoding, --delimiter and --decimal, so a
// command that reads a table offers those flags.
type Options struct {
	// Required names the columns that must be there. The header is the first
	// row that has them all, and the rows above it are titles.
	Required []string
	// Encoding is a name such as utf-8, utf-16le or windows-1250.
	Encoding string
	// Delimiter is comma, semicolon, tab or pipe, or that character.
	Delimiter string
	// Decimal is point or comma, or that character.
	Decimal string
}

// Check reports an option that has a value it cannot have.
func (o Options) Check() error {
	if _, known := delimiters[o.Delimiter]; !known && o.Delimiter != "" {
		return fmt.Errorf("--delimiter is comma, semicolon, tab or pipe, not %q", o.Delimiter)
	}
	if _, known := decimals[o.Decimal]; !known && o.Decimal != "" {
		return fmt.Errorf("--decimal is point or comma, not %q", o.Decimal)
	}
	_, err := namedEncoding(o.Encoding)
	return err
}

// Kind is what a file says about a cell's type.
type Kind uint8

// The kinds of cell.
const (
	Untyped Kind = iota // an ordinary cell of a CSV file
	String              // written as ="007", or as a JSON string
	Literal             // any other JSON value; Text is its source
)

// Cell is one value, without the spaces around it. An empty cell, a missing
// JSON member and null all have no Text.
type Cell struct {
	Text string
	Kind Kind
}

// Row has a cell for each column. Its Number counts from 1: rows as a
// spreadsheet does, lines in JSON Lines, and objects in JSON.
type Row struct {
	Number int
	Cells  []Cell
}

// Table is a file whose header has been found.
type Table struct {
	// Columns are the headers as written, less those of empty columns.
	Columns []string
	// Keyed is set for a JSON object from name to object. The names are the
	// first column, which takes the first required header, or else has none.
	Keyed bool

	unit    string // what a Row's Number counts
	places  []int  // each column's place in a spreadsheet; nil for JSON
	decimal byte
	rows    func(yield func(Row) bool) error
}

// Read reads a file, and finds its format and its header.
func Read(file io.Reader, options Options) (*Table, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	text, err := readText(file, options.Encoding)
	if err != nil {
		return nil, err
	}
	t := &Table{decimal: decimals[options.Decimal]}
	if isJSON(text) && options.Delimiter == "" {
		err = t.openJSON(text, options.Required)
	} else {
		err = t.openDelimited(text, options)
	}
	if err != nil {
		return nil, err
	}
	return t, nil
}

// Rows yields the rows that are not empty, and ends at the first error. It can
// be ranged over again. The next row reuses Cells, but not the strings in it.
func (t *Table) Rows() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		if err := t.rows(func(row Row) bool { return yield(row, nil) }); err != nil {
			yield(Row{}, err)
		}
	}
}

// Where returns the table without the rows that fail a test.
func (t *Table) Where(keep func(Row) bool) *Table {
	part := *t
	part.rows = func(yield func(Row) bool) error {
		return t.rows(func(row Row) bool { return !keep(row) || yield(row) })
	}
	return &part
}

// Column finds a header whatever its case, spacing or dashes, or returns -1.
func (t *Table) Column(header string) int {
	want := fold(header)
	return slices.IndexFunc(t.Columns, func(column string) bool { return fold(column) == want })
}

func fold(header string) string {
	return strings.Map(func(r rune) rune {
		if isSeparator(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, header)
}

func isSeparator(r rune) bool {
	return r == '_' || unicode.IsSpace(r) || unicode.In(r, unicode.Dash, unicode.Cf)
}

// FieldName spells a header for use in expressions: "Price (EUR)" and
// "PRICE-EUR" are price_eur. A name such as priceCents stays as it is.
func FieldName(header string) string {
	words := strings.FieldsFunc(header, func(r rune) bool { return isSeparator(r) && r != '_' || r == '(' || r == ')' })
	if len(words) == 1 && unicode.IsLower([]rune(words[0])[0]) {
		return words[0]
	}
	return strings.ToLower(strings.Join(words, "_"))
}

// Errorf makes an error that says where in the file it is. A column of -1
// stands for the whole row.
func (t *Table) Errorf(row, column int, format string, args ...any) error {
	where := fmt.Sprintf("%s %d", t.unit, row)
	switch {
	case column >= 0 && t.places != nil:
		where += fmt.Sprintf(", column %s (%s)", letters(t.places[column]), t.Columns[column])
	case column >= 0 && t.Columns[column] != "":
		where += fmt.Sprintf(", member %q", t.Columns[column])
	}
	return fmt.Errorf("%s: %w", where, fmt.Errorf(format, args...))
}

// letters names a column as a spreadsheet does: 0 is A, and 26 is AA.
func letters(place int) string {
	if place < 26 {
		return string(rune('A' + place))
	}
	return letters(place/26-1) + letters(place%26)
}

// quote shows a cell in an error, and marks where it cuts a long one.
func quote(text string) string {
	const most = 60
	if runes := []rune(text); len(runes) > most {
		return fmt.Sprintf("%q…", string(runes[:most]))
	}
	return fmt.Sprintf("%q", text)
}
