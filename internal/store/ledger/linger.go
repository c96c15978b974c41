package ledger

import (
	"cmp"
	"slices"
	"time"
)

// The callers of a commit tend to come straight back with their next step. A loop that
// stored the first of them at once would sync for that one alone, and the rest would wait
// out that sync and then their own. So it waits a moment for as many as there were.
const (
	// lingerFrom is the fewest commands that are worth waiting for, and lingerFor the most.
	// Past that, a sync costs each of them little, and the others had better work meanwhile.
	lingerFrom, lingerFor = 4, 32
	// maxLinger bounds the wait, which is also no longer than four appends.
	maxLinger = 5 * time.Millisecond
	// maxRest bounds the commits after which the loop does not wait, because waits have run out.
	maxRest = 256
)

// expected is how many commands the loop waits for, and until when.
type expected struct {
	commands int
	until    time.Time
}

// rest keeps the loop from waiting where that does not pay. A client with few connections,
// for one, sends no more until it has the answers that are being held back.
type rest struct{ commits, left int }

// after notes how a wait ended. Rests grow while a third of the waits run out.
func (r *rest) after(ranOut bool) {
	if !ranOut {
		r.commits /= 2
		return
	}
	r.commits = min(4*r.commits+3, maxRest)
	r.left = r.commits
}

// resting counts off a commit.
func (r *rest) resting() bool {
	r.left = max(r.left-1, -1)
	return r.left >= 0
}

// expect follows the append of a draft. It counts the commands that were under way. The next
// step of an order with a destination waits on its receiver, and holding back others would leave that idle.
func (w *writer) expect(d *draft, took time.Duration) {
	if w.rest.resting() || d.toSend {
		w.expected = expected{}
		return
	}
	w.expected = expected{
		commands: min(d.served+len(w.taken)+len(w.queue), lingerFor),
		until:    w.host.Monotonic().Add(cmp.Or(w.Linger, min(4*took, maxLinger))),
	}
}

// linger adds to a batch the commands that are expected, and decides them a few at a time.
// The draft is then as one that was decided ahead, and is undone on the same terms. An urgent command ends the wait.
func (w *writer) linger(batch []*request) []*request {
	want, have := w.expected.commands, len(batch)+len(w.queue)
	if want < lingerFrom || have == 0 || have >= want || !w.mayLinger(batch) {
		return batch
	}
	var over <-chan time.Time
	if w.driver == nil {
		over = time.After(w.expected.until.Sub(w.host.Monotonic()))
	}
	for (len(batch) == 0 || w.decideEarly(batch, want)) && len(batch) < want {
		if w.driver != nil && len(w.queue) == 0 {
			break // nothing arrives during a step
		}
		queue, several := w.queue, (<-chan struct{})(nil)
		if len(queue) == 0 {
			queue, several = nil, w.several(min(w.BusyFrom/8, want-len(batch)))
		}
		select {
		case <-several:
		case r := <-queue:
			batch = append(batch, r)
		case r := <-w.urgent:
			return slices.Insert(batch, 0, r)
		case <-over:
			w.rest.after(true)
			return batch
		}
	}
	w.rest.after(false)
	return batch
}

func (w *writer) mayLinger(batch []*request) bool {
	stopping := w.urgentWaits() || len(batch) > 0 && batch[0].Urgent
	owed := w.behind || len(w.unwatched) > 0 // to a backlog, or to watchers
	return !stopping && !owed && w.broken == nil && !w.counting() && w.host.Monotonic().Before(w.expected.until)
}
