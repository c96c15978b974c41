package streams

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/concurrent"
)

const shortRange = 32 // so few are got one by one sooner than a consumer is made and deleted

// Read yields the messages with after < sequence <= through, in order. It
// either reaches through or ends with an error. Where the stream has a hole it
// yields the next message that exists, so that [events.Chain] reports the gap.
func (l *Log) Read(ctx context.Context, after, through uint64) iter.Seq2[events.Message, error] {
	return func(yield func(events.Message, error) bool) {
		r := reader{log: l, after: after, through: through, bounded: true, yield: yield}
		for !r.done() && r.through-r.after > shortRange {
			if !r.consume(ctx) {
				break // the leader has the last word, and gives the reason
			}
		}
		if err := r.getThrough(ctx, through); err != nil {
			yield(events.Message{}, l.failed("read", err))
		}
	}
}

// Follow yields each message after the given sequence, in order, as it
// arrives. It waits out a broker that is down, and stops without an error when
// ctx ends. It ends with an error if it finds the log deleted or restored, or the
// connection closed for good. Holes are passed over as in [Log.Read].
func (l *Log) Follow(ctx context.Context, after uint64) iter.Seq2[events.Message, error] {
	return func(yield func(events.Message, error) bool) {
		r := reader{log: l, after: after, through: math.MaxUint64, yield: yield}
		for ctx.Err() == nil && !r.done() {
			if err := r.follow(ctx); err != nil && ctx.Err() == nil {
				yield(events.Message{}, err)
				return
			}
		}
	}
}

// reader is one pass over a log. It outlives any consumer that feeds it.
type reader struct {
	log            *Log
	after, through uint64
	yield          func(events.Message, error) bool
	// bounded says that all of the messages should exist already.
	bounded bool
	stopped bool
}

func (r *reader) done() bool { return r.stopped || r.after >= r.through }

func (r *reader) deliver(m events.Message) {
	r.after = m.Sequence
	r.stopped = !r.yield(m, nil)
}

// follow runs consumers until one has delivered something and ended. Between
// them it asks the leader, so a broker that allows no consumer is still followed.
func (r *reader) follow(ctx context.Context) error {
	pause := pauses(20*time.Millisecond, 500*time.Millisecond)
	for !r.done() && !r.consume(ctx) && concurrent.Sleep(ctx, pause.NextBackOff()) {
		if r.log.conn.IsClosed() {
			return r.log.failed("follow", nats.ErrConnectionClosed)
		}
		last, err := r.log.Last(ctx)
		if errors.Is(err, ErrNoLog) || errors.Is(err, ErrRestored) {
			return err
		}
		_ = r.getThrough(ctx, last) // what is missed now is asked for again
	}
	return nil
}

func (r *reader) getThrough(ctx context.Context, through uint64) error {
	for !r.stopped && r.after < through {
		m, err := r.log.get(ctx, r.after+1)
		if errors.Is(err, jetstream.ErrMsgNotFound) || m.Sequence > through {
			return fmt.Errorf("messages %d to %d are missing; if that lasts, restore the log from a backup", r.after+1, through)
		}
		if err != nil {
			return err
		}
		r.deliver(m)
	}
	return nil
}

// get asks the stream's leader for the first message at or after a sequence.
func (l *Log) get(ctx context.Context, sequence uint64) (events.Message, error) {
	if !l.conn.IsConnected() {
		return events.Message{}, errDisconnected
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	stored, err := l.stream.GetMsg(ctx, sequence, jetstream.WithGetMsgSubject(l.subject))
	if err != nil {
		return events.Message{}, err
	}
	return newMessage(stored.Sequence, stored.Header, stored.Data), nil
}
