package ledger

import (
	"context"
	"errors"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/streams"
)

var (
	errUnreachable = refusal.New(refusal.Unavailable, "The log cannot be reached, so nothing was changed, approved or sent. Try again when the broker is back.")
	errContended   = refusal.New(refusal.Unavailable, "Other writers kept the log busy, and nothing was changed. Try again in a moment.")
	errUnknown     = refusal.New(refusal.CommitUnknown, "The log did not answer in time, so this may or may not have landed. Repeat the same request.")
	errOversized   = refusal.New(refusal.TooLarge, "This change is too large for one commit of the log. Make it smaller.")
)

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
			w.broken = w.cache.failure()
			w.Logger.Error("ALARM: the account is stopped", "error", w.broken)
			continue
		case len(d.events) > 0 || d.saysYes && !w.alone():
			if err = w.append(ctx, d, w.mayDecideAhead(d, batch)); errors.Is(err, streams.ErrConflict) {
				conflicts++
				w.host.Sleep(ctx, w.conflictBackoff(conflicts))
				if caughtUp = false; w.hearWaiting() {
					continue // sooner than asking, and the next append proves it enough
				}
			} else {
				return w.conclude(batch[:d.served], blame(ctx, err, conflicts))
			}
		default:
			w.lastWasRoutine = w.lastWasRoutine && w.alone() // or each part of a batch of reads would ask the broker
			if w.keepIfBehind(); caughtUp {
				return w.conclude(batch[:d.served], nil)
			}
		}
		before := w.chain.Sequence
		if err = w.catchUp(ctx); err != nil {
			return w.conclude(batch, blame(ctx, err, conflicts))
		}
		if caughtUp = true; conflicts == 0 && w.chain.Sequence == before {
			return w.conclude(batch[:d.served], nil)
		}
	}
	w.rollBack()
	return w.conclude(batch, w.broken)
}

// blame tells time lost to other writers from time lost to a silent broker.
func blame(ctx context.Context, err error, conflicts int) error {
	if err != nil && ctx.Err() != nil && conflicts > 1 && !errors.Is(err, streams.ErrUnknown) {
		return errContended
	}
	return err
}

// append puts a draft in the log, or takes it back out of the state.
func (w *writer) append(ctx context.Context, d *draft, decideAhead bool) error {
	var result stored
	if decideAhead {
		w.inARow++
		w.decideAhead(d.served, func() { result = w.store(ctx, d) })
	} else {
		w.inARow = 0
		result = w.store(ctx, d)
	}
	if result.err != nil {
		w.rollBack()
		w.inDoubt = w.inDoubt || errors.Is(result.err, streams.ErrUnknown)
		return result.err
	}
	w.inDoubt = false
	if w.chain = result.chain; result.rotated {
		w.broken = ErrKeyReplaced
	}
	if d.move != nil {
		d.events, d.orders = append(d.move, d.events...), nil
	}
	w.landed(events.Commit{Header: result.header, Format: events.Format, Events: d.events}, result.size, d.orders)
	w.lastWasRoutine, w.pace = w.routine(d), d.took/time.Duration(max(1, d.served))
	w.expect(d, result.took)
	switch {
	case w.ahead != nil:
		w.acknowledged = w.ahead.from
	case w.lastWasRoutine:
		w.acknowledged = w.state.Mark() // it is kept once its callers are on their way
	default:
		w.keep()
	}
	return nil
}

// stored is what came of sending a draft to the broker.
type stored struct {
	err    error
	header events.Header
	size   int
	took   time.Duration
	// chain is the place after it.
	chain   events.Chain
	rotated bool
}

// store signs and appends a draft. It does not touch the state, so the loop may go on deciding.
func (w *writer) store(ctx context.Context, d *draft) stored {
	header := events.Header{Account: w.Account, Sequence: w.chain.Sequence + 1, ID: w.host.NewID(), Time: d.time, Previous: w.chain.Hash}
	message, err := d.encoded.Seal(header, w.Key)
	var rotated *events.Chain
	if err == nil {
		rotated, err = w.afterRotation(d, message)
	}
	if err != nil {
		return stored{err: err}
	}
	result := stored{header: header, size: len(message.Data), chain: w.chain}
	result.chain.Advance(message, header.Time)
	began := w.host.Monotonic()
	err = w.Log.Append(ctx, header.ID, message)
	result.took = w.host.Monotonic().Sub(began)
	w.turn.took(began, began.Add(result.took), err == nil)
	w.vitals.appended(result.took, len(d.events), len(message.Data), err)
	if rotated != nil {
		result.chain, result.rotated = *rotated, true
	}
	result.err = err
	return result
}

// rollBack takes out of the state all that the log has not acknowledged.
func (w *writer) rollBack() {
	w.ahead = nil
	w.undo(w.acknowledged)
	w.keepIfBehind()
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
