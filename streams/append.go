package streams

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/concurrent"
)

var (
	// ErrConflict means that a message was not stored, and never will be,
	// because the log does not end where its writer thought.
	ErrConflict = errors.New("the log does not end where expected")
	// ErrUnknown means that a message may have been stored, or may be yet.
	ErrUnknown = errors.New("it is not known whether the message was stored")
)

const (
	tryTimeout     = time.Second
	leaderlessWait = 10 * time.Second // outlasts an election; a deleted stream looks the same

	codeNoResources jetstream.ErrorCode = 10023
	codeSameIDBusy  jetstream.ErrorCode = 10158
)

// Append stores m at m.Sequence, provided that the log ends just before. The
// id must belong to this message alone.
//
// It returns nil when this very message is in that place, even if an earlier
// call put it there. When an answer is lost it sends the same bytes again until
// it knows, and if ctx ends first the error wraps [ErrUnknown]. Any other error,
// [ErrConflict] among them, means that this call did not and will not store m
// in that place.
func (l *Log) Append(ctx context.Context, id string, m events.Message) error {
	if m.Sequence == 0 {
		return l.failed("append to", errors.New("a message's sequence starts at 1"))
	}
	a := appending{log: l, id: id, message: m, began: time.Now()}
	pause := pauses(time.Millisecond, 100*time.Millisecond)
	for {
		settled, err := a.try(ctx)
		switch {
		case settled && err == nil:
			return nil
		case settled:
			return l.failed("append to", err)
		case l.conn.IsClosed() || !concurrent.Sleep(ctx, pause.NextBackOff()):
			return l.failed("append to", a.abandon(ctx, err))
		}
	}
}

// appending is what is known of one message on its way to the log.
type appending struct {
	log     *Log
	id      string
	message events.Message
	began   time.Time
	// inDoubt is set for good by a try that may have landed, or may land yet.
	// From then on only the message found in that place settles the matter.
	inDoubt bool
}

// try sends the message once. If that settles nothing, err says why.
func (a *appending) try(ctx context.Context) (settled bool, err error) {
	if err := ctx.Err(); err != nil {
		return !a.inDoubt, err
	}
	if a.log.conn.Status() != nats.CONNECTED { // one that drains would not deliver the answer
		return !a.inDoubt, errDisconnected
	}
	ack, err := a.publish(ctx)
	switch {
	case err != nil:
		return a.judge(ctx, err)
	case ack.Duplicate: // the broker compares only ids
		a.inDoubt = a.inDoubt || ack.Sequence == a.message.Sequence
		return a.inspect(ctx, fmt.Errorf("message %d already has the id %q", ack.Sequence, a.id))
	case ack.Sequence != a.message.Sequence:
		return true, fmt.Errorf("message %d was stored as a stray at %d, so the end of the log is missing; restore it from a backup", a.message.Sequence, ack.Sequence)
	}
	return true, nil
}

func (a *appending) publish(ctx context.Context) (*jetstream.PubAck, error) {
	return a.log.publisher.publish(ctx, a.log.conn, &nats.Msg{
		Subject: a.log.inbound,
		Data:    a.message.Data,
		Header: nats.Header{
			jetstream.MsgIDHeader:               {a.id},
			jetstream.ExpectedLastSubjSeqHeader: {strconv.FormatUint(a.message.Sequence-1, 10)},
			signatureHeader:                     {base64.StdEncoding.EncodeToString(a.message.Signature)},
		},
	}, jetstream.PubAck{Stream: streamName(a.log.account), Sequence: a.message.Sequence})
}

// judge works out what a failed try proves. A failure that is not known to come
// before the write, a store error among them, leaves the message in doubt.
func (a *appending) judge(ctx context.Context, failure error) (settled bool, err error) {
	var answer jetstream.APIError
	if refusal, ok := errors.AsType[*jetstream.APIError](failure); ok {
		answer = *refusal
	}
	switch {
	case answer.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence:
		// A deposed leader can say this of a message that its successor stores.
		a.inDoubt = a.inDoubt || a.log.replicated
		return a.inspect(ctx, fmt.Errorf("%w: message %d does not come next (%s)", ErrConflict, a.message.Sequence, answer.Description))
	case answer.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequenceConstant, answer.ErrorCode == codeSameIDBusy:
		a.inDoubt = true // a write is under way, and it may be this one
		return false, failure
	case answer.Code == http.StatusBadRequest, answer.ErrorCode == codeNoResources:
		return a.inspect(ctx, failure)
	case errors.Is(failure, jetstream.ErrNoStreamResponse) && a.log.wasRestored(ctx):
		if a.inDoubt { // an earlier try may have landed in time to be backed up
			return true, fmt.Errorf("%w: %w", ErrUnknown, ErrRestored)
		}
		return true, ErrRestored
	case errors.Is(failure, jetstream.ErrNoStreamResponse):
		return !a.inDoubt && time.Since(a.began) > leaderlessWait, failure
	case neverLeft(failure):
		return !a.inDoubt, failure
	}
	a.inDoubt = true
	return false, failure
}

func neverLeft(err error) bool {
	return errors.Is(err, nats.ErrReconnectBufExceeded) || errors.Is(err, nats.ErrMaxPayload) || errors.Is(err, nats.ErrConnectionDraining)
}

// inspect looks in the message's place after the broker turned a try away.
// Finding nothing there proves nothing about earlier tries.
func (a *appending) inspect(ctx context.Context, refusal error) (settled bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, tryTimeout)
	defer cancel()
	found, err := a.log.get(ctx, a.message.Sequence)
	switch {
	case err != nil || found.Sequence != a.message.Sequence:
		return !a.inDoubt, refusal
	case bytes.Equal(found.Data, a.message.Data) && bytes.Equal(found.Signature, a.message.Signature):
		return true, nil
	}
	return true, fmt.Errorf("%w: another message holds place %d", ErrConflict, found.Sequence)
}

// abandon gives the last failure as text only, since one that settled nothing
// must not be taken for ErrConflict.
func (a *appending) abandon(ctx context.Context, last error) error {
	cause := ctx.Err()
	if cause == nil {
		cause = nats.ErrConnectionClosed
	}
	if a.inDoubt {
		return fmt.Errorf("%w: %w (last try: %s)", ErrUnknown, cause, last.Error())
	}
	return fmt.Errorf("%w (last try: %s)", cause, last.Error())
}
