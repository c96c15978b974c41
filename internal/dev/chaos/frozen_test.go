//go:build chaos

package chaos_test

import (
	"context"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/streams"
	"github.com/countersign-ledger/countersign/testharness"
)

func TestAnExecutorFrozenAfterItsAdmissionDoesNotStartTheSend(t *testing.T) {
	t.Parallel()
	// Past the lease the executor has also given up on the acknowledgement. Woken
	// sooner it accepts it, and only its look at the clock stops the send.
	t.Run("woken after the lease", func(t *testing.T) {
		freezeAfterAdmission(t, func(a events.Admitted) time.Time { return a.LeaseEndsAt })
	})
	t.Run("woken after the send window", func(t *testing.T) {
		freezeAfterAdmission(t, func(a events.Admitted) time.Time { return a.SendBy })
	})
}

func freezeAfterAdmission(t *testing.T, wakeAt func(events.Admitted) time.Time) {
	s, broker := newSite(t), testharness.StartBroker(t)
	brokers := []string{strings.TrimPrefix(broker.URL(), "nats://")}
	s.addServer(t, brokers, "--no-executor")
	executor := s.addExecutor(t, brokers)
	s.signIn(t)

	toBroker := executor.links[0]
	toBroker.holdRepliesAfter(`"type":"` + events.Admitted{}.Type() + `"`)
	order, err := s.agents[0].Propose(t.Context(), intent("frozen", "plain", 100))
	require.NoError(t, err)
	await(t, "the executor asks for its admission", func() bool { return toBroker.is(repliesHeld) })
	thaw := freeze(t, &executor.Process)
	admitted := awaitAdmission(t, broker)
	require.Equal(t, order.ID, admitted.Order)
	toBroker.set(flowing)

	// Revoked, the order gets no second admission, so any request would be the first's.
	_, err = s.admins[0].Revoke(t.Context(), order.ID, client.ReasonRequest{})
	require.NoError(t, err)
	time.Sleep(time.Until(wakeAt(admitted)) + 100*time.Millisecond)
	thaw()

	next, err := s.agents[0].Propose(t.Context(), intent("awake", "plain", 100))
	require.NoError(t, err)
	await(t, "the woken executor sends another order", func() bool { return s.receiver.has(next.ID) })
	require.NoError(t, executor.Signal(syscall.SIGTERM)) // it finishes any send under way
	await(t, "the executor ends", func() bool { return !executor.Running() })
	assert.False(t, s.receiver.has(order.ID), "the frozen send was started")
	_, reason, found := strings.Cut(executor.Output(), "order="+order.ID)
	require.True(t, found, "the executor says why it did not send:\n%s", executor.Output())
	reason, _, _ = strings.Cut(reason, "\n")
	t.Log("the executor said:" + reason)
}

func awaitAdmission(t *testing.T, broker *testharness.Broker) events.Admitted {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	log, err := streams.Open(ctx, broker.Connect(t), account)
	require.NoError(t, err)
	chain := events.Chain{Account: account}
	for message, err := range log.Follow(ctx, 0) {
		require.NoError(t, err)
		commit, err := chain.Read(message)
		require.NoError(t, err)
		for _, event := range commit.Events {
			if admitted, ok := event.(events.Admitted); ok {
				return admitted
			}
		}
	}
	require.FailNow(t, "the admission did not reach the log")
	return events.Admitted{}
}
