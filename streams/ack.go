package streams

import (
	"context"
	"fmt"
	"runtime"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// publisher sends one message at a time, and waits for its acknowledgement.
//
// It is ours because whole orders are slower with the library's PublishMsg, which passes each answer
// through one more goroutine, and decodes even the usual one. That costs a lone caller about 5% of its orders.
type publisher struct {
	// busy is a lock that can be waited for with a context.
	busy    chan struct{}
	inbox   string
	answers chan *nats.Msg
	late    *time.Timer
	// sent gives each message a reply subject of its own, so that no late answer is taken for another's.
	sent uint64
}

// publish fails with the errors of [jetstream.JetStream.PublishMsg], except that it waits
// out [tryTimeout] if the connection is closed or made to reconnect meanwhile.
func (p *publisher) publish(ctx context.Context, conn *nats.Conn, m *nats.Msg, usual jetstream.PubAck) (*jetstream.PubAck, error) {
	select {
	case p.busy <- struct{}{}:
		defer func() { <-p.busy }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if p.answers == nil {
		const lateAnswers = 64
		inbox, answers := conn.NewInbox()+".", make(chan *nats.Msg, lateAnswers)
		subscription, err := conn.ChanSubscribe(inbox+"*", answers)
		if err != nil {
			return nil, err
		}
		// A Log is never closed, and its connection may long outlive it.
		runtime.AddCleanup(p, func(s *nats.Subscription) { go func() { _ = s.Unsubscribe() }() }, subscription)
		p.inbox, p.answers, p.late = inbox, answers, time.NewTimer(tryTimeout)
	}
	p.sent++
	m.Reply = p.inbox + strconv.FormatUint(p.sent, 10)
	if err := conn.PublishMsg(m); err != nil {
		return nil, err
	}
	p.late.Reset(tryTimeout)
	for {
		select {
		case answer := <-p.answers:
			if answer.Subject == m.Reply {
				return readAck(answer, usual)
			}
		case <-p.late.C:
			return nil, context.DeadlineExceeded
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func readAck(answer *nats.Msg, usual jetstream.PubAck) (*jetstream.PubAck, error) {
	if string(answer.Data) == `{"stream":"`+usual.Stream+`","seq":`+strconv.FormatUint(usual.Sequence, 10)+"}" {
		return &usual, nil
	}
	var ack struct {
		jetstream.PubAck
		Error *jetstream.APIError `json:"error"`
	}
	switch err := json.Unmarshal(answer.Data, &ack); {
	case len(answer.Data) == 0 && answer.Header.Get("Status") == "503":
		return nil, jetstream.ErrNoStreamResponse
	case err == nil && ack.Error != nil:
		return nil, fmt.Errorf("nats: %w", ack.Error)
	case err != nil || ack.Stream == "":
		return nil, jetstream.ErrInvalidJSAck
	}
	return &ack.PubAck, nil
}
