package backup

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/streams"
)

// stage is an account's stream while it is filled. It stores messages under the
// log's subject but listens on another, so no writer can append to it, and
// nothing is sent without an append. Package streams refuses to open it.
type stage struct {
	js       jetstream.JetStream
	account  string
	replicas int
}

func (s stage) name() string       { return "COUNTERSIGN_" + s.account }
func (s stage) subject() string    { return "countersign.restore." + s.account }
func (s stage) logSubject() string { return "countersign.log." + s.account }

// find returns the account's stream if it has one, and whether that is a stage.
func (s stage) find(ctx context.Context) (stream jetstream.Stream, staged bool, err error) {
	stream, err = s.js.Stream(ctx, s.name())
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil, false, nil
	}
	if err != nil {
		return nil, false, fmt.Errorf("look for stream %s: %w", s.name(), err)
	}
	return stream, slices.Contains(stream.CachedInfo().Config.Subjects, s.subject()), nil
}

// create makes an empty stage, in place of any that an earlier restore left.
func (s stage) create(ctx context.Context) error {
	_, staged, err := s.find(ctx)
	if staged {
		err = s.js.DeleteStream(ctx, s.name())
	}
	if err != nil {
		return err
	}
	config := streams.RestoredConfig(s.account, s.replicas)
	config.Subjects = []string{s.subject()}
	config.SubjectTransform = &jetstream.SubjectTransformConfig{Source: s.subject(), Destination: s.logSubject()}
	_, err = s.js.CreateStream(ctx, config)
	return err
}

// put adds no header but the signature, since a stray may fill a whole message.
func (s stage) put(ctx context.Context, m events.Message) error {
	message := &nats.Msg{Subject: s.subject(), Data: m.Data}
	if len(m.Signature) > 0 {
		message.Header = nats.Header{"Countersign-Signature": {base64.StdEncoding.EncodeToString(m.Signature)}}
	}
	ack, err := s.js.PublishMsg(ctx, message)
	if err != nil {
		return fmt.Errorf("store message %d: %w", m.Sequence, err)
	}
	if ack.Sequence != m.Sequence {
		return fmt.Errorf("message %d was stored at %d, so something else is writing to the stream", m.Sequence, ack.Sequence)
	}
	return nil
}

// open turns the stage into a log, in one step.
func (s stage) open(ctx context.Context) error {
	_, err := s.js.UpdateStream(ctx, streams.RestoredConfig(s.account, s.replicas))
	return err
}
