package streams_test

import (
	"context"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/streams"
	"github.com/countersign-ledger/countersign/testharness"
)

// network is one log, seen through a proxy and directly.
type network struct {
	proxy           *testharness.Proxy
	conn            *nats.Conn
	proxied, direct *streams.Log
}

func startNetwork(t *testing.T) network {
	t.Helper()
	broker := testharness.StartBroker(t)
	proxy := testharness.StartProxy(t, broker.URL())
	conn := proxy.Connect(t)
	return network{proxy: proxy, conn: conn, proxied: create(t, conn), direct: create(t, broker.Connect(t))}
}

// appendIntoFault returns once the message has reached the log, or been lost.
func (n network) appendIntoFault(ctx context.Context, t *testing.T, m events.Message, lands bool) <-chan error {
	t.Helper()
	if lands {
		n.proxy.DropReplies()
	} else {
		n.proxy.BlackHole()
	}
	sent, result := n.conn.Stats().OutMsgs, make(chan error, 1)
	go func() { result <- put(ctx, n.proxied, m) }()
	require.Eventually(t, func() bool {
		last, err := n.direct.Last(t.Context())
		return err == nil && n.conn.Stats().OutMsgs > sent && (last == m.Sequence) == lands
	}, patience, poll)
	<-n.proxy.Dropped()
	return result
}

func TestAppendTakesOneRoundTrip(t *testing.T) {
	nc := testharness.StartBroker(t).Connect(t)
	log := create(t, nc)
	before := nc.Stats().OutMsgs
	fill(t, log, 1, 10)
	assert.Equal(t, before+10, nc.Stats().OutMsgs)
}

func TestAppendConflicts(t *testing.T) {
	log := create(t, testharness.StartBroker(t).Connect(t))
	written := fill(t, log, 1, 2)
	otherSignature := written[1]
	otherSignature.Signature = []byte("another")
	for name, m := range map[string]events.Message{
		"the first place":   message(1, "late"),
		"the last place":    message(2, "late"),
		"past the end":      message(4, "early"),
		"another signature": otherSignature,
	} {
		require.ErrorIs(t, put(t.Context(), log, m), streams.ErrConflict, name)
	}
	assert.Equal(t, written, contents(t, log))
}

func TestAppendingAgainStoresOnce(t *testing.T) {
	log := create(t, testharness.StartBroker(t).Connect(t))
	written := fill(t, log, 1, 2)
	fill(t, log, 1, 2)
	assert.Equal(t, written, contents(t, log))
}

func TestAReusedIDIsNotTakenForSuccess(t *testing.T) {
	log := create(t, testharness.StartBroker(t).Connect(t))
	require.NoError(t, log.Append(t.Context(), "same", message(1, "a")))
	require.ErrorContains(t, log.Append(t.Context(), "same", message(2, "a")), "already has the id")
	assert.Len(t, contents(t, log), 1)
}

func TestTheLargestCommitFitsAndALargerMessageIsRefused(t *testing.T) {
	log := create(t, testharness.StartBroker(t).Connect(t))
	largest := events.Message{Sequence: 1, Data: make([]byte, 769<<10), Signature: make([]byte, 64)}
	require.NoError(t, log.Append(t.Context(), "largest", largest))
	err := log.Append(t.Context(), "larger", events.Message{Sequence: 2, Data: make([]byte, 1<<20)})
	require.ErrorIs(t, err, nats.ErrMaxPayload)
	require.NotErrorIs(t, err, streams.ErrUnknown)
	assert.Equal(t, []events.Message{largest}, contents(t, log))
}

func TestLostAcknowledgementOfAMessageThatLanded(t *testing.T) {
	t.Parallel()
	n, mine := startNetwork(t), message(1, "mine")
	result := n.appendIntoFault(within(t, patience), t, mine, true)
	later := fill(t, n.direct, 2, 2)
	n.proxy.Heal()
	require.NoError(t, <-result)
	assert.Equal(t, append([]events.Message{mine}, later...), contents(t, n.direct))
}

func TestALostMessageIsSentAgain(t *testing.T) {
	t.Parallel()
	n, mine := startNetwork(t), message(1, "mine")
	result := n.appendIntoFault(within(t, patience), t, mine, false)
	n.proxy.Heal()
	require.NoError(t, <-result)
	assert.Equal(t, []events.Message{mine}, contents(t, n.direct))
}

func TestALostMessageThatWasOvertakenConflicts(t *testing.T) {
	t.Parallel()
	n := startNetwork(t)
	result := n.appendIntoFault(within(t, patience), t, message(1, "mine"), false)
	theirs := fill(t, n.direct, 1, 1)
	n.proxy.Heal()
	require.ErrorIs(t, <-result, streams.ErrConflict)
	assert.Equal(t, theirs, contents(t, n.direct))
}

func TestAnUnresolvedAppendIsUnknown(t *testing.T) {
	t.Parallel()
	for _, lands := range []bool{true, false} {
		n := startNetwork(t)
		ctx, cancel := context.WithCancel(t.Context())
		result := n.appendIntoFault(ctx, t, message(1, "mine"), lands)
		cancel()
		require.ErrorIs(t, <-result, streams.ErrUnknown)
	}
}

func TestClosingTheConnectionLeavesAnAppendUnknown(t *testing.T) {
	n := startNetwork(t)
	result := n.appendIntoFault(t.Context(), t, message(1, "mine"), true)
	n.conn.Close()
	assert.ErrorIs(t, <-result, streams.ErrUnknown)
}

func TestAnEmptyPlaceProvesNothingAboutALostMessage(t *testing.T) {
	t.Parallel()
	n := startNetwork(t)
	ctx, cancel := context.WithCancel(t.Context())
	result := n.appendIntoFault(ctx, t, message(2, "mine"), false)
	received := n.conn.Stats().InMsgs
	n.proxy.Heal()
	const twoRefusalsAndTwoReads = 4
	require.Eventually(t, func() bool { return n.conn.Stats().InMsgs >= received+twoRefusalsAndTwoReads }, patience, poll)
	cancel()
	err := <-result
	require.ErrorIs(t, err, streams.ErrUnknown)
	assert.NotErrorIs(t, err, streams.ErrConflict)
}

func TestWhileDisconnectedEverythingFailsAndNothingIsSentLater(t *testing.T) {
	t.Parallel()
	n := startNetwork(t)
	n.proxy.Cut()
	require.Eventually(t, n.conn.IsReconnecting, patience, poll)

	err := put(t.Context(), n.proxied, message(1, "mine"))
	require.ErrorContains(t, err, "not connected")
	require.NotErrorIs(t, err, streams.ErrUnknown)
	_, err = n.proxied.Last(t.Context())
	require.ErrorContains(t, err, "not connected")
	_, err = collect(n.proxied.Read(t.Context(), 0, 100))
	require.ErrorContains(t, err, "not connected")

	n.proxy.Heal()
	require.Eventually(t, n.conn.IsConnected, patience, poll)
	assert.Empty(t, contents(t, n.proxied))
}

func TestAppendNeverRecreatesADeletedLog(t *testing.T) {
	nc := testharness.StartBroker(t).Connect(t)
	log := create(t, nc)
	require.NoError(t, admin(t, nc).DeleteStream(t.Context(), stream))
	require.Error(t, put(within(t, 100*time.Millisecond), log, message(1, "mine")))
	_, err := log.Last(t.Context())
	assert.ErrorIs(t, err, streams.ErrNoLog)
}

// answeredBy is a log whose appends go to a function in place of its stream.
func answeredBy(t *testing.T, answer nats.MsgHandler) *streams.Log {
	t.Helper()
	nc := testharness.StartBroker(t).Connect(t)
	log := create(t, nc)
	require.NoError(t, admin(t, nc).DeleteStream(t.Context(), stream))
	_, err := nc.Subscribe("countersign.log.*", answer)
	require.NoError(t, err)
	return log
}

// While leadership changes hands, two servers can take one message: one stores
// it, and the other answers first. Here only the second is left to ask.
func TestAnAnswerThatAnotherLeaderMayOutdateLeavesAnAppendUnknown(t *testing.T) {
	t.Parallel()
	for name, answer := range map[string]string{
		"a duplicate in its own place": `{"stream": "S", "seq": 1, "duplicate": true}`,
		"another write is under way":   `{"error": {"code": 400, "err_code": 10164}}`,
	} {
		ctx, cancel := context.WithCancel(t.Context())
		tries := 0
		log := answeredBy(t, func(m *nats.Msg) {
			assert.NoError(t, m.Respond([]byte(answer)))
			if tries++; tries == 3 {
				cancel()
			}
			answer = `{"error": {"code": 400}}` // by itself, this would settle the matter
		})
		assert.ErrorIs(t, put(ctx, log, message(1, "mine")), streams.ErrUnknown, name)
	}
}

func TestALateAcknowledgementIsNotTakenForTheNextMessages(t *testing.T) {
	t.Parallel()
	first, giveUp := context.WithCancel(t.Context())
	var unanswered *nats.Msg
	log := answeredBy(t, func(m *nats.Msg) {
		if unanswered == nil {
			unanswered = m
			giveUp()
			return
		}
		assert.NoError(t, unanswered.Respond([]byte(`{"stream": "S", "seq": 1}`)))
		assert.NoError(t, m.Respond([]byte(`{"error": {"code": 400, "err_code": 10071}}`)))
	})
	require.ErrorIs(t, put(first, log, message(1, "first")), streams.ErrUnknown)
	require.ErrorIs(t, put(t.Context(), log, message(1, "second")), streams.ErrConflict)
}

func TestAnAnswerThatIsNoAcknowledgementLeavesAnAppendUnknown(t *testing.T) {
	t.Parallel()
	for _, answer := range []string{"", "+OK", "null", `{"seq":1}`, `{"stream": "S", "seq": 1} and more`} {
		ctx, cancel := context.WithCancel(t.Context())
		tries := 0
		log := answeredBy(t, func(m *nats.Msg) {
			assert.NoError(t, m.Respond([]byte(answer)))
			if tries++; tries == 2 {
				cancel()
			}
		})
		assert.ErrorIs(t, put(ctx, log, message(1, "mine")), streams.ErrUnknown, answer)
	}
}
