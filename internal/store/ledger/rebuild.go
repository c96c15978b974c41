package ledger

import (
	"context"
	"errors"
	"fmt"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

var (
	// errArchiveDamaged stops an account only until its state is rebuilt.
	errArchiveDamaged = errors.New("the archive of closed orders is damaged")
	errRebuilding     = refusal.New(refusal.Unavailable, "The archive of closed orders is damaged, and is being rebuilt from the log. Nothing was changed. Try again shortly.")
)

// rebuild replaces a state whose archive is damaged with one read from the log.
// It stops where the watchers have heard to, so they miss no commit and hear none twice.
func (w *writer) rebuild(ctx context.Context) {
	heard := *w.published.Load()
	_ = w.cache.archive.Close() // it is about to be emptied
	fresh := newWriter(w.Config)
	err := fresh.readTo(ctx, heard)
	fresh.cache.saving.Wait()
	if err != nil {
		if fresh.broken != nil {
			w.broken = errors.New(err.Error()) // whatever it is, another try would meet it too
		}
		fresh.broken = err
		fresh.closeCache()
		w.Logger.Error("the state could not be rebuilt from the log", "error", err)
		return
	}
	w.state, w.chain, w.afterStray, w.broken = fresh.state, fresh.chain, fresh.afterStray, nil
	w.packing = fresh.packing
	w.cache.archive, w.cache.work, w.cache.exists = fresh.cache.archive, fresh.cache.work, fresh.cache.exists
	w.vitals.stopped.Store(false)
	w.Logger.Warn("rebuilt the state from the log, and the account goes on")
	_ = w.catchUp(ctx) // a failure meets the next command
}

// readTo loads the log as far as a place that it is known to have reached.
func (w *writer) readTo(ctx context.Context, place events.Chain) error {
	w.Head = Head{Sequence: place.Sequence, Hash: place.Hash}
	if err := w.resume(ctx); err != nil {
		return err
	}
	if err := w.readThrough(ctx, place.Sequence); err != nil {
		return err
	}
	if w.chain.Sequence != place.Sequence {
		return fmt.Errorf("the log gave %d of its %d messages", w.chain.Sequence, place.Sequence)
	}
	return nil
}
