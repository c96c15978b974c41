package ledger

import (
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/events"
)

// A busy loop decides the next commit while the broker stores the last. The state
// then holds two drafts, and the second rests on the first. Nothing of either is
// answered, published or watched before its own acknowledgement, and if the first
// fails, both are undone and the second's commands are decided again.
const (
	// busyFrom is how many commands in a commit suggest that more are on their way.
	// Fewer would not repay the goroutine that stores it.
	busyFrom = 16
	// maxInARow is how many commits may land under a later draft. Watchers,
	// trimming and snapshots wait for a state that has none.
	maxInARow = 3
	// maxDraftAge is how long a draft may have waited for the broker, and still be
	// stored with the time at which it was decided.
	maxDraftAge = 100 * time.Millisecond
)

// mayDecideAhead is false behind a backlog, whose senders take turns with newcomers.
// It is false too after any change but an order's, which watchers must hear of at once.
func (w *writer) mayDecideAhead(d *draft, batch []*request) bool {
	return d.served >= w.BusyFrom && d.served == len(batch) && len(w.taken) == 0 && w.inARow < maxInARow &&
		d.move == nil && !w.counting() && !slices.ContainsFunc(d.events, func(event events.Event) bool {
		_, ofAnOrder := event.(events.OrderEvent)
		return !ofAnOrder
	})
}

// decideAhead runs store, and meanwhile decides the commands that arrive, of which about so many are expected.
func (w *writer) decideAhead(expected int, store func()) {
	stored := make(chan struct{})
	if storeAndTell := func() { store(); close(stored) }; w.driver == nil {
		go storeAndTell()
	} else {
		storeAndTell() // what follows cannot see the result, so it is as if that were still to come
	}
	for r := w.nextToArrive(stored); r != nil; r = w.nextToArrive(stored) {
		w.taken = append(w.taken, r)
		w.vitals.backlog.Add(1)
		if w.ahead == nil {
			w.encoded, w.spare = w.spare, w.encoded
			w.ahead = w.newDraft(w.state.Now, expected)
			w.ahead.first = r
		}
		if w.extend(w.ahead, w.taken); w.ahead.full {
			break
		}
	}
	<-stored
}

// nextToArrive returns nil once stored is closed.
func (w *writer) nextToArrive(stored <-chan struct{}) *request {
	if w.driver != nil {
		if len(w.queue) == 0 {
			return nil
		}
		return <-w.queue
	}
	select {
	case <-stored:
		return nil
	default:
	}
	select {
	case r := <-w.queue: // apart, since it is quicker and most often enough
		return r
	default:
	}
	select {
	case <-stored:
		return nil
	case r := <-w.queue:
		return r
	}
}

// extend adds to a draft that was begun earlier. No command is decided at a time much before its own.
func (w *writer) extend(d *draft, batch []*request) {
	if d.full = d.full || d.served > 0 && w.now().Sub(d.time) > w.Slice; !d.full {
		w.decideMore(d, batch)
	}
}

// resumeAhead returns the draft that was decided ahead, unless an urgent command
// has come in front of it or its time is old.
func (w *writer) resumeAhead(batch []*request) *draft {
	d := w.ahead
	if d == nil {
		return nil
	}
	if batch[0] != d.first || w.now().Sub(d.time) > maxDraftAge {
		w.rollBack()
		return nil
	}
	w.ahead = nil
	w.extend(d, batch)
	return d
}
