package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/countersign-ledger/countersign/events"
)

// ErrNotAtHead means that the log does not reach its [Config.Head], or differs there.
var ErrNotAtHead = errors.New("acknowledged history is missing; restore the store from a backup")

// load reads the log, from the snapshot if there is one, and checks that it reaches the known head.
func (w *writer) load(ctx context.Context) error {
	if err := w.resume(ctx); err != nil {
		return err
	}
	if err := w.catchUp(ctx); err != nil {
		return err
	}
	if w.chain.Sequence < w.Head.Sequence {
		return fmt.Errorf("the log ends at sequence %d but once reached %d, so %w", w.chain.Sequence, w.Head.Sequence, ErrNotAtHead)
	}
	return w.checkKey()
}

// catchUp reads on to the sequence that the stream's leader reports.
func (w *writer) catchUp(ctx context.Context) error {
	last, err := w.Log.Last(ctx)
	switch {
	case err != nil || last == w.chain.Sequence:
		return err
	case last < w.chain.Sequence:
		// A deposed leader can say this too, so it does not stop the account.
		return fmt.Errorf("the broker says that the log ends at sequence %d, but it has reached %d", last, w.chain.Sequence)
	}
	return w.readThrough(ctx, last)
}

func (w *writer) readThrough(ctx context.Context, last uint64) error {
	for message, err := range w.Log.Read(ctx, w.chain.Sequence, last) {
		if err != nil {
			return err
		}
		if w.accept(message); w.broken != nil {
			return w.broken
		}
	}
	return nil
}

// hearWaiting takes what the feed holds, and reports whether any of it was news.
func (w *writer) hearWaiting() bool {
	before := w.chain.Sequence
	for heard := 0; len(w.feed) > 0 && heard < feedBuffer; heard++ {
		w.hear(<-w.feed)
	}
	return w.chain.Sequence > before
}

// hear takes a message from the feed, which also carries the loop's own
// commits and those that it has caught up with.
func (w *writer) hear(message events.Message) {
	switch {
	case w.broken != nil || message.Sequence <= w.chain.Sequence:
	case message.Sequence == w.chain.Sequence+1:
		w.accept(message)
	default:
		ctx, cancel := w.host.WithTimeout(context.Background(), w.Patience)
		defer cancel()
		_ = w.catchUp(ctx) // a gap stops the account, and any other failure meets the next command
	}
}

func (w *writer) accept(message events.Message) {
	w.rollBack()
	w.turn = turn{}
	if w.broken = w.fold(message); w.broken != nil {
		w.Logger.Error("ALARM: the account is stopped", "error", w.broken)
	}
}

func (w *writer) fold(message events.Message) error {
	commit, err := w.read(message)
	stray := errors.Is(err, events.ErrStray)
	switch {
	case err != nil && !stray:
		return err
	case message.Sequence == w.Head.Sequence && w.chain.Hash != w.Head.Hash:
		return fmt.Errorf("the log up to sequence %d is not the one that was written, so %w", message.Sequence, ErrNotAtHead)
	case stray:
		w.Logger.Warn("ALARM: something else published to the log, with no effect", "error", err)
		w.state.NoteStray(err, w.chain.Time)
		w.afterStray = true
		w.passOn(nil, 0, nil)
		return nil
	}
	if err := cmp.Or(w.foldCommit(commit), w.state.Compile(), w.cache.failure()); err != nil {
		return cmp.Or(w.cache.failure(), err)
	}
	w.landed(commit, len(message.Data), nil)
	w.keep()
	return w.checkNotReplaced()
}
