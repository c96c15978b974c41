package ledger

import "github.com/countersign-ledger/countersign/internal/core/state"

const (
	// keptWhole is how many closed orders can be answered without the views.
	keptWhole = 1024
	// trimmedAtOnce is the fewest that are worth a goroutine.
	trimmedAtOnce = 16
	// maxPackingBytes is the most that may wait for the next commit, which may never come.
	maxPackingBytes = 1 << 20
)

// trim moves out of memory the closed orders that were due the last time, and has
// those that are due now packed while commits go on, or if they are large moves them at once.
// The state may hold no draft.
func (w *writer) trim() {
	var packed state.TrimBatch
	if w.packing != nil {
		packed, w.packing = <-w.packing, nil
	}
	w.state.FinishTrim(packed)
	if due := w.state.DueForTrim(keptWhole, trimmedAtOnce); due.Bytes() > maxPackingBytes {
		w.state.FinishTrim(due.Pack())
	} else if len(due) > 0 {
		done := make(chan state.TrimBatch, 1)
		go func() { done <- due.Pack() }()
		w.packing = done
	}
}
