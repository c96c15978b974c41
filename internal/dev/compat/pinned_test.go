package compat_test

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/server"
	"github.com/countersign-ledger/countersign/internal/store/backup"
	"github.com/countersign-ledger/countersign/replay"
)

// pinned was made by the binary of the release that wrote format 1, which cannot
// verify it: a rule approved two orders whose pinned versions others had taken.
// It has a data directory, an export, and a backup as the server sent it. Among
// its orders are imports, a leased one, a burned one, an earned one after that,
// and open ones with private values. It also has a budget, a Telegram identity
// and a second account.
const pinned = "testdata/format-1-pinned.zip"

var secondOnTheirPins = []string{"pinned after confirmed", "pinned while sending"}

func TestAReleasedDirectoryWithATakenPinBacksUpAndRestores(t *testing.T) {
	dir, was := unpack(t, pinned)
	running := start(t, filepath.Join(dir, "data"), was)
	admin := connect(t, running, was.Token)
	for _, name := range secondOnTheirPins {
		order, err := admin.Order(t.Context(), was.Orders[name])
		require.NoError(t, err)
		assert.Equal(t, []any{events.StatusApproved, "stale"}, []any{order.Status, order.Hold}, name)
	}
	unmoved := save(t, running, was.Token)
	enrol(t, running, admin, "newcomer", events.Agent)
	moved := save(t, running, was.Token)
	require.NoError(t, running.Close())

	restores(t, dir, unmoved, was)
	restores(t, dir, moved, was)
}

func TestAReleasedBackupWithATakenPinRestores(t *testing.T) {
	dir, was := unpack(t, pinned)
	restores(t, dir, filepath.Join(dir, "backup.jsonl"), was)
}

func TestTheMoveKeepsEveryStoredByte(t *testing.T) {
	dir, was := unpack(t, pinned)
	released, err := os.ReadFile(filepath.Join(dir, "export.jsonl"))
	require.NoError(t, err)
	running := start(t, filepath.Join(dir, "data"), was)
	require.Equal(t, released, get(t, running.URL()+"/v1/log", was.Token), "opening and reading write nothing")

	admin := connect(t, running, was.Token)
	enrol(t, running, admin, "one", events.Agent)
	enrol(t, running, admin, "two", events.Agent)
	added, kept := bytes.CutPrefix(get(t, running.URL()+"/v1/log", was.Token), released)
	require.True(t, kept)
	assert.Regexp(t, `\A.*"commit":\{"format":2,.*"events":\[\{"type":"format_moved","data":\{"from":1,"to":2\}\},\{"type":"token_issued".*\n`+
		`.*"commit":\{"format":2,.*"events":\[\{"type":"token_issued".*\n\z`, string(added))
}

func save(t *testing.T, running *server.Server, token string) (path string) {
	path = filepath.Join(t.TempDir(), "backup.jsonl")
	_, err := backup.Save(t.Context(), path, func(_ context.Context, w io.Writer) error {
		_, err := w.Write(get(t, running.URL()+"/v1/backup", token))
		return err
	})
	require.NoError(t, err)
	return path
}

// restores requires every account to come back paused, with its money, and to back up again.
func restores(t *testing.T, dir, path string, was stored) {
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	verified, err := backup.Verify(t.Context(), file, nil)
	require.NoError(t, err)
	key, err := os.ReadFile(filepath.Join(dir, "data", "signing.key"))
	require.NoError(t, err)
	data := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(data, "signing.key"), key, 0o600))
	_, err = server.Restore(t.Context(), server.Config{Data: data, Now: was.now}, verified)
	require.NoError(t, err)

	running := start(t, data, was)
	for _, account := range []stored{was, was.Accounts["north"]} {
		var budget client.Budget
		require.NoError(t, json.Unmarshal(get(t, running.URL()+"/v1/budget", account.Token), &budget))
		before := account.Answers["/v1/budget"].(map[string]any)
		assert.Equal(t, []any{before["reserved"], before["spent"], true}, []any{budget.Reserved, budget.Spent, budget.Paused})
		head, err := replay.ParseHead(account.Head)
		require.NoError(t, err)
		report, err := replay.Verify(replay.Lines(bytes.NewReader(get(t, running.URL()+"/v1/log", account.Token))), replay.Options{Head: head})
		require.NoError(t, err)
		assert.Equal(t, events.Format, report.Format)
	}
	save(t, running, was.Token)
}
