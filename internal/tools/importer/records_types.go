package importer

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/text/table"
)

var (
	// In a version, 1.10 is not 1.1. In money, it is.
	versionField = regexp.MustCompile(`(\A|_)(versi[oó]n|revision|release|firmware)\z|[a-z](Version|Revision)\z`)
	moneyField   = regexp.MustCompile(`(?i)price|cost|amount|total|fee|rate`)
	dotted       = regexp.MustCompile(`\A\d+\.\d*[1-9]0*\z`)
)

// toldTypes gives the type of each column that --text, --number or --literal names.
func toldTypes(file *table.Table, text, number, literal []string) (map[int]string, error) {
	told := map[int]string{}
	for _, flag := range []struct {
		name, kind, verb string
		headers          []string
	}{{"--text", typeText, "keep as text", text}, {"--number", typeNumber, "read as numbers", number}, {"--literal", typeJSON, "read as JSON", literal}} {
		for _, header := range flag.headers {
			column := file.Column(header)
			if column < 0 {
				return nil, fmt.Errorf("there is no column %q to %s; check %s", header, flag.verb, flag.name)
			}
			if cmp.Or(told[column], flag.kind) != flag.kind {
				return nil, fmt.Errorf("the column %q is given two types; keep one", header)
			}
			told[column] = flag.kind
		}
	}
	return told, nil
}

func (f *recordFile) typeColumns(options RecordOptions, stored map[string]client.Record) error {
	told, err := toldTypes(f.Table, options.Text, options.Number, nil)
	if err != nil {
		return err
	}
	for i, header := range f.Columns {
		f.columns = append(f.columns, Column{Header: header, Field: table.FieldName(header), Type: told[i]})
		if twin := slices.IndexFunc(f.columns, func(c Column) bool { return c.Field == f.columns[i].Field }); twin < i {
			return fmt.Errorf("the columns %q and %q would be the same field; rename one", f.Columns[twin], header)
		}
	}
	surveys, err := f.survey()
	if err != nil {
		return err
	}
	kinds := storedKinds(stored)
	for i := range f.columns {
		column := &f.columns[i]
		if slices.Contains(f.names, i) {
			*column = Column{Header: column.Header, Type: typeName}
		}
		if column.Type == "" {
			err = f.inferType(i, surveys[i], kinds[column.Field])
		}
		if err == nil && column.Type == typeNumber {
			column.numbers, err = f.Numbers(i, priceSigns)
			column.Note = unitNote(column.numbers.Unit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// inferType never changes a stored field from a number to text, or back.
func (f *recordFile) inferType(i int, seen columnSurvey, stored jsontext.Kind) (err error) {
	column := &f.columns[i]
	column.Type = typeText
	switch {
	case seen.cells == 0:
		return nil
	case seen.booleans == seen.cells:
		column.Type = typeBoolean
	case seen.literalNumbers == seen.cells:
		column.Type = typeNumber
	case seen.literals > 0:
		if column.Type = typeJSON; 2*seen.literalNumbers >= seen.cells {
			err = f.strayCell(i, "the column is mostly numbers")
		}
	case seen.strings > 0 || 2*seen.numbers < seen.cells && seen.code == "":
	case seen.code != "":
		column.Note = "to keep " + seen.code + " whole"
	case stored == '"':
		column.Note = "as it is stored, unless you give --number"
	case stored != '0' && versionField.MatchString(column.Field):
		column.Note = "as a version"
	case seen.numbers < seen.cells:
		return f.strayCell(i, "the column is mostly numbers")
	default:
		column.Type = typeNumber
		if seen.endsInZero {
			return f.checkZeros(i)
		}
	}
	if err == nil && stored == '0' && column.Type != typeNumber {
		return f.refuseText(i, seen)
	}
	return err
}

// checkZeros refuses to make a number of 1.10 where its last zero may matter:
// in a version, or beside 1.1 in a column that is not money.
func (f *recordFile) checkZeros(i int) error {
	column, written := f.columns[i], map[string]string{}
	if moneyField.MatchString(column.Field) {
		return nil
	}
	isVersion := versionField.MatchString(column.Field)
	for row := range f.Rows() { // the survey has met any error
		text := row.Cells[i].Text
		if !dotted.MatchString(text) {
			continue
		}
		number := strings.TrimRight(text, "0")
		other := cmp.Or(written[number], text)
		if isVersion {
			other = number
		}
		if written[number] = text; other != text {
			return f.Errorf(row.Number, i, "as numbers, %q and %q are the same; give --text %q if they differ, or else --number %[3]q", text, other, column.Header)
		}
	}
	return nil
}

// refuseText names the first cell that keeps a column from being the numbers that are stored.
func (f *recordFile) refuseText(i int, seen columnSurvey) error {
	const why = "the stored field is a number"
	if err := f.strayCell(i, why); err != nil || seen.textRow == 0 {
		return err
	}
	return f.Errorf(seen.textRow, i, "this is written as text, but %s; correct it, or keep the column as text with --text %q", why, f.Columns[i])
}

// storedKinds gives, for each field, the kind of JSON value that it is in most records.
func storedKinds(stored map[string]client.Record) map[string]jsontext.Kind {
	type use struct {
		field string
		kind  jsontext.Kind
	}
	counts, totals := map[use]int{}, map[string]int{}
	for _, record := range stored {
		var fields map[string]jsontext.Value
		_ = json.Unmarshal([]byte(record.Value), &fields) // the server stores only objects
		for field, value := range fields {
			counts[use{field, value.Kind()}]++
			totals[field]++
		}
	}
	kinds := map[string]jsontext.Kind{}
	for u, count := range counts {
		if 2*count > totals[u.field] {
			kinds[u.field] = u.kind
		}
	}
	return kinds
}

// strayCell refuses a column's first cell that is no number, if it has one.
func (f *recordFile) strayCell(i int, why string) error {
	if _, err := f.Numbers(i, priceSigns); errors.Is(err, table.ErrNotNumber) {
		return fmt.Errorf("%w, but %s; correct it, or keep the column as text with --text %q", err, why, f.Columns[i])
	}
	return nil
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
	// endsInZero is set by a cell such as 1.10.
	endsInZero bool
}

func (f *recordFile) survey() ([]columnSurvey, error) {
	surveys := make([]columnSurvey, len(f.Columns))
	for row, err := range f.Rows() {
		if err != nil {
			return nil, err
		}
		for i, cell := range row.Cells {
			seen := &surveys[i]
			if cell.Text != "" {
				seen.add(cell)
			}
			if seen.textRow == 0 && (seen.strings > 0 || seen.code != "") {
				seen.textRow = row.Number
			}
		}
	}
	return surveys, nil
}

func (s *columnSurvey) add(cell table.Cell) {
	s.cells++
	s.endsInZero = s.endsInZero || strings.HasSuffix(cell.Text, "0") && dotted.MatchString(cell.Text)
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
