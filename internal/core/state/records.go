package state

import (
	"maps"
	"slices"

	"github.com/countersign-ledger/countersign/events"
)

type recordName struct{ Kind, Name string }

// Record returns a record's present value.
func (a *Account) Record(kind, name string) (events.JSON, bool) {
	value, found := a.records[recordName{kind, name}]
	return value, found
}

// RecordKinds lists the kinds that have records, sorted.
func (a *Account) RecordKinds() []string {
	kinds := map[string]bool{}
	for record := range a.records {
		kinds[record.Kind] = true
	}
	return slices.Sorted(maps.Keys(kinds))
}

// RecordNames lists the records of a kind, sorted.
func (a *Account) RecordNames(kind string) []string {
	var names []string
	for record := range a.records {
		if record.Kind == kind {
			names = append(names, record.Name)
		}
	}
	slices.Sort(names)
	return names
}
