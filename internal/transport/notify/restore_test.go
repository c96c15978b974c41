package notify_test

import (
	"bytes"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/server"
	"github.com/countersign-ledger/countersign/internal/store/backup"
	"github.com/countersign-ledger/countersign/testharness"
)

// The broker keeps what each chat was told, and a position past the restored log's end.
func TestAfterARestoreAChatIsWarnedAndItsOldButtonsApproveNothing(t *testing.T) {
	broker, key := testharness.StartBroker(t), filepath.Join(t.TempDir(), "key")
	must(server.NewKey(key))
	s := open(t, withBot, func(c *server.Config) { c.NATS, c.KeyFile = broker.URL(), key })
	order := s.propose("pay", `{}`)
	unwarned := s.message(lucy, order.ID)
	var file bytes.Buffer
	require.NoError(t, s.Admin.Backup(t.Context(), &file))
	for range 5 {
		s.message(lucy, s.propose("pay", `{}`).ID)
	}
	s.Stop()
	must(broker.Connect(t).Request("$JS.API.STREAM.DELETE.COUNTERSIGN_default", nil, time.Minute))
	must(server.Restore(t.Context(), s.Config, must(backup.Verify(t.Context(), bytes.NewReader(file.Bytes()), nil))))
	s.Launch()

	warned := s.message(lucy, "It may have been sent already")
	s.press(unwarned, "Approve")
	assert.Equal(t, events.StatusDraft, s.read(order).Status)
	s.press(warned, "Approve")
	assert.Equal(t, events.StatusApproved, s.read(order).Status)
	assert.Contains(t, s.message(lucy, s.propose("pay", `{}`).ID).Text, "It may have been sent already")
}
