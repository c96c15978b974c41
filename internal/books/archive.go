package books

import (
	"fmt"
	"iter"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/quickjson"
	"github.com/countersign-ledger/countersign/projections"
)

// Archive keeps closed orders out of memory. An Archive that fails answers
// nil, so its owner must check it before acting on anything read from the account.
type Archive interface {
	// Put stores a value, and points its keys at it. The first key is its name.
	Put(keys [][16]byte, value []byte)
	// Get returns the value that was last stored under a key, or nil.
	Get(key [16]byte) []byte
	// All yields the latest value of each name.
	All() iter.Seq[[]byte]
}

func idPrint(id string) fingerprint { return fingerprintOf("id", id) }

// Trim cuts all but the latest keep closed orders down to what the rules need,
// and moves them to the archive if there is one. It cannot be undone, so call
// it only after [Account.Keep].
func (a *Account) Trim(keep int) {
	book := &a.orders
	for len(book.untrimmed) > keep {
		order := book.closed[book.untrimmed[0]]
		book.untrimmed = book.untrimmed[1:]
		if book.archive == nil || !book.moveOut(order) {
			book.closed[order.ID] = trimmed(order)
		}
	}
}

// moveOut takes with an order the index entries that point at it. An entry
// that stays in memory is always newer than the archive's.
func (b *orderBook) moveOut(order *projections.Order) bool {
	value, err := quickjson.Append(make([]byte, 0, 1024), trimmed(order))
	if err != nil {
		return false
	}
	keys := append(make([]fingerprint, 0, 8), idPrint(order.ID))
	prints(order, func(print fingerprint) bool {
		if b.newest[print] == order.ID {
			keys = append(keys, print)
			delete(b.newest, print)
		}
		return true
	})
	b.archive.Put(keys, value)
	delete(b.closed, order.ID)
	return true
}

func (b *orderBook) archived(print fingerprint) *projections.Order {
	if b.archive == nil {
		return nil
	}
	if value := b.archive.Get(print); value != nil {
		return unarchive(value)
	}
	return nil
}

func unarchive(value []byte) *projections.Order {
	var order projections.Order
	if err := json.Unmarshal(value, &order); err != nil {
		panic(fmt.Sprintf("the archive gave back what was never put in it: %v", err))
	}
	return trimmed(&order)
}

// all yields every order, in no set order.
func (b *orderBook) all(yield func(*projections.Order) bool) {
	for _, orders := range []map[string]*projections.Order{b.open, b.closed} {
		for _, order := range orders {
			if !yield(order) {
				return
			}
		}
	}
	if b.archive == nil {
		return
	}
	for value := range b.archive.All() {
		if order := unarchive(value); b.closed[order.ID] == nil && !yield(order) {
			return
		}
	}
}

func trimmed(o *projections.Order) *projections.Order {
	lean, proposal := *o, *o.Proposed
	lean.Proposed, lean.Trial = &proposal, trial(o)
	lean.Intent, lean.Arguments, lean.Description, lean.Note, lean.Why = "", "", "", "", ""
	lean.Ruling, lean.Approvals, lean.Outcome.Receipt, lean.Trimmed = events.Ruling{}, nil, "", true
	lean.Pinned, lean.Target, lean.Evidence, lean.Outcome.Evidence = "", events.Target{}, "", ""
	lean.Admission = events.Admitted{Admission: o.Admission.Admission, Attempt: o.Admission.Attempt}
	lean.ReservedAt, lean.FirstSentAt = time.Time{}, time.Time{}
	return &lean
}
