package projector

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/concurrent"
	"github.com/countersign-ledger/countersign/streams"
)

const (
	saveAfter   = 500 * time.Millisecond // unless a reader waits; most orders close within it, and are written once
	lookEvery   = time.Second            // how soon an idle projector notices that its file is gone or damaged
	brokerPause = 250 * time.Millisecond
)

// follower feeds one store from the log.
type follower struct {
	log    *streams.Log
	logger *slog.Logger
	gate   *gate
	store  *store
	relay  *relay

	folder *folder
	// end is where the log ended at the start. Readers see nothing earlier.
	end      uint64
	caughtUp bool
	// overdue fires when unsaved commits have waited long enough.
	overdue <-chan time.Time
}

// run returns nil only when ctx has ended.
func (f *follower) run(ctx context.Context) error {
	if err := f.awaitMatch(ctx); err != nil || ctx.Err() != nil {
		return err
	}
	f.folder = newFolder(f.store)
	if err := f.save(); err != nil {
		return err
	}
	deliveries, after := make(chan delivery), f.folder.chain.Sequence
	defer concurrent.Spawn(ctx, func(ctx context.Context) {
		if f.relay != nil {
			f.feedRelayed(ctx, after, deliveries)
		} else {
			f.feed(ctx, after, math.MaxUint64, deliveries)
		}
	})()
	return f.loop(ctx, deliveries)
}

// awaitMatch tries match until the broker answers or ctx ends.
func (f *follower) awaitMatch(ctx context.Context) error {
	for first := true; ; first = false {
		err := f.match(ctx)
		switch {
		case ctx.Err() != nil:
			return nil //nolint:nilerr // an interrupted try is no failure
		case err == nil, isStale(err), errors.Is(err, streams.ErrNoLog):
			return err
		case first:
			f.logger.Warn("the views are waiting for the broker", "error", err)
		}
		concurrent.Sleep(ctx, brokerPause)
	}
}

// match checks that the views came from this log. The hash of their last
// commit vouches for all the commits before it.
func (f *follower) match(ctx context.Context) (err error) {
	saved := f.store.saved
	f.end, err = f.log.Last(ctx)
	switch {
	case err != nil:
		return err
	case saved.chain.Sequence > f.end:
		return stale("the file has read to message %d, but the log ends at %d", saved.chain.Sequence, f.end)
	case saved.lastCommit == 0:
		return nil
	}
	for message, err := range f.log.Read(ctx, saved.lastCommit-1, saved.lastCommit) {
		if err != nil || events.Hash(message.Data) == saved.chain.Hash {
			return err
		}
	}
	return stale("commit %d of the log is not the one that the file has read", saved.lastCommit)
}

// delivery is one of its fields.
type delivery struct {
	message events.Message
	checked *checked
	err     error
}

// feed delivers from the broker, and returns how far it got.
func (f *follower) feed(ctx context.Context, after, through uint64, to chan<- delivery) uint64 {
	for message, err := range f.log.Follow(ctx, after) {
		concurrent.Send(ctx, to, delivery{message: message, err: err})
		if after = max(after, message.Sequence); after >= through || ctx.Err() != nil {
			break
		}
	}
	return after
}

func (f *follower) loop(ctx context.Context, deliveries <-chan delivery) (err error) {
	look := time.NewTicker(lookEvery)
	defer look.Stop()
	for err == nil {
		select {
		case <-ctx.Done():
			if err := f.takeRelayed(); err != nil {
				return err
			}
			return f.save()
		case d := <-deliveries:
			err = f.take(d)
		case <-f.gate.nudge:
			err = f.saveIfDue()
		case <-f.overdue:
			err = f.save()
		case <-look.C:
			if err = errDeleted; f.store.present() {
				err = f.store.inspect(ctx)
			}
		case err = <-f.store.damage:
		}
	}
	return err
}

func (f *follower) take(d delivery) error {
	if d.err != nil {
		return errors.Join(d.err, f.folder.save())
	}
	commit, err := d.read(&f.folder.chain)
	switch {
	case errors.Is(err, events.ErrStray):
		f.logger.Warn("skipped a stray message in the log", "sequence", d.message.Sequence, "error", err)
	case err != nil:
		return errors.Join(staleError{err}, f.folder.save())
	default:
		if err := f.folder.fold(commit); err != nil {
			return err
		}
	}
	if f.overdue == nil {
		f.overdue = time.After(saveAfter)
	}
	return f.saveIfDue()
}

// read moves a chain past a delivery.
func (d delivery) read(chain *events.Chain) (*checked, error) {
	switch c := d.checked; {
	case c == nil:
		commit, err := chain.Read(d.message)
		return &checked{Commit: commit, size: len(d.message.Data)}, err
	case c.Sequence != chain.Sequence+1 || c.Previous != chain.Hash:
		return nil, fmt.Errorf("commit %d does not follow the last that the views have read", c.Sequence)
	default:
		*chain = c.chain
		return c, nil
	}
}

func (f *follower) saveIfDue() error {
	sequence := f.folder.chain.Sequence
	awaited := sequence >= f.end && (!f.caughtUp || f.gate.awaited(sequence))
	if awaited || f.folder.full() {
		return f.save()
	}
	return nil
}

func (f *follower) save() error {
	f.overdue = nil
	if err := f.folder.chain.CheckTrusted(); err != nil && f.folder.chain.Sequence >= f.end {
		return staleError{err}
	}
	if err := f.folder.save(); err != nil {
		return err
	}
	if sequence := f.folder.chain.Sequence; sequence >= f.end {
		f.caughtUp = true
		f.gate.publish(f.store, sequence)
	}
	return nil
}
