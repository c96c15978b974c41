package importer

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/text/table"
)

// argumentColumn is a column arguments.NAME. An imported order bars the agent's
// repeat only if its arguments are exactly the agent's, so a name or a type
// that neither the tool's schema nor a flag settles is asked for.
type argumentColumn struct {
	place, toolPlace int
	header, written  string // written is NAME
	told             string // the type that a flag gives, if any
	rules            *policy.Policy
	numbers          table.Numbers
}

// settle checks every cell, and finds how those that are numbers are written.
func (c *argumentColumn) settle(file *table.Table) error {
	for row, err := range file.Rows() {
		if err != nil {
			return err
		}
		if _, _, err := c.read(row); err != nil {
			return file.Errorf(row.Number, c.place, "%w", err)
		}
	}
	var err error
	c.numbers, err = file.Where(func(row table.Row) bool {
		_, kind, _ := c.read(row)
		return kind == typeNumber
	}).Numbers(c.place, priceSigns)
	return err
}

// read gives the name and the type of a row's argument. An empty cell has neither.
func (c *argumentColumn) read(row table.Row) (name, kind string, err error) {
	cell, tool := row.Cells[c.place], row.Cells[c.toolPlace].Text
	if cell.Text == "" {
		return "", "", nil
	}
	if name, err = c.nameFor(tool); err != nil {
		return "", "", err
	}
	kind, jsonType := looksLike(cell)
	switch {
	case c.told == typeText:
		return name, typeText, nil
	case c.told == typeNumber:
		return name, typeNumber, nil
	case cell.Kind == table.Literal:
		return name, typeJSON, nil
	case c.told == typeJSON || kind == typeText:
		return name, kind, nil
	}
	switch _, asText, asOther := c.rules.ArgumentTypes(tool, name, jsonType); {
	case !asText:
		return name, kind, nil
	case !asOther || codeLike.MatchString(cell.Text):
		return name, typeText, nil
	}
	flag := "--literal"
	if kind == typeNumber {
		flag = "--number"
	}
	return "", "", fmt.Errorf("no schema says whether an agent gives %s %.60s as text or as a JSON %s, and with the wrong one it could buy this again; give --text %q or %s %[4]q",
		tool, cell.Text, jsonType, c.header, flag)
}

func (c *argumentColumn) nameFor(tool string) (string, error) {
	folded := table.FieldName(c.written)
	if folded == c.written && !strings.Contains(folded, ".") {
		return folded, nil
	}
	for _, name := range []string{c.written, folded} {
		if named, _, _ := c.rules.ArgumentTypes(tool, name, ""); named {
			return name, nil
		}
	}
	if folded == c.written {
		return "", errors.New("a dot may mean an object within the arguments; give this argument as JSON, in a column arguments")
	}
	return "", fmt.Errorf("no schema says whether the argument of %s is %q or %q; write the header as arguments.%[3]s, or give the argument as JSON in a column arguments", tool, c.written, folded)
}

// looksLike gives the type other than text that a cell could have, and its name in JSON Schema.
func looksLike(cell table.Cell) (kind, jsonType string) {
	switch {
	case cell.Kind == table.String:
	case booleans[strings.ToLower(cell.Text)] != "":
		return typeBoolean, "boolean"
	case table.IsNumber(cell, priceSigns):
		return typeNumber, "number"
	case cell.Text == "null":
		return typeJSON, "null"
	case cell.Text[0] == '[' && jsontext.Value(cell.Text).IsValid():
		return typeJSON, "array"
	case cell.Text[0] == '{' && jsontext.Value(cell.Text).IsValid():
		return typeJSON, "object"
	}
	return typeText, "string"
}

// argument gives no name for an empty cell.
func (c *argumentColumn) argument(row table.Row) (name string, value events.JSON, err error) {
	name, kind, err := c.read(row)
	if name == "" {
		return "", "", err
	}
	cell := row.Cells[c.place]
	if kind == typeJSON {
		cell.Kind = table.Literal
	}
	if value, err = (Column{Type: kind, numbers: c.numbers}).value(cell); err != nil {
		return "", "", fmt.Errorf("in %s, %w, with --text %[1]q", c.header, err)
	}
	return name, value, nil
}
