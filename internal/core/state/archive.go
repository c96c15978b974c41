package state

import (
	"fmt"
	"iter"

	"github.com/countersign-ledger/countersign/internal/text/packed"
	"github.com/countersign-ledger/countersign/projections"
)

// Archive keeps closed orders, mandates and idempotency keys out of memory. An Archive that fails answers
// nil, so its owner must check it before acting on anything read from the account.
type Archive interface {
	// Put stores a value, and points its keys at it. The first key is its name.
	Put(keys [][16]byte, value []byte)
	// Get returns the value that was last stored under a key, or nil.
	Get(key [16]byte) []byte
	// From yields the latest value of each name, in the order of storing, from a
	// place on. With each comes the place after it. The first place is 0.
	From(place uint64) iter.Seq2[uint64, []byte]
}

// The first byte of a value in the archive says what it is.
const orderMark, mandateMark, requestMark = 'o', 'm', 'r'

var archivedOrders = packed.For[TrimmedOrder]()

// ArchiveLayout changes with the form of the values that an account puts in its [Archive].
func ArchiveLayout() uint32 { return archivedOrders.Layout() }

func idPrint(id string) fingerprint { return fingerprintOf("id", id) }

// Trim cuts all but the latest keep closed orders down to what the rules need,
// and moves them to the archive if there is one. It cannot be undone, so call
// it only after [Account.Keep].
func (a *Account) Trim(keep int) { a.FinishTrim(a.DueForTrim(keep, 1).Pack()) }

// TrimBatch is the closed orders that are next to be trimmed, oldest first.
type TrimBatch []trimming

type trimming struct {
	order   *projections.Order
	archive bool
	// These are set by Pack. With no value, the order stays in memory.
	trimmed *TrimmedOrder
	value   []byte
	prints  []fingerprint
}

// maxUntrimmedBytes bounds the arguments of the closed orders that are kept whole and not yet due.
const maxUntrimmedBytes = 8 << 20

// DueForTrim returns the closed orders that are still whole, but for the latest
// keep, or fewer if they are large. Small ones are not due until there are least of them.
func (a *Account) DueForTrim(keep, least int) TrimBatch {
	set := &a.orders
	if len(set.untrimmed) < keep+least && set.untrimmedBytes <= maxUntrimmedBytes {
		return nil
	}
	batch, size := make(TrimBatch, 0, max(0, len(set.untrimmed)-keep)), set.untrimmedBytes
	for len(set.untrimmed)-len(batch) > keep || size > maxUntrimmedBytes {
		order := set.closed[set.untrimmed[len(batch)]]
		batch, size = append(batch, trimming{order: order, archive: set.archive != nil}), size-bytesOf(order)
	}
	return batch
}

// Bytes is the length of the orders' arguments and pinned records.
func (batch TrimBatch) Bytes() (size int) {
	for i := range batch {
		size += bytesOf(batch[i].order)
	}
	return size
}

// Pack does the slow part of trimming, and may run on any goroutine.
func (batch TrimBatch) Pack() TrimBatch {
	if len(batch) == 0 {
		return batch
	}
	var each TrimmedOrder
	for i := range batch {
		p := &batch[i]
		if each = trim(p.order); p.archive {
			p.prints = prints(p.order)
			p.value = archivedOrders.Append(append(make([]byte, 0, 512), orderMark), &each)
		} else {
			p.trimmed = new(each)
		}
	}
	return batch
}

// FinishTrim finishes trimming, and packs again any order that has changed since [Account.DueForTrim].
// Call both only after [Account.Keep], and by turns.
func (a *Account) FinishTrim(batch TrimBatch) {
	a.trimMandates()
	a.trimRequests()
	set := &a.orders
	set.untrimmed = set.untrimmed[len(batch):]
	for _, p := range batch {
		if latest := set.closed[p.order.ID]; latest != p.order {
			p = TrimBatch{{order: latest, archive: p.archive}}.Pack()[0]
		}
		delete(set.closed, p.order.ID)
		if set.untrimmedBytes -= bytesOf(p.order); len(p.value) == 0 {
			set.trimmed[p.order.ID] = p.trimmed
		} else {
			set.moveOut(p)
		}
	}
}

// moveOut takes with an order the index entries that point at it. An entry
// that stays in memory is always newer than the archive's.
func (set *orderSet) moveOut(p trimming) {
	keys := p.prints[:1]
	for _, print := range p.prints[1:] {
		if set.newest[print] == p.order.ID {
			keys = append(keys, print)
			delete(set.newest, print)
		}
	}
	set.archive.Put(keys, p.value)
	delete(set.trimmed, p.order.ID)
}

func (set *orderSet) archived(print fingerprint) *projections.Order {
	if set.archive == nil {
		return nil
	}
	if value := set.archive.Get(print); value != nil {
		return unarchive(value[1:])
	}
	return nil
}

func unarchive(value []byte) *projections.Order {
	order, err := archivedOrders.Read(value)
	if err != nil {
		panic(fmt.Sprintf("the archive gave back what was never put in it: %v", err))
	}
	return order.order()
}

// archivedFrom yields the orders that are only in the archive, as [Archive.From] does.
func (set *orderSet) archivedFrom(place uint64) iter.Seq2[uint64, *projections.Order] {
	return func(yield func(uint64, *projections.Order) bool) {
		if set.archive == nil {
			return
		}
		for next, value := range set.archive.From(place) {
			if value[0] != orderMark {
				continue
			}
			if order := unarchive(value[1:]); set.closed[order.ID] == nil && set.trimmed[order.ID] == nil && !yield(next, order) {
				return
			}
		}
	}
}
