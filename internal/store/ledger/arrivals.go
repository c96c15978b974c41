package ledger

import (
	"sync/atomic"

	"github.com/countersign-ledger/countersign/internal/concurrent"
)

// arrivals wakes the loop for several commands at a time. One that is woken for each
// finds the processor's caches cold, and takes about half as long again to decide it.
type arrivals struct {
	wanted atomic.Int32
	enough chan struct{}
}

// note follows each addition to the queue.
func (a *arrivals) note(waiting int) {
	if waiting >= int(a.wanted.Load()) {
		concurrent.Offer(a.enough, struct{}{})
	}
}

// several returns a channel that is ready by the time that so many commands wait, and perhaps before.
func (w *writer) several(commands int) <-chan struct{} {
	w.arrivals.wanted.Store(int32(max(commands, 1)))
	w.arrivals.note(len(w.queue))
	return w.arrivals.enough
}
