package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/text/table"
)

// RecordOptions says how a table's rows become records.
type RecordOptions struct {
	table.Options
	Kind string
	// Names are the columns that name each record. Text and Number settle a column's type.
	Names, Text, Number []string
	SkipNameless, Merge bool
}

// ErrNoName says that a file needs [RecordOptions.Names].
var ErrNoName = errors.New("--name is missing")

// RecordPlan is what importing a file does.
type RecordPlan struct {
	Kind      string          `json:"kind"`
	Columns   []Column        `json:"columns"`
	New       []NewRecord     `json:"new"`
	Changed   []ChangedRecord `json:"changed"`
	Unchanged int             `json:"unchanged"`
	Nameless  int             `json:"nameless,omitzero"`
	Written   int             `json:"written"`

	writes []client.Record
}

type NewRecord struct {
	Name  string      `json:"name"`
	Value events.JSON `json:"value"`
}

type ChangedRecord struct {
	Name   string        `json:"name"`
	Fields []FieldChange `json:"fields"`
}

type FieldChange struct {
	Field string      `json:"field"`
	From  events.JSON `json:"from,omitzero"`
	To    events.JSON `json:"to,omitzero"`
}

// PlanRecords compares a file with the stored records, and changes nothing.
func PlanRecords(ctx context.Context, api *client.Client, source io.Reader, options RecordOptions) (*RecordPlan, error) {
	file, err := readRecordFile(source, options)
	if err != nil {
		return nil, FileError{err}
	}
	stored, err := storedRecords(ctx, api, options.Kind)
	if err != nil {
		return nil, err
	}
	if err := file.typeColumns(options, stored); err != nil {
		return nil, FileError{err}
	}
	if err := file.checkCurrencies(ctx, api, options); err != nil {
		return nil, err
	}
	plan := &RecordPlan{Kind: options.Kind, Columns: file.columns, Nameless: file.nameless}
	if err := plan.compare(file, stored, options.Merge); err != nil {
		return nil, FileError{err}
	}
	return plan, nil
}

// checkCurrencies refuses to drop a sign that is not the account's, since a cost
// would take the bare number for an amount in the account's currency.
func (f *recordFile) checkCurrencies(ctx context.Context, api *client.Client, options RecordOptions) error {
	for i, column := range f.columns {
		unit := column.numbers.Unit
		if unit == "" || unit == "%" || slices.ContainsFunc(options.Number, func(header string) bool { return f.Column(header) == i }) {
			continue
		}
		rules, err := installedPolicy(ctx, api)
		if err != nil {
			return err
		}
		if currency := string(rules.Limits.Currency); !table.CanMean(unit, currency) {
			return FileError{fmt.Errorf("the column %q is in %s, but the account's currency is %s; convert it, keep it as text with --text %[1]q, or store the bare numbers with --number %[1]q",
				column.Header, unit, currency)}
		}
	}
	return nil
}

func (p *RecordPlan) compare(file recordFile, stored map[string]client.Record, merge bool) error {
	for row, err := range file.Rows() {
		if err != nil {
			return err
		}
		name, values, err := file.record(row)
		if err != nil {
			return err
		}
		if err := p.add(name, values, stored[name], merge); err != nil {
			if refused, ok := errors.AsType[*refusal.Error](err); ok {
				err = errors.New(refused.Detail)
			}
			return file.Errorf(row.Number, -1, "%w", err)
		}
	}
	return nil
}

func (p *RecordPlan) add(name string, values recordFields, stored client.Record, merge bool) error {
	var was recordFields
	if err := json.Unmarshal([]byte(cmp.Or(stored.Value, "{}")), &was); err != nil {
		return err
	}
	for field, value := range was {
		if merge && values[field] == "" {
			values[field] = value
		}
	}
	value, err := values.value()
	switch {
	case err != nil:
		return err
	case value == stored.Value:
		p.Unchanged++
		return nil
	case stored.Value == "":
		p.New = append(p.New, NewRecord{name, value})
	default:
		p.Changed = append(p.Changed, ChangedRecord{name, fieldChanges(was, values)})
	}
	p.writes = append(p.writes, client.Record{Name: name, Value: value, ETag: stored.ETag})
	return nil
}

// value meets the checks that the server will make.
func (r recordFields) value() (events.JSON, error) {
	raw, err := json.Marshal(r)
	if err != nil {
		return "", err
	}
	return decide.ReadRecord(raw)
}

func fieldChanges(from, to recordFields) (changes []FieldChange) {
	both := maps.Clone(from)
	maps.Copy(both, to)
	for _, field := range slices.Sorted(maps.Keys(both)) {
		if from[field] != to[field] {
			changes = append(changes, FieldChange{field, from[field], to[field]})
		}
	}
	return changes
}
