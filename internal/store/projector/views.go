// Package projector keeps SQLite views of one account's orders and budget, for
// listing and for history. Every message of the log is checked, here or by
// the loop that relays it. It stores its
// place in the same transaction as the rows, so it resumes where it stopped.
// The views are a cache: a file that is missing, damaged or out of step with
// the log is built again.
package projector

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/streams"
)

// Views is one account's views. Its readers are safe for concurrent use. They
// wait until [Views.Run] has checked the file against the log and caught up.
type Views struct {
	log    *streams.Log
	logger *slog.Logger
	origin events.Chain // the place before the first message
	gate   *gate
	relay  *relay // nil unless a loop in this process feeds the views

	closing    context.Context
	beginClose context.CancelFunc

	running sync.Mutex // held by Run, and guards the rest
	file    *file
	store   *store
}

// Open locks the file at path, and makes it if need be. It refuses a file that
// another projector is using, and the database of another program. The key may
// be any that the log has had.
func Open(path string, log *streams.Log, account string, key ed25519.PublicKey, logger *slog.Logger) (*Views, error) {
	file, err := lockFile(path)
	if err != nil {
		return nil, err
	}
	if logger == nil {
		logger = slog.New(slog.DiscardHandler)
	}
	v := &Views{
		log:    log,
		logger: logger.With("account", account, "views", file.path),
		origin: events.Chain{Account: account, Trusted: key},
		gate:   newGate(),
		file:   file,
	}
	if err := v.open(); err != nil {
		return nil, errors.Join(fmt.Errorf("open the views: %w", err), file.unlock())
	}
	v.closing, v.beginClose = context.WithCancel(context.Background())
	return v, nil
}

func (v *Views) open() (err error) {
	if err := v.file.prepare(v.logger); err != nil {
		return err
	}
	v.store, err = openStore(v.file.path, v.origin)
	if isStale(err) {
		return v.rebuild(err)
	}
	return err
}

// rebuild replaces the store with an empty one.
func (v *Views) rebuild(why error) (err error) {
	if v.store != nil && v.store.checker.Damaged() {
		why = errDamaged // which SQLite calls an I/O error
	}
	v.logger.Warn("rebuilding the views from the log", "reason", why)
	v.gate.withdraw()
	_ = v.store.close() // its contents no longer matter
	if err := v.file.empty(v.logger); err != nil {
		return err
	}
	v.store, err = openStore(v.file.path, v.origin)
	return err
}

// Run follows the log until ctx ends or the views are closed, then writes what
// it has gathered and returns nil. It waits out a broker that is unreachable.
// After an error, readers fail too.
func (v *Views) Run(ctx context.Context) error {
	if !v.running.TryLock() {
		return errors.New("the views are already following the log")
	}
	defer v.running.Unlock()
	if v.closing.Err() != nil {
		return nil
	}
	if err := v.gate.failure(); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(v.closing, cancel)()

	v.gate.start()
	err := v.keepUp(ctx)
	if err != nil {
		err = fmt.Errorf("the views of account %q have stopped: %w", v.origin.Account, err)
	}
	v.gate.stop(err)
	return err
}

// keepUp rebuilds whenever the file is in doubt. A fault that comes back before
// the rebuild has caught up lies in the log, and is final.
func (v *Views) keepUp(ctx context.Context) error {
	if v.store == nil { // an earlier run ended while it waited for the disk
		if err := v.open(); err != nil {
			return err
		}
	}
	for rebuilt := false; ; {
		f := follower{log: v.log, logger: v.logger, gate: v.gate, store: v.store, relay: v.relay}
		err := f.run(ctx)
		switch {
		case err == nil:
			return nil
		case !v.store.present():
			err = errDeleted
		case isDiskTrouble(err):
		case !isStale(err), rebuilt && !f.caughtUp:
			return err
		}
		if isStale(err) {
			err, rebuilt = v.rebuild(err), true
		}
		if isDiskTrouble(err) {
			err = v.reopen(ctx, err)
		}
		if err != nil || ctx.Err() != nil {
			return err
		}
	}
}

// Close stops [Views.Run], waits for it, and frees the file.
func (v *Views) Close() error {
	v.beginClose()
	v.running.Lock()
	defer v.running.Unlock()
	v.gate.stop(errors.New("the views are closed"))
	return errors.Join(v.store.close(), v.file.unlock())
}
