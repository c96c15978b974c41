package server_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/server"
)

func TestOldOrdersAnswerExactlyAfterARestartFromAnySnapshot(t *testing.T) {
	t.Parallel()
	const count = 1500 // more than the ledger keeps in memory
	const rules = "operators: [lucy]\nrules: [{name: no, effect: deny}]\ntools: {note: {}}\n"
	s := startSite(t, rules, func(c *server.Config) { c.SnapshotEvery = 500 })
	intent := func(i int) client.Intent { return call("w", "note", fmt.Sprintf(`{"n":%d}`, i)) }
	first := s.propose(intent(0))
	each(count, func(i int) { s.propose(intent(i)) })
	s.Config.Listen = strings.TrimPrefix(s.URL(), "http://")
	sequence := s.budget().Sequence

	damage := func(name string, at int64) func() {
		return func() {
			file, err := os.OpenFile(filepath.Join(s.Config.Data, "cache", "default", name), os.O_WRONLY, 0)
			require.NoError(t, err)
			_, err = file.WriteAt([]byte("damage"), at)
			require.NoError(t, errors.Join(err, file.Close()))
		}
	}
	restart := func(meanwhile func()) {
		require.NoError(t, s.Close())
		meanwhile()
		s.Launch()
	}
	for _, meanwhile := range []func(){func() {}, damage("snapshot", 500), damage("index", 0)} {
		restart(meanwhile)
		assert.Equal(t, first, s.propose(intent(0)))
		assert.Equal(t, sequence, s.budget().Sequence)
	}

	// Damage that is found only on reading never passes for "no such order".
	restart(damage("orders", 100))
	assert.Equal(t, first, s.propose(intent(0)))
	assert.Equal(t, sequence, s.budget().Sequence)

	damage("orders", 100)()
	assert.Equal(t, first, s.propose(intent(0)), "while it runs")
	s.propose(intent(count))

	// A start meets it too, since a new budget in the log counts the archive's orders.
	cache, older := filepath.Join(s.Config.Data, "cache"), filepath.Join(t.TempDir(), "cache")
	restart(func() { require.NoError(t, os.CopyFS(older, os.DirFS(cache))) })
	_, err := s.Admin.PutPolicy(t.Context(), []byte(rules+"budgets: [{name: all, per: account, period: day, limit: 5}]\n"), client.PolicyOptions{})
	require.NoError(t, err)
	restart(func() {
		require.NoError(t, errors.Join(os.RemoveAll(cache), os.Rename(older, cache)))
		damage("orders", 100)()
	})
	assert.Equal(t, first, s.propose(intent(0)))
}
