package cli

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

const mostPreviewed = 20 // of the new records, and of the changed: a screenful

// importPlan is what importing a file does.
type importPlan struct {
	Kind      string          `json:"kind"`
	Columns   []importColumn  `json:"columns"`
	New       []newRecord     `json:"new"`
	Changed   []changedRecord `json:"changed"`
	Unchanged int             `json:"unchanged"`
	Nameless  int             `json:"nameless,omitzero"`
	Written   int             `json:"written"`

	writes []client.Record
	whole  bool // whether details lists every record
}

type newRecord struct {
	Name  string      `json:"name"`
	Value events.JSON `json:"value"`
}

type changedRecord struct {
	Name   string        `json:"name"`
	Fields []fieldChange `json:"fields"`
}

type fieldChange struct {
	Field string      `json:"field"`
	From  events.JSON `json:"from,omitzero"`
	To    events.JSON `json:"to,omitzero"`
}

func (s *session) planImport(path string, options importOptions) (*importPlan, error) {
	source, err := s.open(path)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	file, err := readRecordFile(source, options)
	if err != nil {
		return nil, fileFault(path, err)
	}
	stored, err := s.storedRecords(options.kind)
	if err != nil {
		return nil, err
	}
	if err := file.typeColumns(options, stored); err != nil {
		return nil, fileFault(path, err)
	}
	plan := &importPlan{Kind: options.kind, Columns: file.columns, Nameless: file.nameless, whole: options.dryRun}
	return plan, fileFault(path, plan.compare(file, stored, options.merge))
}

func fileFault(path string, err error) error {
	if err == nil || errors.As(err, new(usageError)) {
		return err
	}
	return refusal.New(codeInvalidFile, "%s: %s. Nothing was changed.", path, strings.TrimSuffix(err.Error(), "."))
}

func (p *importPlan) compare(file recordFile, stored map[string]client.Record, merge bool) error {
	for row, err := range file.Rows() {
		if err != nil {
			return err
		}
		name, values, err := file.record(row)
		if err != nil {
			return err
		}
		if err := p.add(name, values, stored[name], merge); err != nil {
			_, detail := explain(err)
			return file.Errorf(row.Number, -1, "%s", detail)
		}
	}
	return nil
}

func (p *importPlan) add(name string, values recordFields, stored client.Record, merge bool) error {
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
		p.New = append(p.New, newRecord{name, value})
	default:
		p.Changed = append(p.Changed, changedRecord{name, fieldChanges(was, values)})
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

func fieldChanges(from, to recordFields) (changes []fieldChange) {
	both := maps.Clone(from)
	maps.Copy(both, to)
	for _, field := range slices.Sorted(maps.Keys(both)) {
		if from[field] != to[field] {
			changes = append(changes, fieldChange{field, from[field], to[field]})
		}
	}
	return changes
}

func (p *importPlan) details() text {
	return p.columnList() + "\n" + p.recordList() + p.namelessNote() +
		line("%d new, %d changed, %d unchanged.", len(p.New), len(p.Changed), p.Unchanged)
}

func (p *importPlan) namelessNote() text {
	if p.Nameless == 0 {
		return ""
	}
	return line("Rows with no name, passed over: %d.", p.Nameless)
}

func (p *importPlan) columnList() text {
	rows := [][]string{{"COLUMN", "FIELD", "TYPE"}}
	for _, column := range p.Columns {
		if column.Note != "" {
			column.Type += ", " + column.Note
		}
		rows = append(rows, []string{cmp.Or(column.Header, "(key)"), cmp.Or(column.Field, "-"), column.Type})
	}
	return aligned(rows)
}

func (p *importPlan) recordList() text {
	added, changed := p.New, p.Changed
	if !p.whole {
		added, changed = added[:min(len(added), mostPreviewed)], changed[:min(len(changed), mostPreviewed)]
	}
	var rows [][]string
	for _, record := range added {
		rows = append(rows, []string{"new", record.Name, string(record.Value)})
	}
	for _, record := range changed {
		for _, change := range record.Fields {
			rows = append(rows, []string{"changed", record.Name, change.Field + ": " + string(cmp.Or(change.From, "(none)")+" → "+cmp.Or(change.To, "(removed)"))})
		}
	}
	if more := len(p.writes) - len(added) - len(changed); more > 0 {
		return aligned(rows) + line("… and %d more, which --dry-run lists.", more)
	}
	return aligned(rows)
}
