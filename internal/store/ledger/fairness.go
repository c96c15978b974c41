package ledger

import (
	"context"
	"time"
)

// A writer that loses a conflict must read what it missed before it tries
// again, and a winner with more work is already appending by then. Backing off
// cannot mend that, so it is the winner that leaves a gap from time to time.
const (
	longestGap  = 25 * time.Millisecond
	backoffStep = 500 * time.Microsecond
)

// turnLimits says how many gaps a writer leaves after a turn of what length.
// The second is for a rival that has fallen too far behind to use the first.
var turnLimits = [...]struct {
	length time.Duration
	gaps   time.Duration
}{{50 * time.Millisecond, 1}, {time.Second, 8}}

// turn is a run of one writer's appends with no room between them.
type turn struct {
	// began is when the run began, by each limit's idea of room.
	began [len(turnLimits)]time.Time
	ended time.Time
	// gap is about what another writer needs to catch up, decide and append.
	gap time.Duration
}

func (t *turn) took(began, ended time.Time, landed bool) {
	for i, limit := range turnLimits {
		if !landed || began.Sub(t.ended) > limit.gaps*t.gap {
			t.began[i] = began
		}
	}
	t.ended = ended
	t.gap = min(4*t.ended.Sub(began)+2*time.Millisecond, longestGap)
}

func (w *writer) giveWay() {
	t := &w.turn
	for i, limit := range turnLimits {
		if w.Shared && t.ended.Sub(t.began[i]) > limit.length {
			w.host.Sleep(context.Background(), limit.gaps*t.gap)
			t.began[i] = t.ended
		}
	}
}

func (w *writer) conflictBackoff(conflicts int) time.Duration {
	return w.host.Jitter(time.Duration(min(conflicts, 4)) * backoffStep)
}
