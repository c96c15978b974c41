package ledger

import (
	"errors"
	"sync/atomic"
	"time"

	"github.com/countersign-ledger/countersign/streams"
)

// Appended is one try to put a commit in the log.
type Appended struct {
	Took             time.Duration
	Events, Bytes    int
	Landed, Conflict bool
}

// vitals is what other goroutines may know of the loop without waiting for it.
type vitals struct {
	observer atomic.Pointer[func(Appended)]
	stopped  atomic.Bool
	// backlog counts the requests that the last commit left for the next.
	backlog atomic.Int64
}

func (v *vitals) appended(took time.Duration, events, bytes int, err error) {
	if observe := v.observer.Load(); observe != nil {
		(*observe)(Appended{Took: took, Events: events, Bytes: bytes, Landed: err == nil, Conflict: errors.Is(err, streams.ErrConflict)})
	}
}

// Observe sets who hears of each append. The loop waits for it, so it must not block.
func (l *Ledger) Observe(observer func(Appended)) { l.writer.vitals.observer.Store(&observer) }

// Queued is the number of commands and reads in the queue.
func (l *Ledger) Queued() int {
	return len(l.queue) + len(l.urgent) + int(l.writer.vitals.backlog.Load())
}

// Stopped reports whether the latest answer found that the log cannot be trusted.
func (l *Ledger) Stopped() bool { return l.writer.vitals.stopped.Load() }
