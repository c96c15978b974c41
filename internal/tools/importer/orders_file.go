package importer

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/text/table"
)

var (
	orderColumns   = []string{"agent", "work", "tool", "arguments", "id", "call", "amount", "currency", "status", "body", "approved_by", "note"}
	argumentHeader = regexp.MustCompile(`(?i)\Aarguments\s*\.\s*(\S.*)\z`)
)

// orderFile is a table of orders.
type orderFile struct {
	*table.Table
	columns  []argumentColumn
	places   map[string]int
	amounts  table.Numbers
	currency string
}

func readOrderFile(source io.Reader, options OrderOptions, rules *policy.Policy, currency string) (f orderFile, err error) {
	options.Required = orderColumns[:3]
	if f.Table, err = table.Read(source, options.Options); err != nil {
		return f, err
	}
	told, err := toldTypes(f.Table, options.Text, options.Number, options.Literal)
	if err != nil {
		return f, err
	}
	f.currency, f.places = currency, map[string]int{}
	for _, name := range orderColumns {
		if place := f.Column(name); place >= 0 {
			f.places[name] = place
		}
	}
	for i := range f.Columns {
		if err := f.placeColumn(i, options.Ignore, told[i], rules); err != nil {
			return f, err
		}
	}
	if _, whole := f.places["arguments"]; !whole && f.columns == nil {
		return f, errors.New("there is no column arguments, and none named like arguments.sku; add one")
	}
	return f, f.readAmounts()
}

// placeColumn refuses a column that it does not know: were status misspelt,
// an order that was sent would be taken for one that may be sent.
func (f *orderFile) placeColumn(i int, ignore []string, told string, rules *policy.Policy) error {
	header := f.Columns[i]
	among := func(headers []string) bool {
		return slices.ContainsFunc(headers, func(name string) bool { return f.Column(name) == i })
	}
	match := argumentHeader.FindStringSubmatch(header)
	switch {
	case among(ignore):
		maps.DeleteFunc(f.places, func(_ string, place int) bool { return place == i })
		return nil
	case among(orderColumns):
		return nil
	case match == nil:
		return fmt.Errorf("the column %q is none of %s or arguments.NAME; rename it, or give --ignore %q", header, strings.Join(orderColumns, ", "), header)
	}
	f.columns = append(f.columns, argumentColumn{place: i, toolPlace: f.Column("tool"), header: header, written: match[1], told: told, rules: rules})
	return f.columns[len(f.columns)-1].settle(f.Table)
}

func (f *orderFile) readAmounts() (err error) {
	column, given := f.places["amount"]
	if !given {
		return nil
	}
	if f.amounts, err = f.Numbers(column, table.Signs{Currency: true}); err == nil && !table.CanMean(f.amounts.Unit, f.currency) {
		return fmt.Errorf("the amounts are in %s, and the account is in %s; convert them, or remove the sign if it means %[2]s", f.amounts.Unit, f.currency)
	}
	return err
}

func (f *orderFile) cell(row table.Row, name string) table.Cell {
	if place, given := f.places[name]; given {
		return row.Cells[place]
	}
	return table.Cell{}
}

func (f *orderFile) order(row table.Row) (order client.ImportRow, err error) {
	text := func(name string) string { return f.cell(row, name).Text }
	order = client.ImportRow{
		Row: row.Number, Agent: text("agent"), Work: text("work"), Tool: text("tool"), ID: text("id"), Call: text("call"),
		Amount: f.amounts.Read(f.cell(row, "amount")), Status: text("status"), ApprovedBy: text("approved_by"), Note: text("note"),
	}
	if !table.CanMean(text("currency"), f.currency) {
		return order, fmt.Errorf("its currency is %.20q, and the account's is %s; convert the amount", text("currency"), f.currency)
	}
	if text("body") != "" {
		if order.Body, err = events.Canonical([]byte(text("body"))); err != nil {
			return order, fmt.Errorf("in body, %w", err)
		}
	}
	order.Arguments, err = f.arguments(row)
	return order, err
}

// arguments joins the object in the column arguments with the arguments.NAME cells.
func (f *orderFile) arguments(row table.Row) (events.JSON, error) {
	whole, err := events.Canonical([]byte(cmp.Or(f.cell(row, "arguments").Text, "{}")))
	if err != nil {
		return "", fmt.Errorf("in arguments, %w", err)
	}
	var values recordFields
	if whole[0] != '{' || json.Unmarshal([]byte(whole), &values) != nil {
		return "", errors.New("arguments is not a JSON object; write it in braces")
	}
	for _, column := range f.columns {
		switch name, value, err := column.argument(row); {
		case err != nil:
			return "", err
		case name == "":
		case values[name] != "":
			return "", fmt.Errorf("the argument %q is given twice; keep one", name)
		default:
			values[name] = value
		}
	}
	joined, err := json.Marshal(values)
	return events.JSON(joined), err
}
