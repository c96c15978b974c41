package streams_test

import (
	"context"
	"runtime"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/streams"
	"github.com/countersign-ledger/countersign/testharness"
)

func TestAnAppendEndsWithItsContextWhileOthersWait(t *testing.T) {
	t.Parallel()
	nc := testharness.StartBroker(t).Connect(t)
	log := create(t, nc)
	require.NoError(t, admin(t, nc).DeleteStream(t.Context(), stream))
	silent, err := nc.SubscribeSync("countersign.log.*")
	require.NoError(t, err)
	for range 5 {
		go func() { _ = put(t.Context(), log, message(1, "other")) }()
	}
	_, err = silent.NextMsg(patience)
	require.NoError(t, err)

	began := time.Now()
	require.ErrorIs(t, put(within(t, 20*time.Millisecond), log, message(1, "mine")), context.DeadlineExceeded)
	assert.Less(t, time.Since(began), 900*time.Millisecond, "each of the others' tries takes a second")
}

func TestALogThatIsDroppedLeavesNoSubscription(t *testing.T) {
	nc := testharness.StartBroker(t).Connect(t)
	create(t, nc)
	before := nc.NumSubscriptions()
	for sequence := range uint64(3) {
		fill(t, create(t, nc), sequence+1, sequence+1)
	}
	assert.Eventually(t, func() bool { runtime.GC(); return nc.NumSubscriptions() == before }, patience, poll)
}

func TestNothingIsAppendedWhileTheConnectionDrains(t *testing.T) {
	broker := testharness.StartBroker(t)
	nc := broker.Connect(t)
	log := create(t, nc)
	written := fill(t, log, 1, 1)
	before, result := nc.NumSubscriptions(), make(chan error, 1)
	_, err := nc.Subscribe("work", func(*nats.Msg) {
		assert.NoError(t, nc.Drain())
		assert.Eventually(t, func() bool { return nc.NumSubscriptions() <= before }, patience, poll)
		result <- put(within(t, 5*time.Second), log, message(2, "mine"))
	})
	require.NoError(t, err)
	require.NoError(t, nc.Publish("work", nil))
	require.ErrorIs(t, <-result, streams.ErrUnavailable)
	assert.Equal(t, written, contents(t, create(t, broker.Connect(t))))
}
