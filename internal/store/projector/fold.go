package projector

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/projections"
)

const (
	maxBatchOrders = 4096     // bounds a transaction, and so a reader's wait behind one
	maxBatchBytes  = 8 << 20  // the same, for large orders
	maxCachedBytes = 16 << 20 // of bodies; an open order beyond it is read back when it changes
)

// folder gathers commits until they are saved. After an error from fold or
// save it holds part of a commit, and must be dropped.
type folder struct {
	summary
	store *store

	changed      map[string]*row
	changedBytes int
	spent        spending
	mandates     mandateRows
	adjusted     adjustmentRows
	changes      changeRows
	// cached holds open orders as they were saved. None is also in changed.
	cached      map[string]*row
	cachedBytes int
}

func newFolder(s *store) *folder {
	return &folder{summary: s.saved, store: s, changed: map[string]*row{}, spent: spending{}, cached: map[string]*row{}}
}

func (f *folder) unsaved() bool { return f.chain.Sequence > f.store.saved.chain.Sequence }

func (f *folder) full() bool {
	return len(f.changed) >= maxBatchOrders || f.changedBytes >= maxBatchBytes
}

func (f *folder) fold(commit *checked) (err error) {
	f.lastCommit = commit.Sequence
	f.changedBytes += commit.size
	var r *row // of the last order that was named
	for i, event := range commit.Events {
		f.totals = f.totals.Next(event)
		switch e := event.(type) {
		case events.PolicySet:
			f.currency, f.ceiling = e.Limits.Currency, e.Limits.Ceiling
			f.changes.note(event, commit.Header)
		case events.RecordSet, events.RecordDeleted, events.RecordFetched:
			f.changes.note(event, commit.Header)
		case events.MandateProposed:
			f.mandates.made = append(f.mandates.made, e)
		case events.OrderEvent:
			var folded *projections.Order
			if len(commit.orders) > 0 {
				folded = commit.orders[i]
			}
			if r, err = f.rowFor(e, r); err != nil {
				return err
			}
			f.foldOrder(r, e, commit.Time, folded)
		}
	}
	return nil
}

// foldOrder shares the order that a loop has folded already, unless that one has been trimmed.
func (f *folder) foldOrder(r *row, event events.OrderEvent, at time.Time, folded *projections.Order) {
	if folded == nil || state.Trimmed(folded) {
		folded = new(r.order.Next(event, at))
	}
	if folded != r.order {
		f.spent.count(r.order, -1)
		f.spent.count(folded, 1)
		r.order = folded
	}
	if e, approved := event.(events.Approved); approved && e.Mandate != "" {
		f.mandates.approved = append(f.mandates.approved, approvedUnder{e.Mandate, r.position})
	}
	if e, adjusted := event.(events.Adjusted); adjusted {
		f.adjusted = append(f.adjusted, Adjustment{e, at})
	}
	r.note(f.lastCommit)
}

var unproposed projections.Order

// rowFor leaves it to the unique index to notice a saved order proposed again.
func (f *folder) rowFor(event events.OrderEvent, last *row) (*row, error) {
	id, r := event.OrderID(), last
	if r == nil || r.order.ID != id {
		r = f.changed[id]
	}
	_, proposed := event.(events.Proposed)
	switch {
	case proposed && r != nil:
		return nil, stale("commit %d proposes order %s again", f.lastCommit, id)
	case proposed:
		f.orders++
		r = &row{position: f.orders, order: &unproposed, commits: make([]byte, 0, 32)}
		f.changed[id] = r
		return r, nil
	case r != nil:
		return r, nil
	}
	return f.recall(id)
}

func (f *folder) recall(id string) (r *row, err error) {
	if r = f.cached[id]; r != nil {
		f.forget(r)
	} else if r, err = f.store.load(id); err != nil {
		return nil, err
	}
	if r == nil {
		return nil, stale("commit %d concerns order %s, which was never proposed", f.lastCommit, id)
	}
	f.changed[id] = r
	f.changedBytes += r.size
	return r, nil
}

func (f *folder) save() error {
	if !f.unsaved() {
		return nil
	}
	rows := slices.SortedFunc(maps.Values(f.changed), func(a, b *row) int { return cmp.Compare(a.position, b.position) })
	if err := f.store.save(rows, f.spent, &f.mandates, f.adjusted, f.changes, f.summary); err != nil {
		return err
	}
	clear(f.changed)
	clear(f.spent)
	f.mandates, f.adjusted, f.changes = mandateRows{}, nil, nil
	f.changedBytes = 0
	f.remember(rows)
	return nil
}

// remember caches the open orders, making room for them at random.
func (f *folder) remember(rows []*row) {
	for _, r := range rows {
		if r.order.Status.Open() {
			f.cached[r.order.ID] = r
			f.cachedBytes += r.size
		}
	}
	for _, r := range f.cached {
		if f.cachedBytes <= maxCachedBytes {
			return
		}
		f.forget(r)
	}
}

func (f *folder) forget(r *row) {
	delete(f.cached, r.order.ID)
	f.cachedBytes -= r.size
}
