package notify

import (
	"context"
	"slices"

	"github.com/countersign-ledger/countersign/internal/concurrent"
)

// signal says that something changed, however many times it did.
type signal chan struct{}

func (s signal) raise() { concurrent.Offer(s, struct{}{}) }

// wait reports whether the signal came before ctx ended.
func (s signal) wait(ctx context.Context) bool {
	select {
	case <-s:
		return true
	case <-ctx.Done():
		return false
	}
}

// workerSet is a goroutine for each key, and how to stop it.
type workerSet[Key comparable] map[Key]func()

// keep stops the jobs that are no longer wanted, and then starts the new ones.
func (c workerSet[Key]) keep(ctx context.Context, wanted []Key, job func(context.Context, Key)) {
	for key, stop := range c {
		if !slices.Contains(wanted, key) {
			stop()
			delete(c, key)
		}
	}
	for _, key := range wanted {
		if c[key] == nil {
			c[key] = concurrent.Spawn(ctx, func(ctx context.Context) { job(ctx, key) })
		}
	}
}
