package service

import "github.com/countersign-ledger/countersign/internal/store/ledger"

// Appended is one try to put a commit in the log.
type Appended = ledger.Appended

// Observe sets who hears of each append. It runs in the loop, so it must not block.
func (a Account) Observe(observer func(Appended)) { a.Ledger.Observe(observer) }

// Progress is what can be known of an account without waiting for its loop.
type Progress struct {
	Queued            int
	Sequence, ViewLag uint64
	Stopped           bool
}

// Progress says how far the log and the views have got.
func (a Account) Progress() Progress {
	reached, sequence := a.Views.Reached(), a.Ledger.Head().Sequence
	return Progress{Queued: a.Ledger.Queued(), Sequence: sequence, ViewLag: sequence - min(reached, sequence), Stopped: a.Ledger.Stopped()}
}
