package broker_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/store/broker"
	"github.com/countersign-ledger/countersign/streams"
	"github.com/countersign-ledger/countersign/testharness"
)

const patience = 30 * time.Second

var quiet = slog.New(slog.DiscardHandler)

// startConfigured returns the address of a server with two accounts. The user
// "shown" may see its settings, and the user "hidden" may not.
func startConfigured(t *testing.T, syncInterval string) string {
	t.Helper()
	options := &server.Options{NoSigs: true, NoLog: true}
	require.NoError(t, options.ProcessConfigString(fmt.Sprintf(`
		listen: "127.0.0.1:-1"
		jetstream { store_dir: %q, sync_interval: %q }
		system_account: SYS
		accounts {
			SYS { exports: [{service: "$SYS.REQ.SERVER.PING.JSZ", response_type: stream}] }
			SHOWN {
				users: [{user: shown, password: opensesame}]
				imports: [{service: {account: SYS, subject: "$SYS.REQ.SERVER.PING.JSZ"}}]
			}
			HIDDEN { users: [{user: hidden, password: opensesame}] }
		}`, t.TempDir(), syncInterval)))
	s, err := server.NewServer(options)
	require.NoError(t, err)
	t.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
	s.Start()
	require.True(t, s.ReadyForConnections(patience))
	return s.Addr().String()
}

func TestTheEmbeddedBrokerKeepsItsLogAcrossRestarts(t *testing.T) {
	dir := t.TempDir()
	for sequence := uint64(1); sequence <= 2; sequence++ {
		var said bytes.Buffer
		embedded, err := broker.Embed(dir, "", slog.New(slog.NewTextHandler(&said, nil)))
		require.NoError(t, err)
		nc, err := embedded.Connect()
		require.NoError(t, err)
		log, err := streams.Create(t.Context(), nc, "shop", 1)
		require.NoError(t, err)
		require.NoError(t, log.Append(t.Context(), fmt.Sprint(sequence), events.Message{Sequence: sequence, Data: []byte("x")}))
		nc.Close()
		embedded.Close()
		assert.Empty(t, said.String(), "a clean run has nothing to say")
	}
}

func TestAFailureToStartIsAnError(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "jetstream"), nil, 0o600))
	_, err := broker.Embed(dir, "", quiet)
	assert.ErrorContains(t, err, "not a directory")
}

func TestLockAdmitsOneHolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	unlock, err := broker.Lock(dir)
	require.NoError(t, err)
	info, err := os.Stat(dir)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o700), info.Mode().Perm())

	_, err = broker.Lock(dir)
	require.ErrorContains(t, err, "in use by another countersign process")
	require.NoError(t, unlock())
	unlock, err = broker.Lock(dir)
	require.NoError(t, err)
	assert.NoError(t, unlock())
}

func TestErrorsHoldNoCredentials(t *testing.T) {
	address := startConfigured(t, "always")
	for _, credentials := range []string{"shown:hunter2", "hunter2", "shown:hunter2%zz", "shown:hunter2/x", "hunter2/x", "shown:hunter2 x"} {
		_, err := broker.Connect("nats://"+credentials+"@"+address, quiet)
		require.Error(t, err)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestConnectReadsTheEnvironment(t *testing.T) {
	url := testharness.StartBroker(t).URL()
	missing := filepath.Join(t.TempDir(), "missing")
	for names, want := range map[string]string{"NATS_CREDS": missing, "NATS_CA": missing, "NATS_CERT NATS_KEY": missing, "NATS_KEY": "set both"} {
		t.Run(names, func(t *testing.T) {
			for name := range strings.FieldsSeq(names) {
				t.Setenv(name, missing)
			}
			_, err := broker.Connect(url, quiet)
			assert.ErrorContains(t, err, want)
		})
	}
}

func TestEachConnectionHasItsOwnInbox(t *testing.T) {
	b := testharness.StartBroker(t)
	assert.NotEqual(t, b.Connect(t).Opts.InboxPrefix, b.Connect(t).Opts.InboxPrefix)
}

func TestAHungBrokerIsNoticedAndNothingIsBuffered(t *testing.T) {
	proxy := testharness.StartProxy(t, testharness.StartBroker(t).URL())
	nc := proxy.Connect(t)
	lost := nc.StatusChanged(nats.RECONNECTING)
	proxy.BlackHole()
	select {
	case <-lost:
	case <-time.After(patience):
		require.Fail(t, "the connection still counts as up")
	}
	proxy.Cut()
	require.ErrorIs(t, nc.Publish("anything", nil), nats.ErrReconnectBufExceeded)
	proxy.Heal()
	assert.Eventually(t, nc.IsConnected, patience, 5*time.Millisecond)
}

func TestAWordIsTakenForABrokerOnlyIfItHidesItsSettings(t *testing.T) {
	for _, c := range []struct {
		interval, user string
		vouched        bool
		refusal        string
	}{
		{"always", "shown", false, ""},
		{"2m", "shown", false, "does not sync every write"},
		{"2m", "shown", true, "does not sync every write"},
		{"always", "hidden", false, "does not show this user its settings"},
		{"always", "hidden", true, ""},
	} {
		nc, err := broker.Connect("nats://"+c.user+":opensesame@"+startConfigured(t, c.interval), quiet)
		require.NoError(t, err)
		if err := broker.RequireSynced(t.Context(), nc, c.vouched, quiet); c.refusal == "" {
			assert.NoError(t, err, c)
		} else {
			assert.ErrorContains(t, err, c.refusal, c)
		}
		nc.Close()
	}
}
