package state

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/countersign-ledger/countersign/events"
)

type recordName struct{ Kind, Name string }

func (n recordName) compare(other recordName) int {
	return cmp.Or(strings.Compare(n.Kind, other.Kind), strings.Compare(n.Name, other.Name))
}

// recordTree has the records, ordered by kind and name.
type recordTree = tree[recordName, events.JSON]

// Record returns a record's present value.
func (a *Account) Record(kind, name string) (events.JSON, bool) {
	return a.records.find(recordName{kind, name})
}

// FrozenRecords is [Account.Record] for the records as they are now, whatever
// becomes of them. Any goroutine may call the result.
func (a *Account) FrozenRecords() func(kind, name string) (events.JSON, bool) {
	return finder(a.records)
}

func finder(t *recordTree) func(kind, name string) (events.JSON, bool) {
	return func(kind, name string) (events.JSON, bool) { return t.find(recordName{kind, name}) }
}

// RecordKinds lists the kinds that have records, sorted.
func (a *Account) RecordKinds() []string {
	return slices.DeleteFunc(a.allRecordKinds(), func(kind string) bool { return strings.HasPrefix(kind, hiddenPrefix) })
}

func (a *Account) allRecordKinds() (kinds []string) {
	var from recordName
	takeOne := func(r *recordTree) bool {
		kinds, from.Kind = append(kinds, r.name.Kind), r.name.Kind+"\x00"
		return false
	}
	for !a.records.ascend(from, takeOne) {
	}
	return kinds
}

// Records yields in order the records of a kind whose names come after one.
// They are as they are now, and any goroutine may range over them.
func (a *Account) Records(kind, after string) iter.Seq2[string, events.JSON] {
	frozen := a.records
	return func(yield func(string, events.JSON) bool) {
		frozen.ascend(recordName{kind, after + "\x00"}, func(r *recordTree) bool {
			return r.name.Kind == kind && yield(r.name.Name, r.value)
		})
	}
}
