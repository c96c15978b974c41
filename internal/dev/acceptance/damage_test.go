package acceptance_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/dev/servertest"
	"github.com/countersign-ledger/countersign/internal/server"
)

// block is the file in which the broker keeps a short log.
const block = "store/jetstream/$G/streams/COUNTERSIGN_default/msgs/1.blk"

const missingHistory = `acknowledged history is missing|the log has a gap|are missing|the log is missing`

func rewrite(t *testing.T, path string, change func([]byte) []byte) {
	t.Helper()
	require.NoError(t, os.WriteFile(path, change([]byte(readFile(t, path))), 0o600))
}

func flipAt(at func([]byte) int) func([]byte) []byte {
	return func(data []byte) []byte {
		data[at(data)] ^= 1
		return data
	}
}

var (
	flipMiddle = flipAt(func(data []byte) int { return bytes.Index(data, []byte("price_cents\":250")) })
	flipTail   = flipAt(func(data []byte) int { return len(data) - 20 })
)

// copied is the shop on a copy of its data directory.
func (s *shop) copied(t *testing.T) *shop {
	t.Helper()
	other := *s
	other.t, other.data = t, filepath.Join(t.TempDir(), "data")
	require.NoError(t, os.CopyFS(other.data, os.DirFS(s.data)))
	return &other
}

// snapshot has a stopped shop take the snapshot that only a long log gets.
func (s *shop) snapshot() {
	s.t.Helper()
	servertest.Start(s.t, "", servertest.InDirectory(s.data), func(c *server.Config) { c.SnapshotEvery = 1 }).Stop()
	require.FileExists(s.t, s.path("cache/default/snapshot"))
}

func TestADamagedStoreNeverReopensAsAShorterHistory(t *testing.T) {
	t.Parallel()
	killed := openShop(t)
	killed.buy("monday")
	killed.server.kill() // within a second of its last commit
	snapshotted := killed.copied(t)
	snapshotted.snapshot()

	for name, c := range map[string]struct {
		from   *shop
		damage func([]byte) []byte
	}{
		"last commit cut":       {killed, func(data []byte) []byte { return data[:len(data)-1] }},
		"emptied":               {killed, func([]byte) []byte { return nil }},
		"tail corrupted":        {killed, flipTail},
		"middle corrupted":      {killed, flipMiddle},
		"cut, with a snapshot":  {snapshotted, func(data []byte) []byte { return data[:len(data)/2] }},
		"tail, with a snapshot": {snapshotted, flipTail},
	} {
		t.Run(name, func(t *testing.T) {
			s := c.from.copied(t)
			rewrite(t, s.path(block), c.damage)
			assert.Regexp(t, missingHistory, s.refusesToStart())
			assert.Regexp(t, missingHistory, s.refusesToStart(), "the broker's own repair changes nothing")
		})
	}
	assert.Equal(t, 1, killed.supplier.Posts())
}

// A start from a snapshot reads the old commits only afterwards, and the broker trusts its own index.
func TestDamageBeforeTheSnapshotStopsTheAccount(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.buy("monday")
	s.server.stop()
	s.snapshot()
	rewrite(t, s.path(block), flipMiddle)
	unindexed := s.copied(t)

	finding := s.launch() // it may find the damage before it listens, or after
	finding.awaitOutput("ALARM: the account is stopped.*the store is damaged")
	finding.kill()
	assert.Regexp(t, missingHistory, s.refusesToStart())

	require.NoError(t, os.Remove(unindexed.path(filepath.Join(filepath.Dir(block), "index.db"))))
	assert.Regexp(t, missingHistory, unindexed.refusesToStart())
}

func TestAHoleBeforeTheSnapshotStopsTheAccount(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	for i := range 72 { // enough for the broker to begin a second file
		value := events.JSON(`{"text":"` + strings.Repeat("x", 120<<10) + `"}`)
		_, err := s.admin.PutRecord(t.Context(), "notes", client.Record{Name: strconv.Itoa(i), Value: value})
		require.NoError(t, err)
	}
	s.server.stop()
	s.snapshot()
	require.NoError(t, os.Remove(s.path(block)))
	assert.Regexp(t, `holds \d+ of its \d+ messages`, s.refusesToStart())
}

func TestADamagedViewAndSnapshotAreRebuilt(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.buy("monday")
	orders, budget := withoutURLs(s.orders()), s.budget()
	s.server.stop()
	s.snapshot()
	for _, name := range []string{"views/default.db", "cache/default/snapshot"} {
		rewrite(t, s.path(name), func(data []byte) []byte { return bytes.Repeat([]byte("x"), len(data)) })
	}

	s.reopen()
	assert.Contains(t, s.server.output(), "the snapshot cannot be used")
	assert.Equal(t, orders, withoutURLs(s.orders()))
	assert.Equal(t, budget, s.budget())
	assert.Equal(t, 1, s.supplier.Posts())
}
