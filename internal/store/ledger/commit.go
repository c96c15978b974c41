package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/streams"
)

var (
	errUnreachable = refusal.New(refusal.Unavailable, "The log cannot be reached, so nothing was changed, approved or sent. Try again when the broker is back.")
	errContended   = refusal.New(refusal.Unavailable, "Other writers kept the log busy, and nothing was changed. Try again in a moment.")
	errUnknown     = refusal.New(refusal.CommitUnknown, "The log did not answer in time, so this may or may not have landed. Repeat the same request.")
	errOversized   = refusal.New(refusal.TooLarge, "This change is too large for one commit of the log. Make it smaller.")
)

// draft is a batch that is decided and applied, but not yet in the log.
type draft struct {
	// served is how many of the requests are in it.
	served  int
	encoded *events.Batch
	events  []events.Event
	// move comes before the events, if the commit is the log's first in this format.
	move []events.Event
	// saysYes is set when a command succeeded, with events or without.
	saysYes bool
}

// commit makes a draft of the front of a batch durable, deciding it again if it
// must, and leaves each result in its request. It returns how many requests it served.
func (w *writer) commit(ctx context.Context, batch []*request, d *draft) int {
	caughtUp := w.alone()
	for conflicts := 0; w.broken == nil; d = nil {
		if d == nil {
			d = w.decideAll(batch)
		}
		var err error
		switch {
		case w.cache.failure() != nil:
			w.undo(0)
			w.broken = w.cache.failure()
			w.Logger.Error("ALARM: the account is stopped", "error", w.broken)
			continue
		case len(d.events) > 0 || d.saysYes && !w.alone():
			if err = w.append(ctx, d); errors.Is(err, streams.ErrConflict) {
				conflicts++
				w.host.Sleep(ctx, w.conflictBackoff(conflicts))
				if caughtUp = false; w.hearWaiting() {
					continue // sooner than asking, and the next append proves it enough
				}
			} else {
				return w.conclude(batch[:d.served], blame(ctx, err, conflicts))
			}
		case caughtUp:
			return w.conclude(batch[:d.served], nil)
		}
		before := w.chain.Sequence
		if err = w.catchUp(ctx); err != nil {
			return w.conclude(batch, blame(ctx, err, conflicts))
		}
		if caughtUp = true; conflicts == 0 && w.chain.Sequence == before {
			return w.conclude(batch[:d.served], nil)
		}
	}
	return w.conclude(batch, w.broken)
}

// blame tells time lost to other writers from time lost to a silent broker.
func blame(ctx context.Context, err error, conflicts int) error {
	if err != nil && ctx.Err() != nil && conflicts > 1 && !errors.Is(err, streams.ErrUnknown) {
		return errContended
	}
	return err
}

// decideAll stops early for an urgent command or at the end of its slice, but
// only once it has served an ordinary one, so that those always move.
func (w *writer) decideAll(batch []*request) *draft {
	w.readClock()
	w.encoded.Reset()
	d := &draft{encoded: &w.encoded, move: w.chain.Move(), events: make([]events.Event, 0, 2*min(len(batch), maxBatch))}
	_, _ = d.encoded.Add(d.move...) // it fits an empty batch
	began := w.host.Monotonic()
	latest := began
	for _, r := range batch[:min(len(batch), maxBatch)] {
		if !r.Urgent && w.counting() {
			break // it would be decided without a budget
		}
		mark := w.state.Mark()
		err := w.decideOne(r, d)
		if err != nil {
			w.undo(mark)
		}
		if errors.Is(err, errOversized) && len(d.events) > 0 {
			break // it may fit a commit of its own
		}
		r.err = err
		d.served++
		now := w.host.Monotonic()
		w.served[r.sender.ID] += now.Sub(latest)
		if latest = now; !r.Urgent && (w.urgentWaits() || now.Sub(began) > w.Slice) {
			break
		}
	}
	return d
}

func (w *writer) decideOne(r *request, d *draft) (err error) {
	defer func() {
		w.state.Turn = nil
		if fault := recover(); fault != nil {
			err = fmt.Errorf("panic while deciding: %v\n%s", fault, debug.Stack())
		}
	}()
	if r.ctx.Err() != nil {
		return errAbandoned
	}
	if w.state.Turn = &r.turn; !r.Urgent {
		r.turn.Interrupt = w.urgentWaits
	}
	r.turn.Begin(r.readOnly)
	list, err := r.Decide(w.state)
	if r.turn.Deferred() {
		return errDeferred
	}
	if err == nil && len(list) > 0 && w.CheckRoom != nil {
		err = w.CheckRoom(list)
	}
	if err != nil {
		return err
	}
	if err := cmp.Or(w.state.Apply(w.state.Now, list...), w.state.Compile()); err != nil {
		return err
	}
	if r.Then != nil {
		r.turn.Begin(true)
		r.Then(w.state)
	}
	if fits, err := d.encoded.Add(list...); !fits {
		return cmp.Or[error](err, errOversized)
	}
	d.events = append(d.events, list...)
	d.saysYes = d.saysYes || !r.readOnly
	return nil
}

// append puts a draft in the log, or takes it back out of the state.
func (w *writer) append(ctx context.Context, d *draft) error {
	header := events.Header{Account: w.Account, Sequence: w.chain.Sequence + 1, ID: w.host.NewID(), Time: w.state.Now, Previous: w.chain.Hash}
	message, err := d.encoded.Seal(header, w.Key)
	var rotated *events.Chain
	if err == nil {
		rotated, err = w.afterRotation(d, message)
	}
	after := w.meanwhile(message, header.Time)
	if err == nil {
		began := w.host.Monotonic()
		err = w.Log.Append(ctx, header.ID, message)
		w.turn.took(began, w.host.Monotonic(), err == nil)
		w.vitals.appended(w.host.Monotonic().Sub(began), len(d.events), len(message.Data), err)
	}
	if err != nil {
		w.undo(0)
		w.inDoubt = w.inDoubt || errors.Is(err, streams.ErrUnknown)
		return err
	}
	w.inDoubt = false
	w.state.Keep()
	var packed state.TrimBatch
	if w.chain, packed = after(); rotated != nil {
		w.chain, w.broken = *rotated, ErrKeyReplaced
	}
	if d.move != nil {
		d.events = append(d.move, d.events...)
	}
	w.landed(events.Commit{Header: header, Format: events.Format, Events: d.events}, len(message.Data), packed)
	return nil
}

// meanwhile works out, while the loop waits for the broker, the place after a
// commit and the orders that it will push out of memory.
func (w *writer) meanwhile(message events.Message, at time.Time) (await func() (events.Chain, state.TrimBatch)) {
	const worthAGoroutine = 16 << 10
	chain, due := w.chain, w.state.DueForTrim(keptWhole)
	await = sync.OnceValues(func() (events.Chain, state.TrimBatch) {
		chain.Advance(message, at)
		return chain, due.Pack()
	})
	if len(message.Data) >= worthAGoroutine {
		go await()
	}
	return await
}

func (w *writer) undo(to state.Mark) {
	w.state.Undo(to)
	if err := w.state.Compile(); err != nil {
		w.broken = err
	}
}

// conclude lets the requests' own results stand, or after a failure replaces
// them all: even a refusal may have rested on events that never landed.
func (w *writer) conclude(served []*request, failure error) int {
	if errors.Is(failure, streams.ErrRestored) && w.broken == nil {
		w.halt(streams.ErrRestored)
	}
	unreachable := failure != nil && !errors.Is(failure, errContended)
	if unreachable && !w.unreachable && w.broken == nil {
		w.Logger.Error("the log cannot be reached; nothing is approved or sent until it can", "error", failure)
	}
	w.unreachable = unreachable
	w.vitals.stopped.Store(w.broken != nil)
	for _, r := range served {
		r.sequence = w.chain.Sequence
		if failure != nil {
			r.err = w.explain(failure, r)
		}
	}
	return len(served)
}

func (w *writer) explain(failure error, r *request) error {
	switch {
	case errors.Is(w.broken, errArchiveDamaged):
		return errRebuilding
	case errors.Is(w.broken, ErrKeyReplaced):
		return refusal.New(refusal.Unavailable, "The account is stopped on this server: %v.", w.broken)
	case w.broken != nil:
		return refusal.New(refusal.Unavailable, "The account is stopped: %v. An administrator must repair or restore its log.", w.broken)
	case errors.Is(failure, streams.ErrUnknown) && r.err == nil && !r.readOnly:
		return errUnknown
	case errors.Is(failure, errContended):
		return errContended
	}
	return errUnreachable
}
