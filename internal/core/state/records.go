package state

import (
	"cmp"
	"hash/maphash"
	"iter"
	"strings"

	"github.com/countersign-ledger/countersign/events"
)

type recordName struct{ Kind, Name string }

func (n recordName) compare(other recordName) int {
	return cmp.Or(strings.Compare(n.Kind, other.Kind), strings.Compare(n.Name, other.Name))
}

// recordTree is a treap, ordered by kind and name, whose nodes never change. So a
// page costs a page, an old root is both an undo and a copy for another goroutine,
// and equal sets of records are equal trees. nil is the empty tree.
type recordTree struct {
	name        recordName
	value       events.JSON
	rank        uint64 // above those of its children
	left, right *recordTree
}

var rankSeed = maphash.MakeSeed()

// with returns the tree in which a record has a value, or with none is gone.
func (t *recordTree) with(name recordName, value events.JSON) *recordTree {
	before, after := t.split(name)
	if value != "" {
		before = before.join(&recordTree{name: name, value: value, rank: maphash.Comparable(rankSeed, name)})
	}
	return before.join(after)
}

// split leaves out the record that has the name.
func (t *recordTree) split(name recordName) (before, after *recordTree) {
	if t == nil {
		return nil, nil
	}
	root := *t
	switch order := name.compare(t.name); {
	case order < 0:
		before, root.left = t.left.split(name)
		return before, &root
	case order > 0:
		root.right, after = t.right.split(name)
		return &root, after
	}
	return t.left, t.right
}

func (t *recordTree) join(after *recordTree) *recordTree {
	if t == nil || after == nil {
		return cmp.Or(t, after)
	}
	if t.rank > after.rank {
		root := *t
		root.right = t.right.join(after)
		return &root
	}
	root := *after
	root.left = t.join(after.left)
	return &root
}

func (t *recordTree) find(kind, name string) (events.JSON, bool) {
	for t != nil {
		switch order := (recordName{kind, name}).compare(t.name); {
		case order < 0:
			t = t.left
		case order > 0:
			t = t.right
		default:
			return t.value, true
		}
	}
	return "", false
}

// ascend visits the records from a name on, for as long as visit returns true.
func (t *recordTree) ascend(from recordName, visit func(*recordTree) bool) bool {
	return t == nil || (from.compare(t.name) > 0 || t.left.ascend(from, visit) && visit(t)) && t.right.ascend(from, visit)
}

func (t *recordTree) pairs() (list []pair[recordName, events.JSON]) {
	t.ascend(recordName{}, func(r *recordTree) bool {
		list = append(list, pair[recordName, events.JSON]{r.name, r.value})
		return true
	})
	return list
}

// Record returns a record's present value.
func (a *Account) Record(kind, name string) (events.JSON, bool) { return a.records.find(kind, name) }

// FrozenRecords is [Account.Record] for the records as they are now, whatever
// becomes of them. Any goroutine may call the result.
func (a *Account) FrozenRecords() func(kind, name string) (events.JSON, bool) { return a.records.find }

// RecordKinds lists the kinds that have records, sorted.
func (a *Account) RecordKinds() (kinds []string) {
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
func (a *Account) Records(kind, after string) iter.Seq2[string, events.JSON] {
	return func(yield func(string, events.JSON) bool) {
		a.records.ascend(recordName{kind, after + "\x00"}, func(r *recordTree) bool {
			return r.name.Kind == kind && yield(r.name.Name, r.value)
		})
	}
}
