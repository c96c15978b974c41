package ledger

import (
	"cmp"

	"github.com/countersign-ledger/countersign/events"
)

// countedAtOnce is how many archived orders are counted between looks for a stop.
const countedAtOnce = 2048

// foldCommit takes another writer's commit. A loop that is serving counts a new
// budget's past orders a few at a time, and meanwhile serves only what is urgent.
func (w *writer) foldCommit(commit events.Commit) error {
	if !w.serving {
		return w.state.Fold(commit)
	}
	if w.state.Counting() {
		return w.state.FoldUncounted(commit) // the loop's next turn counts on
	}
	return cmp.Or(w.state.FoldUncounted(commit), w.state.CountLate(countedAtOnce))
}

func (w *writer) counting() bool { return w.broken == nil && w.state.Counting() }

func (w *writer) countMore() {
	if !w.counting() {
		return
	}
	if err := w.state.CountLate(countedAtOnce); err != nil || w.cache.failure() != nil {
		w.halt(cmp.Or(w.cache.failure(), err))
	}
}
