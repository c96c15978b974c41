package vault_test

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/store/broker"
	"github.com/countersign-ledger/countersign/internal/store/keyring"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
	"github.com/countersign-ledger/countersign/internal/store/vault"
	"github.com/countersign-ledger/countersign/projections"
	"github.com/countersign-ledger/countersign/streams"
)

var (
	key   = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	ring  = ringOf("shop", key)
	quiet = slog.New(slog.DiscardHandler)
)

func ringOf(account string, key ed25519.PrivateKey) *keyring.Keyring {
	ring, _ := keyring.Open(events.Chain{Account: account}, key) // a first key has nothing to unwrap
	return ring
}

type values = map[string]events.JSON

// embed starts the broker that a server embeds, and says where its files are.
func embed(t *testing.T) (nc *nats.Conn, dir string) {
	dir = t.TempDir()
	embedded, err := broker.Embed(dir, "", quiet)
	require.NoError(t, err)
	t.Cleanup(embedded.Close)
	nc, err = embedded.Connect()
	require.NoError(t, err)
	t.Cleanup(nc.Close)
	return nc, dir
}

// account is the vault and the ledger of the account shop.
type account struct {
	*vault.Vault
	*keyring.Keyring
	t      *testing.T
	js     jetstream.JetStream
	ledger *ledger.Ledger
}

func openAccount(t *testing.T, nc *nats.Conn) *account {
	log, err := streams.Create(t.Context(), nc, "shop", 1)
	require.NoError(t, err)
	l, err := ledger.Start(t.Context(), ledger.Config{Account: "shop", Log: log, Key: key, Now: time.Now, Logger: quiet})
	require.NoError(t, err)
	t.Cleanup(l.Close)
	js, err := jetstream.New(nc)
	require.NoError(t, err)
	return &account{Vault: vault.New(nc, "shop", ring, 1), Keyring: ring, t: t, js: js, ledger: l}
}

// run returns once Run has erased something, and so is watching the ledger.
func (a *account) run(log *slog.Logger) (stop func()) {
	ctx, cancel := context.WithCancel(a.t.Context())
	var running sync.WaitGroup
	running.Go(func() { a.Run(ctx, a.ledger, log) })
	stop = func() { cancel(); running.Wait() }
	a.t.Cleanup(stop)
	probe := a.store(values{"probe": "1"})
	a.Erase(probe.Vault)
	a.awaitErased(probe)
	return stop
}

// store puts values in the vault, and returns an order that names them.
func (a *account) store(private values) *projections.Order {
	a.t.Helper()
	handle, err := a.Put(a.t.Context(), private)
	require.NoError(a.t, err)
	arguments := values{"path": `"notes.txt"`}
	for name, value := range private {
		arguments[name] = events.JSON(strconv.Quote(a.Hash(value)))
	}
	encoded, err := json.Marshal(arguments, json.Deterministic(true))
	require.NoError(a.t, err)
	order := &projections.Order{ID: rand.Text(), Proposed: &events.Proposed{}}
	order.Order, order.Vault, order.Intent, order.Arguments = order.ID, handle, events.JSON(encoded), events.JSON(encoded)
	order.Private.Names = slices.Sorted(maps.Keys(private))
	return order
}

func (a *account) commit(list ...events.Event) {
	a.t.Helper()
	_, err := a.ledger.Do(a.t.Context(), ledger.Command{Decide: func(*decide.State) ([]events.Event, error) { return list, nil }})
	require.NoError(a.t, err)
}

func (a *account) revoke(order *projections.Order) {
	var revoked events.Revoked
	revoked.Order = order.ID
	a.commit(revoked)
}

func (a *account) ciphertext(order *projections.Order) []byte {
	stream, err := a.js.Stream(a.t.Context(), "COUNTERSIGN_VAULT_shop")
	require.NoError(a.t, err)
	message, err := stream.GetLastMsgForSubject(a.t.Context(), "countersign.vault.shop."+order.Vault)
	require.NoError(a.t, err)
	return message.Data
}

func (a *account) awaitErased(order *projections.Order) {
	a.t.Helper()
	require.Eventually(a.t, func() bool {
		_, err := a.Values(a.t.Context(), order)
		return errors.Is(err, vault.ErrMissing)
	}, 30*time.Second, 5*time.Millisecond)
}

func (a *account) stillHolds(order *projections.Order) {
	a.t.Helper()
	_, err := a.Values(a.t.Context(), order)
	require.NoError(a.t, err)
}

// onDisk reports whether any file under dir holds the bytes.
func onDisk(t *testing.T, dir string, needle []byte) (found bool) {
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var data []byte
			data, err = os.ReadFile(path)
			found = found || bytes.Contains(data, needle)
		}
		if errors.Is(err, fs.ErrNotExist) { // the broker's temporary files come and go
			return nil
		}
		return err
	}))
	return found
}
