package executor

import (
	"context"
	"time"

	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
	"github.com/countersign-ledger/countersign/projections"
)

const (
	// tick is how often timer queues are read against the clock. New work does not
	// wait for it.
	tick = 100 * time.Millisecond
	// retryPause is the wait after the ledger could not take a command.
	retryPause = 500 * time.Millisecond
)

// watchOrders has the loop call notice for every open order now, and for an
// order again whenever a commit names it. It returns once the first pass is
// made, or ctx has ended.
func watchOrders(ctx context.Context, l *ledger.Ledger, notice func(*decide.State, *projections.Order)) {
	l.WatchOrders(notice)
	firstPass(ctx, l, func(s *decide.State) {
		for order := range s.OpenOrders() {
			notice(s, order)
		}
	})
}

// firstPass returns once the loop has run look, or ctx has ended.
func firstPass(ctx context.Context, l *ledger.Ledger, look func(*decide.State)) {
	for {
		if _, err := l.Read(ctx, func(s *decide.State) error { look(s); return nil }); err == nil || !l.Host().Sleep(ctx, retryPause) {
			return
		}
	}
}
