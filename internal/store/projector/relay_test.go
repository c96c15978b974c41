package projector_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/projections"
)

func TestRelayedViewsReadFromTheLogWhatTheRelayLacks(t *testing.T) {
	b := newBook(t)
	b.fill(5) // before the relay begins
	views := b.open()
	b.relay = views.Relay()
	b.fill(5) // both relayed and already in the log
	ctx, cancel := context.WithCancel(b.ctx)
	done := make(chan error, 1)
	go func() { done <- views.Run(ctx) }()
	b.requireSame(views)

	b.stray()
	b.relay(b.chain, nil, 0, nil)
	b.requireSame(views)
	b.relayedSize = 1 << 30 // dropped at once
	b.fill(5)
	b.relayedSize = 1
	b.fill(5)
	b.requireSame(views)
	require.Zero(t, b.logged.count(rebuilding))

	b.broker.Stop()
	ahead := b.chain
	ahead.Sequence++
	header := events.Header{Sequence: ahead.Sequence, Previous: b.chain.Hash, Time: b.chain.Time}
	b.relay(ahead, &events.Commit{Header: header, Events: purchase(100)}, 1, nil)
	order, err := views.Order(b.ctx, ahead.Sequence, idOf(100))
	require.NoError(t, err, "a relayed commit needs no broker")
	require.Equal(t, events.StatusConfirmed, order.Status)
	cancel()
	require.NoError(t, <-done)
}

func TestACleanStopLeavesNoRelayedCommitOutOfTheViews(t *testing.T) {
	b := newBook(t)
	views := b.open()
	relay := views.Relay()
	ctx, cancel := context.WithCancel(b.ctx)
	done := make(chan error, 1)
	go func() { done <- views.Run(ctx) }()
	b.requireSame(views)

	var late []func()
	b.relay = func(chain events.Chain, commit *events.Commit, size int, orders []*projections.Order) {
		late = append(late, func() { relay(chain, commit, size, orders) })
	}
	for range 10 {
		b.fill(5)
	}
	for _, tell := range late {
		tell()
	}
	cancel()
	require.NoError(t, <-done)
	b.requireSame(views)
}
