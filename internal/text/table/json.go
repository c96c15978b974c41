package table

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A title such as "[Draft] Prices" begins with a bracket too.
var jsonStart = regexp.MustCompile(`\A\s*(\{\s*["}]|\[\s*[{\[\]"])`)

func isJSON(text string) bool { return jsonStart.MatchString(text) }

// objects is a JSON file of rows.
type objects struct {
	*Table
	text    string
	inArray bool
	columns map[string]int // by each spelling met
}

// openJSON reads every row, since any of them may bring a new column.
func (t *Table) openJSON(text string, required []string) error {
	o := &objects{Table: t, text: text, inArray: strings.TrimSpace(text)[0] == '[', columns: map[string]int{}}
	t.unit, t.rows = "object", o.read
	if t.Keyed = !o.inArray && isKeyed(text); t.Keyed {
		t.Columns = []string{""}
		if len(required) > 0 {
			t.Columns[0] = required[0]
		}
	} else if !o.inArray {
		t.unit = "line"
	}
	if err := o.read(func(Row) bool { return true }); err != nil {
		return err
	}
	for _, header := range required {
		if t.Column(header) < 0 {
			return fmt.Errorf("no object has the member %q; check its name", header)
		}
	}
	return nil
}

// isKeyed tells one object of objects from JSON Lines.
func isKeyed(text string) bool {
	decoder := jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true))
	_, _ = decoder.ReadToken() // reading the rows reports any fault
	for decoder.PeekKind() == '"' {
		if _ = decoder.SkipValue(); decoder.PeekKind() != '{' {
			return false
		}
		_ = decoder.SkipValue()
	}
	_, _ = decoder.ReadToken()
	return decoder.PeekKind() != '{'
}

func (o *objects) read(yield func(Row) bool) error {
	decoder := jsontext.NewDecoder(strings.NewReader(o.text))
	enclosed := o.inArray || o.Keyed
	if enclosed {
		_, _ = decoder.ReadToken() // isJSON has seen it
	}
	var row Row
	for counted := 0; decoder.PeekKind() != 0 && decoder.PeekKind() != ']' && decoder.PeekKind() != '}'; {
		if enclosed {
			row.Number++
		} else {
			start := len(o.text) - len(strings.TrimLeft(o.text[decoder.InputOffset():], " \t\r\n"))
			row.Number, counted = max(row.Number, 1)+strings.Count(o.text[counted:start], "\n"), start
		}
		if err := o.readRow(decoder, &row); err != nil {
			return o.explain(err)
		}
		if filled(row.Cells) > 0 && !yield(row) {
			return nil
		}
	}
	return o.explain(finish(decoder, enclosed))
}

func finish(decoder *jsontext.Decoder, enclosed bool) error {
	if enclosed {
		if _, err := decoder.ReadToken(); err != nil {
			return err
		}
	}
	switch _, err := decoder.ReadToken(); {
	case err == nil:
		return errors.New("more follows the end of the JSON; keep one list in a file")
	case !errors.Is(err, io.EOF):
		return err
	}
	return nil
}

func (o *objects) readRow(decoder *jsontext.Decoder, row *Row) error {
	row.Cells = append(row.Cells[:0], make([]Cell, len(o.Columns))...)
	token, err := decoder.ReadToken()
	if err == nil && o.Keyed {
		row.Cells[0] = Cell{strings.TrimSpace(token.String()), String}
		token, err = decoder.ReadToken()
	}
	if err == nil && token.Kind() != '{' {
		return o.Errorf(row.Number, -1, `a row must be an object, such as {"name": "value"}`)
	}
	for err == nil && decoder.PeekKind() != '}' {
		err = o.readMember(decoder, row)
	}
	if err == nil {
		_, err = decoder.ReadToken()
	}
	return err
}

func (o *objects) readMember(decoder *jsontext.Decoder, row *Row) error {
	name, err := o.readCell(decoder)
	if err != nil {
		return err
	}
	cell, err := o.readCell(decoder)
	if err != nil {
		return err
	}
	column := o.columnOf(name.Text)
	if column == len(row.Cells) {
		row.Cells = append(row.Cells, Cell{})
	}
	if was := row.Cells[column].Text; was != "" && was != cell.Text {
		return o.Errorf(row.Number, column, "it is given as both %s and %s; keep one", quote(was), quote(cell.Text))
	}
	row.Cells[column] = cell
	return nil
}

func (o *objects) columnOf(name string) int {
	column, known := o.columns[name]
	if !known {
		if column = o.Column(name); column < 0 {
			column, o.Columns = len(o.Columns), append(o.Columns, name)
		}
		o.columns[name] = column
	}
	return column
}

// readCell copies only a string that has escapes.
func (o *objects) readCell(decoder *jsontext.Decoder) (Cell, error) {
	value, err := decoder.ReadValue()
	if err != nil || value.Kind() == 'n' {
		return Cell{}, err
	}
	end := int(decoder.InputOffset())
	source := o.text[end-len(value) : end]
	switch {
	case source[0] != '"':
		return Cell{source, Literal}, nil
	case !strings.Contains(source, `\`):
		return Cell{strings.TrimSpace(source[1 : len(source)-1]), String}, nil
	}
	text, err := jsontext.AppendUnquote(nil, value)
	return Cell{strings.TrimSpace(string(text)), String}, err
}

func (o *objects) explain(err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return err
	}
	line := lineAt(o.text, min(int(syntax.ByteOffset), len(o.text)))
	if errors.Is(err, jsontext.ErrDuplicateName) {
		return fmt.Errorf("line %d: %s is given twice; keep one", line, quote(syntax.JSONPointer.LastToken()))
	}
	return fmt.Errorf("line %d: this is not valid JSON (%w); correct it", line, syntax.Err)
}

func lineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }
