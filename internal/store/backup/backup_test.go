package backup_test

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/internal/store/backup"
	"github.com/countersign-ledger/countersign/internal/store/keyring"
	"github.com/countersign-ledger/countersign/replay"
	"github.com/countersign-ledger/countersign/streams"
	"github.com/countersign-ledger/countersign/testharness"
)

var (
	key    = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	public = key.Public().(ed25519.PublicKey)
)

// file is a backup of a default account that lists "kiosk". Each log is a commit and a stray.
func file(t *testing.T, accounts ...string) []byte {
	t.Helper()
	manifest, logs := backup.Manifest{PublicKey: public}, map[string][]byte{}
	for _, account := range accounts {
		first := opening(t, account)
		manifest.Accounts = append(manifest.Accounts, backup.Head{Account: account, Sequence: 2, Hash: events.Hash(first.Data)})
		logs[account] = replay.AppendLine(replay.AppendLine(nil, first, false), events.Message{Sequence: 2, Data: []byte("hello")}, true)
	}
	var whole bytes.Buffer
	require.NoError(t, manifest.Write(&whole, func(w io.Writer, head backup.Head) error { _, err := w.Write(logs[head.Account]); return err }))
	return whole.Bytes()
}

func opening(t *testing.T, account string) events.Message {
	t.Helper()
	rules, err := policy.Parse(policy.Starter("lucy"))
	require.NoError(t, err)
	list, err := decide.Open(&decide.State{Account: state.NewAccount(account)}, public, rules, decide.Token{Hash: events.Hash(nil), Name: "lucy", Role: events.Admin})
	require.NoError(t, err)
	if account == "default" {
		list = append(list, events.AccountCreated{Name: "kiosk", By: "lucy"})
	}
	var batch events.Batch
	_, err = batch.Add(list...)
	require.NoError(t, err)
	// Dated ahead, since the pause may not come before it.
	message, err := batch.Seal(events.Header{Account: account, Sequence: 1, ID: account, Time: time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)}, key)
	require.NoError(t, err)
	return message
}

func verified(t *testing.T, data []byte) *backup.Backup {
	t.Helper()
	b, err := backup.Verify(t.Context(), bytes.NewReader(data), nil)
	require.NoError(t, err)
	return b
}

func target(conn *nats.Conn) backup.Target {
	return backup.Target{Conn: conn, Keys: keyring.SigningKeys{key}, Replicas: 1, Now: time.Now, Prepare: func(backup.Head) error { return nil }}
}

func assertRestored(t *testing.T, conn *nats.Conn, account string) {
	t.Helper()
	log, err := streams.Open(t.Context(), conn, account)
	require.NoError(t, err)
	last, err := log.Last(t.Context())
	require.NoError(t, err)
	result, err := replay.Rebuild(account, public, log.Read(t.Context(), 0, last))
	require.NoError(t, err)
	assert.EqualValues(t, 3, last)
	assert.Len(t, result.Strays, 1)
	assert.True(t, result.Account.Paused)
}

func TestNoPartOfABackupVerifies(t *testing.T) {
	whole := file(t, "default", "kiosk")
	for size := range whole {
		if size%97 == 0 || whole[size] == '\n' || whole[size-1] == '\n' {
			_, err := backup.Verify(t.Context(), bytes.NewReader(whole[:size]), nil)
			require.Error(t, err, "cut at %d", size)
		}
	}
	for complaint, data := range map[string][]byte{
		"which the backup lacks": file(t, "default"),
		"goes on past":           append(slices.Clone(whole), '\n'),
		"was altered":            bytes.Replace(whole, []byte(`"name":"lucy"`), []byte(`"name":"omar"`), 1),
		"not a backup":           []byte("order,amount\n"),
		"has format 2":           []byte(`{"countersign_backup":2}` + "\n"),
		"first line is damaged":  bytes.Replace(whole, []byte(`"kiosk"`), []byte(`"../kiosk"`), 1),
	} {
		_, err := backup.Verify(t.Context(), bytes.NewReader(data), nil)
		assert.ErrorContains(t, err, complaint)
	}
}

func TestSaveReplacesOnlyABackupAndOnlyWithAWholeOne(t *testing.T) {
	dir, whole := t.TempDir(), file(t, "default", "kiosk")
	path := filepath.Join(dir, "backup")
	save := func(data []byte) error {
		_, err := backup.Save(t.Context(), path, func(_ context.Context, w io.Writer) error { _, err := w.Write(data); return err })
		return err
	}
	require.NoError(t, save(whole))
	require.ErrorContains(t, save(whole[:len(whole)-1]), "cut short")
	kept, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, whole, kept)
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, entries, 1)
	info, err := entries[0].Info()
	require.NoError(t, err)
	assert.EqualValues(t, 0o600, info.Mode().Perm())

	require.NoError(t, os.WriteFile(path, []byte("a key"), 0o600))
	assert.ErrorContains(t, save(whole), "not an earlier backup")
}

func TestAnInterruptedRestoreCannotBeUsedAndCanBeRepeated(t *testing.T) {
	conn, b := testharness.StartBroker(t).Connect(t), verified(t, file(t, "default", "kiosk"))
	stale, err := streams.Create(t.Context(), conn, "default", 1)
	require.NoError(t, err)
	require.ErrorContains(t, b.Restore(t.Context(), target(conn)), "never replaces")
	_, err = conn.Request("$JS.API.STREAM.DELETE.COUNTERSIGN_default", nil, time.Minute)
	require.NoError(t, err)

	interrupted := target(conn)
	interrupted.Prepare = func(backup.Head) error { return errors.New("the power failed") }
	require.ErrorContains(t, b.Restore(t.Context(), interrupted), "restore again")
	_, err = streams.Create(t.Context(), conn, "default", 1)
	require.ErrorContains(t, err, "has not finished")
	brief, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	require.Error(t, stale.Append(brief, "late", events.Message{Sequence: 4, Data: []byte("{}")}), "nor can a writer that was left running append")

	kiosk := verified(t, file(t, "default", "kiosk"))
	require.NoError(t, kiosk.Only("kiosk"))
	require.NoError(t, kiosk.Restore(t.Context(), target(conn)), "as if it had stopped just before opening the default")
	require.NoError(t, b.Restore(t.Context(), target(conn)))
	assertRestored(t, conn, "default")
	assertRestored(t, conn, "kiosk")
	assert.ErrorContains(t, b.Restore(t.Context(), target(conn)), "never replaces")
}

func TestRestoreRefusesAnotherKeyAndAFileThatChanged(t *testing.T) {
	conn, data := testharness.StartBroker(t).Connect(t), file(t, "default", "kiosk")
	b, other := verified(t, data), target(conn)
	other.Keys = keyring.SigningKeys{ed25519.NewKeyFromSeed(bytes.Repeat([]byte{1}, ed25519.SeedSize))}
	assert.ErrorContains(t, b.Restore(t.Context(), other), "another key")
	copy(data[bytes.LastIndex(data, []byte("lucy")):], "omar")
	assert.ErrorContains(t, b.Restore(t.Context(), target(conn)), "changed after it was verified")
}
