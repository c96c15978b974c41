package backup_test

import (
	"context"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/streams"
	"github.com/countersign-ledger/countersign/testharness"
)

func lose(t *testing.T, conn *nats.Conn, accounts ...string) {
	t.Helper()
	for _, account := range accounts {
		_, err := conn.Request("$JS.API.STREAM.DELETE.COUNTERSIGN_"+account, nil, time.Minute)
		require.NoError(t, err)
	}
}

func TestAWriterFromBeforeARestoreCannotAppendAtAnySequence(t *testing.T) {
	conn, b := testharness.StartBroker(t).Connect(t), verified(t, file(t, "default", "kiosk"))
	original, err := streams.Create(t.Context(), conn, "default", 1)
	require.NoError(t, err)
	stale := []*streams.Log{original}
	for range 2 { // the same backup, twice
		lose(t, conn, "default", "kiosk")
		require.NoError(t, b.Restore(t.Context(), target(conn)))
		for _, log := range stale {
			for sequence := range uint64(5) { // the restored log ends at 3
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				require.ErrorIs(t, log.Append(ctx, "late", events.Message{Sequence: sequence + 1, Data: []byte("{}")}), streams.ErrRestored)
				cancel()
			}
			_, err = log.Last(t.Context())
			require.ErrorIs(t, err, streams.ErrRestored)
		}
		_, err = conn.Request("countersign.log.default", []byte("as any release publishes"), time.Minute)
		require.ErrorIs(t, err, nats.ErrNoResponders)
		assertRestored(t, conn, "default")

		fresh, err := streams.Open(t.Context(), conn, "default")
		require.NoError(t, err)
		require.NoError(t, fresh.Append(t.Context(), "first", events.Message{Sequence: 4, Data: []byte("first")}))
		require.ErrorIs(t, fresh.Append(t.Context(), "rival", events.Message{Sequence: 4, Data: []byte("rival")}), streams.ErrConflict)
		stale = append(stale, fresh)
	}
}

func TestARestoredLogOpensOnlyOnceNoOldAdmissionCanBeUsed(t *testing.T) {
	to, began := target(testharness.StartBroker(t).Connect(t)), time.Now()
	to.Shared = true
	require.NoError(t, verified(t, file(t, "default", "kiosk")).Restore(t.Context(), to))
	assert.GreaterOrEqual(t, time.Since(began), decide.SendWindow)
}
