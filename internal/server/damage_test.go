package server_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/dev/servertest"
	"github.com/countersign-ledger/countersign/internal/server"
)

// changeAt gives a file with another letter or digit in one place.
func changeAt(at func([]byte) int) func([]byte) []byte {
	return func(data []byte) []byte {
		if i := at(data); data[i] == '1' {
			data[i] = '2'
		} else {
			data[i] = '1'
		}
		return data
	}
}

func TestADamagedFileInTheDataDirectoryIsRefusedOrRebuilt(t *testing.T) {
	t.Parallel()
	s := startShop(t, func(c *server.Config) { c.SnapshotEvery = 1 })
	s.await(s.approve(s.propose(vanilla("monday", 6))), events.StatusConfirmed)
	_, err := s.Admin.RevokeTokens(t.Context(), "buyer")
	require.NoError(t, err)
	require.NoError(t, s.Close())
	require.FileExists(t, filepath.Join(s.Config.Data, "cache/default/snapshot"))
	with := func(text string) func([]byte) []byte { return func([]byte) []byte { return []byte(text) } }

	for name, c := range map[string]struct {
		file    string
		damage  func([]byte) []byte
		refused bool
	}{
		"an empty head":         {"default.head", with(""), true},
		"a head of nothing":     {"default.head", with("0:garbled\n"), true},
		"a head with no hash":   {"default.head", with("3:garbled\n"), true},
		"a head cut short":      {"default.head", func(data []byte) []byte { return data[:40] }, true},
		"a head with a tail":    {"default.head", func(data []byte) []byte { return append(data, "garbled"...) }, true},
		"another hash":          {"default.head", changeAt(func([]byte) int { return 20 }), true},
		"an earlier sequence":   {"default.head", func(data []byte) []byte { return slices.Concat([]byte("2"), data[bytes.IndexByte(data, ':'):]) }, true},
		"a key that is none":    {"signing.key", with("garbled"), true},
		"a key that is another": {"signing.key", changeAt(func([]byte) int { return 70 }), true},
		"a snapshot's total":    {"cache/default/snapshot", changeAt(func(data []byte) int { return len(data) / 2 }), false},
		"the revoked tokens":    {"default.revoked", changeAt(func([]byte) int { return 16 }), true},
		"the lock":              {"lock", with("garbled"), false},
	} {
		t.Run(name, func(t *testing.T) {
			config := s.Config
			config.Data = t.TempDir()
			require.NoError(t, os.CopyFS(config.Data, os.DirFS(s.Config.Data)))
			path := filepath.Join(config.Data, c.file)
			data, err := os.ReadFile(path)
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(path, c.damage(data), 0o600))
			if !c.refused {
				// This subtest starts it, so that it stops before its directory is removed.
				damaged := site{Server: *servertest.Open(t, config.Data, func(c *server.Config) { *c = config }), t: t}
				damaged.lucy = damaged.With(s.Tokens["lucy"].Token)
				damaged.hasMoney("0.00", "15.00")
				return
			}
			started, err := server.Start(t.Context(), config)
			if err == nil {
				require.NoError(t, started.Close())
			}
			assert.ErrorContains(t, err, filepath.Ext(c.file)[1:])
		})
	}
}

func TestALogWithNoHeadFileSendsNothingAgain(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	restart := func(change func()) {
		require.NoError(t, s.Close())
		change()
		require.NoError(t, os.Remove(filepath.Join(s.Config.Data, "default.head")))
		s.Launch()
		s.lucy = s.As("lucy")
	}
	store, older := filepath.Join(s.Config.Data, "store"), t.TempDir()
	s.pause()
	order := s.approve(s.propose(vanilla("monday", 6)))
	restart(func() { require.NoError(t, os.CopyFS(older, os.DirFS(store))) })
	require.False(t, s.budget().Unreconciled, "the views show that the log is whole")
	s.resume()
	s.await(order, events.StatusConfirmed)

	restart(func() {
		require.NoError(t, os.RemoveAll(store))
		require.NoError(t, os.CopyFS(store, os.DirFS(older)))
	})
	s.resume()
	assert.Equal(t, "restored", s.read(order).Hold)
	s.boughtOnce(s.await(s.approve(order), events.StatusConfirmed))
}

func TestNoWriterStartsOnABrokerThatIsNotShownToSync(t *testing.T) {
	t.Parallel()
	broker, err := natsserver.NewServer(&natsserver.Options{Host: "127.0.0.1", Port: natsserver.RANDOM_PORT, NoSigs: true, NoLog: true, JetStream: true, StoreDir: t.TempDir()})
	require.NoError(t, err)
	broker.Start()
	t.Cleanup(func() { broker.Shutdown(); broker.WaitForShutdown() })
	require.True(t, broker.ReadyForConnections(patience))
	s := startShop(t, onBroker(t, broker.ClientURL()), func(c *server.Config) { c.BrokerSyncs = true })

	config := s.Config
	config.BrokerSyncs, config.Data = false, t.TempDir()
	_, err = server.Start(t.Context(), config)
	assert.ErrorContains(t, err, "--broker-syncs")
	assert.ErrorContains(t, server.RunExecutor(t.Context(), config), "--broker-syncs")
	_, err = server.Restore(t.Context(), config, s.backUp())
	assert.ErrorContains(t, err, "--broker-syncs")
	_, err = server.RecoverAdmin(t.Context(), config)
	assert.ErrorContains(t, err, "--broker-syncs")
	_, err = server.RotateKey(t.Context(), config)
	assert.ErrorContains(t, err, "--broker-syncs")
	config.BrokerSyncs, config.Data = true, ""
	assert.ErrorContains(t, server.RunExecutor(t.Context(), config), "--data is missing")
}
