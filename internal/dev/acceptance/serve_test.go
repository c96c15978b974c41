package acceptance_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

func TestASecondServerOnTheDirectoryRefusesToStart(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	assert.Contains(t, s.refusesToStart(), "in use by another countersign process")
	s.buy("monday")
}

func TestSIGTERMFinishesTheSendUnderWay(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	arrived, release := s.supplier.Hold()
	order := s.propose(tubs("monday", 1))
	receive(t, "the order is at the supplier", arrived)

	s.server.terminate()
	await(t, "the API has closed", func() bool { _, err := s.lucy.Budget(t.Context()); return err != nil })
	require.True(t, s.server.running())
	release()

	assert.Zero(t, s.server.exitCode())
	assert.Equal(t, events.StatusConfirmed, s.replayed().Account.Orders[order.ID].Status)
	assert.Equal(t, 1, s.supplier.Posts())
	assert.Zero(t, s.supplier.Lookups())
}

func TestSecretsArePrivateAndTokensAreStoredOnlyAsHashes(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	order := s.buy("monday")
	s.server.stop()

	for name, want := range map[string]fs.FileMode{".": 0o700, "admin.token": 0o600, "signing.key": 0o600} {
		info, err := os.Stat(s.path(name))
		require.NoError(t, err)
		assert.Equal(t, want, info.Mode().Perm(), name)
	}
	require.NotEmpty(t, filesWith(t, s.path("store"), order.ID), "a search can see into the store")
	const secretTail = 20 // a token's start is its public id
	for name, token := range s.tokens {
		secret, want := token[len(token)-secretTail:], []string(nil)
		if name == "admin" {
			want = []string{s.path("admin.token")}
		}
		assert.Equal(t, want, filesWith(t, s.data, secret), name)
		assert.NotContains(t, s.server.output(), secret, name)
	}
}

func filesWith(t *testing.T, dir, text string) (paths []string) {
	t.Helper()
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.Contains(readFile(t, path), text) {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func TestALostStoreOrKeyRefusesToStartUntilItIsRestored(t *testing.T) {
	t.Parallel()
	for name, complaint := range map[string]string{"store": "the log is missing", "signing.key": "signing key"} {
		t.Run(name, func(t *testing.T) {
			s := openShop(t)
			order := s.buy("monday")
			s.server.stop()
			backup := filepath.Join(t.TempDir(), name)
			require.NoError(t, os.Rename(s.path(name), backup))

			assert.Contains(t, s.refusesToStart(), complaint)
			assert.Contains(t, s.refusesToStart(), complaint, "the failed start began nothing afresh")
			assert.Equal(t, s.tokens["admin"], adminToken(t, s.data))

			require.NoError(t, os.RemoveAll(s.path(name)))
			require.NoError(t, os.Rename(backup, s.path(name)))
			s.reopen()
			assert.Equal(t, order.Receipt, s.order(order.ID).Receipt)
		})
	}
}

func TestAnOlderCopyOfTheStoreRefusesToStart(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.server.stop()
	older := filepath.Join(t.TempDir(), "store")
	require.NoError(t, os.CopyFS(older, os.DirFS(s.path("store"))))
	s.reopen()
	s.buy("monday")
	s.server.stop()

	require.NoError(t, os.RemoveAll(s.path("store")))
	require.NoError(t, os.Rename(older, s.path("store")))
	assert.Contains(t, s.refusesToStart(), "acknowledged history is missing")
}

func TestDeletedViewsAreRebuilt(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.buy("monday")
	s.propose(tubs("tuesday", 2))
	before := withoutURLs(s.orders())
	require.Len(t, before, 2)
	s.server.stop()

	require.NoError(t, os.RemoveAll(s.path("views")))
	s.reopen()
	assert.Equal(t, before, withoutURLs(s.orders()))
	assert.FileExists(t, s.path("views/default.db"))
	assert.Equal(t, 1, s.supplier.Posts())
}

// withoutURLs drops what changes with the server's port.
func withoutURLs(orders []client.Order) []client.Order {
	for i := range orders {
		orders[i].URL = ""
	}
	return orders
}

func TestAChangedPolicyFileIsOnlyMentioned(t *testing.T) {
	t.Parallel()
	const mention = "the policy file differs from the installed policy"
	s := openShop(t)
	installed, before := readFile(t, s.policyFile), s.budget()
	s.server.stop()
	s.reopen()
	assert.NotContains(t, s.server.output(), mention)
	s.server.stop()

	s.writePolicy("999999.00")
	s.reopen()
	assert.Contains(t, s.server.output(), mention)
	source, _, err := s.admin.Policy(t.Context())
	require.NoError(t, err)
	assert.Equal(t, installed, string(source))
	assert.Equal(t, before, s.budget())
}
