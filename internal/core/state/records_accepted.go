package state

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/countersign-ledger/countersign/events"
)

// While a rule is signed, a record that is written keeps its earlier values beside
// it, under kinds that nobody can write. So whatever freezes, caches or
// saves the records does the same for these.
const (
	hiddenPrefix = "/"
	// acceptedPrefix has the value that operators last accepted, where that is not the present one.
	acceptedPrefix = hiddenPrefix + "accepted/"
	// proposedPrefix has the value that the waiting change would accept, where the record has been written since.
	proposedPrefix = hiddenPrefix + "proposed/"
)

// NoRecord is the earlier value of a record that did not exist.
const NoRecord events.JSON = "null"

// AcceptedKind is the kind under which [Account.Record] gives a record's accepted value, if it differs from the present one.
func AcceptedKind(kind string) string { return acceptedPrefix + kind }

// RecordChange is a record as it was accepted, and as it would be. Either may be [NoRecord].
type RecordChange struct {
	Kind, Name string
	Was, Is    events.JSON
}

// writeRecord deletes a record that is given no value.
func (a *Account) writeRecord(kind, name string, value events.JSON) {
	records := a.records
	if len(a.Policy.Limits.Signed) > 0 {
		was := a.valueOf(kind, name)
		keep := func(prefix string) {
			kept := a.valueOf(kind, name, prefix)
			if kept == cmp.Or(value, NoRecord) {
				kept = ""
			}
			records = records.with(recordName{prefix + kind, name}, kept)
		}
		if was != cmp.Or(value, NoRecord) {
			if keep(acceptedPrefix); a.recordsWait() {
				keep(proposedPrefix)
			}
		}
	}
	assign(&a.journal, &a.records, records.with(recordName{kind, name}, value))
}

// valueOf returns a record's value under a prefix, or else its present one.
func (a *Account) valueOf(kind, name string, prefix ...string) events.JSON {
	present, _ := a.Record(kind, name)
	kept, _ := a.Record(strings.Join(prefix, "")+kind, name)
	return cmp.Or(kept, present, NoRecord)
}

func (a *Account) recordsWait() bool {
	return slices.ContainsFunc(a.changes.List, func(c Change) bool { return c.Waits() && c.Kind == events.ChangeOfRecords })
}

// kept yields the records under a prefix, by their own kinds.
func (a *Account) kept(prefix string) iter.Seq2[recordName, events.JSON] {
	records := a.records
	return func(yield func(recordName, events.JSON) bool) {
		records.ascend(recordName{Kind: prefix}, func(r *recordTree) bool {
			kind, within := strings.CutPrefix(r.name.Kind, prefix)
			return within && yield(recordName{kind, r.name.Name}, r.value)
		})
	}
}

func (a *Account) clearRecords(prefix string) {
	before, _ := a.records.split(recordName{Kind: prefix})
	_, after := a.records.split(recordName{Kind: strings.TrimSuffix(prefix, "/") + "0"}) // the character after the slash
	assign(&a.journal, &a.records, before.join(after))
}

func (a *Account) acceptRecords() {
	proposed := a.kept(proposedPrefix)
	a.clearRecords(acceptedPrefix)
	records := a.records
	for r, value := range proposed {
		records = records.with(recordName{acceptedPrefix + r.Kind, r.Name}, value)
	}
	assign(&a.journal, &a.records, records)
}

// UnacceptedKinds lists the kinds that have a record whose present value has not been accepted.
func (a *Account) UnacceptedKinds() (kinds []string) {
	for _, kind := range a.allRecordKinds() {
		if kind, differs := strings.CutPrefix(kind, acceptedPrefix); differs {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// WrittenSinceProposed reports whether any record differs from what the waiting change would accept.
func (a *Account) WrittenSinceProposed() bool {
	for range a.kept(proposedPrefix) {
		return true
	}
	return false
}

// RecordChanges yields what the waiting change of records would accept, or with none what
// a new one would. Only then are they in order, by kind and name.
func (a *Account) RecordChanges(yield func(RecordChange) bool) {
	for r, was := range a.kept(acceptedPrefix) {
		if is := a.valueOf(r.Kind, r.Name, proposedPrefix); is != was && !yield(RecordChange{r.Kind, r.Name, was, is}) {
			return
		}
	}
	for r, is := range a.kept(proposedPrefix) {
		if _, seen := a.Record(AcceptedKind(r.Kind), r.Name); !seen && !yield(RecordChange{r.Kind, r.Name, a.valueOf(r.Kind, r.Name), is}) {
			return
		}
	}
}
