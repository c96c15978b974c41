package acceptance_test

import (
	"crypto/ed25519"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/streams"
	"github.com/countersign-ledger/countersign/testharness"
)

// moveTo restores a backup of the shop onto an outside broker, and serves from there.
func (s *shop) moveTo(outside *testharness.Broker) {
	s.t.Helper()
	file := filepath.Join(s.t.TempDir(), "shop.backup")
	s.as("admin", 0, "backup", file)
	s.server.stop()
	where := []string{"--nats", outside.URL(), "--key", s.path("signing.key")}
	finishes(s.t, 0, append([]string{"restore", file}, where...)...)
	s.server = start(s.t, "countersign", append([]string{"serve", "--data", s.t.TempDir(), "--listen", anyPort}, where...)...)
	s.url = s.server.awaitURL()
	s.connect()
}

// logOf returns every message of a log, and every event of one order.
func logOf(t *testing.T, log *streams.Log, order string) (messages []events.Message, history []events.Event) {
	t.Helper()
	last, err := log.Last(t.Context())
	require.NoError(t, err)
	chain := events.Chain{Account: account}
	for message, err := range log.Read(t.Context(), 0, last) {
		require.NoError(t, err)
		commit, err := chain.Read(message)
		require.NoError(t, err)
		messages = append(messages, message)
		for _, event := range commit.Events {
			if e, ok := event.(events.OrderEvent); ok && e.OrderID() == order {
				history = append(history, e)
			}
		}
	}
	return messages, history
}

// forge signs, with a key of its own, a commit that is right in every other way.
func forge(t *testing.T, after events.Message, list ...events.Event) events.Message {
	t.Helper()
	var batch events.Batch
	_, err := batch.Add(list...)
	require.NoError(t, err)
	header := events.Header{Account: account, Sequence: after.Sequence + 1, ID: "forged", Time: time.Now().UTC(), Previous: events.Hash(after.Data)}
	message, err := batch.Seal(header, ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	require.NoError(t, err)
	return message
}

// authorityFor rewrites one order's approval, reservation and admission for another.
func authorityFor(order string, history []events.Event) (list []events.Event) {
	for _, event := range history {
		switch e := event.(type) {
		case events.Approved:
			e.Order = order
			list = append(list, e)
		case events.Reserved:
			e.Order = order
			list = append(list, e)
		case events.Admitted:
			e.Order = order
			list = append(list, e)
		}
	}
	return list
}

func TestMessagesPublishedWithoutTheKeyOnlyRaiseAlarms(t *testing.T) {
	t.Parallel()
	s, outside := openShop(t), testharness.StartBroker(t)
	s.moveTo(outside)
	s.as("admin", 0, "resume", "--reconciled")
	real := s.propose(tubs("monday", 1))
	s.resumeAndAwait(real.ID)
	draft, held := s.propose(tubs("tuesday", 2)), s.approvedWhilePaused("wednesday")

	log, err := streams.Open(t.Context(), outside.Connect(t), account)
	require.NoError(t, err)
	messages, history := logOf(t, log, real.ID)
	authority := authorityFor(draft.ID, history)
	require.Len(t, authority, 3)
	forged := forge(t, messages[len(messages)-1], append([]events.Event{events.Resumed{By: "lucy"}}, authority...)...)
	require.NoError(t, log.Append(t.Context(), "forged", forged))
	assert.Contains(t, s.as("lucy", 0, "alarms"), "not signed with the account's key")
	for _, copied := range messages {
		if strings.Contains(string(copied.Data), `"type":"resumed"`) {
			copied.Sequence = forged.Sequence + 1
			require.NoError(t, log.Append(t.Context(), "copied", copied))
		}
	}

	check := func() {
		assert.Regexp(t, `stray .* 2 .*it is a copy of commit`, s.as("lucy", 0, "alarms"))
		assert.Equal(t, events.StatusDraft, s.order(draft.ID).Status)
		assert.Empty(t, s.order(draft.ID).Approvals)
	}
	check()
	assert.Contains(t, s.server.output(), "ALARM")
	assert.Equal(t, "paused", s.order(held.ID).Hold)
	assert.Equal(t, 1, s.supplier.Posts())
	s.resumeAndAwait(held.ID)

	s.moveTo(testharness.StartBroker(t)) // strays keep their places through a backup
	check()
	assert.Equal(t, 2, s.supplier.Posts())
}
