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
	// busyFrom is how many commands fill a commit well enough to leave the rest for the next.
	// With fewer callers, the smaller commits would cost more than deciding ahead gains.
	busyFrom = 64
	// maxInARow and maxRun bound the commits that land under a later draft, by number
	// and by time. Watchers, trimming and snapshots wait for a state that has none.
	maxInARow = 12
	maxRun    = 50 * time.Millisecond
	// maxDraftAge is how long a draft may have waited for the broker, and still be
	// stored with the time at which it was decided.
	maxDraftAge = 100 * time.Millisecond
)

// routine reports whether a draft is a busy loop's, and changes only orders. Watchers
// must hear of any other change at once.
func (w *writer) routine(d *draft) bool {
	return d.served >= w.BusyFrom/4 && d.move == nil && !slices.ContainsFunc(d.events, func(event events.Event) bool {
		_, ofAnOrder := event.(events.OrderEvent)
		return !ofAnOrder
	})
}

// mayDecideAhead is false behind a backlog, whose senders take turns with newcomers.
func (w *writer) mayDecideAhead(d *draft, batch []*request) bool {
	busy := d.served >= w.BusyFrom || w.inARow > 0
	overdue := w.inARow >= maxInARow || len(w.unwatched) > 0 && d.time.Sub(w.unwatched[0].Time) > maxRun
	return busy && !overdue && d.served == len(batch) && len(w.taken) == 0 && !w.counting() && w.routine(d)
}

// wanted is how many commands of the queue should join a batch now. Among routine commits,
// one that is full enough goes to the broker at once, and the rest are decided while it is stored.
func (w *writer) wanted(batch []*request) int {
	waiting := len(w.queue)
	long := len(batch)+waiting > maxBatch/2 || time.Duration(waiting)*w.pace > w.Slice
	backlog := long || w.behind || w.ahead != nil && w.ahead.full // whose senders take turns
	if backlog || !w.lastWasRoutine {
		return waiting
	}
	return min(waiting, w.BusyFrom-len(batch))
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
		had := len(w.taken)
		w.taken = append(w.taken, r)
		for range min(len(w.queue), max(1, w.BusyFrom/8)) { // a few at a time, so that the clock is read less often
			w.taken = append(w.taken, <-w.queue)
		}
		w.vitals.backlog.Add(int64(len(w.taken) - had))
		if !w.decideEarly(w.taken, expected) {
			break
		}
	}
	<-stored
}

// decideEarly adds what it lacks of a batch to the draft that is ahead, and reports whether that has room for more.
func (w *writer) decideEarly(batch []*request, expected int) bool {
	if w.ahead == nil {
		w.encoded, w.spare = w.spare, w.encoded
		w.ahead = w.newDraft(w.state.Now, expected)
		w.ahead.first = batch[0]
	}
	w.extend(w.ahead, batch)
	return !w.ahead.full
}

// nextToArrive returns nil once over is closed.
func (w *writer) nextToArrive(over <-chan struct{}) *request {
	if w.driver != nil {
		if len(w.queue) == 0 {
			return nil
		}
		return <-w.queue
	}
	for {
		select {
		case <-over:
			return nil
		default:
		}
		if len(w.queue) > 0 {
			return <-w.queue
		}
		select {
		case <-over:
		case <-w.several(w.BusyFrom / 2):
		}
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
