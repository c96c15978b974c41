package compat_test

import (
	"bytes"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/server"
	"github.com/countersign-ledger/countersign/replay"
)

const rotateIn, dieAt = "ROTATE_IN", "ROTATE_DIES_AT"

// fuse kills this process when it has been touched some number of times.
type fuse struct{ left atomic.Int64 }

func (f *fuse) Write(p []byte) (int, error) {
	if f.left.Add(-1) == 0 {
		self, _ := os.FindProcess(os.Getpid())
		_ = self.Kill()
		select {}
	}
	return len(p), nil
}

// TestRotateUntilKilled is the process that the next test starts. A step is any
// reading of the clock, which comes before each commit, and any line of its log,
// which comes after the key file and after each commit.
func TestRotateUntilKilled(t *testing.T) {
	dir := os.Getenv(rotateIn)
	if dir == "" {
		t.Skip("it runs as a process of its own")
	}
	step, err := strconv.ParseInt(os.Getenv(dieAt), 10, 64)
	require.NoError(t, err)
	var f fuse
	f.left.Store(step)
	was := readStored(t, dir)
	now := func() time.Time { _, _ = f.Write(nil); return was.Time }
	_, err = server.RotateKey(t.Context(), server.Config{Data: filepath.Join(dir, "data"), Now: now, Log: slog.New(slog.NewTextHandler(&f, nil))})
	require.NoError(t, err)
}

func TestAReleasedDirectoryLosesNothingToARotationKilledAtAnyStep(t *testing.T) {
	seen := map[string]bool{}
	for step, killed := 1, true; killed; step++ {
		require.Less(t, step, 100)
		dir, was := unpack(t, pinned)
		data := filepath.Join(dir, "data")
		process := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestRotateUntilKilled$")
		process.Env = append(os.Environ(), rotateIn+"="+dir, dieAt+"="+strconv.Itoa(step))
		output, err := process.CombinedOutput()
		if killed = err != nil; killed {
			require.Equal(t, -1, process.ProcessState.ExitCode(), "%s", output)
		}

		// A server starts before the rotation has begun and after it has ended, and otherwise says what to do.
		reached := progress(t, data, was)
		seen[reached] = true
		config := server.Config{Data: data, Listen: "127.0.0.1:0", NoExecutor: true, Now: was.now}
		between := reached != "1 keys, rotated:" && reached != "2 keys, rotated: north default"
		if running, err := server.Start(t.Context(), config); between {
			require.ErrorContains(t, err, "run `countersign key rotate` again", reached)
		} else {
			require.NoError(t, err, reached)
			require.NoError(t, running.Close())
		}
		done, err := server.RotateKey(t.Context(), config)
		require.NoError(t, err, reached)
		require.Equal(t, between, done.Resumed, reached)
		finishes(t, dir, was, done)
	}
	assert.Equal(t, map[string]bool{"1 keys, rotated:": true, "2 keys, rotated:": true, "2 keys, rotated: north": true, "2 keys, rotated: north default": true}, seen)
}

func progress(t *testing.T, data string, was stored) string {
	file, err := os.ReadFile(filepath.Join(data, "signing.key"))
	require.NoError(t, err)
	said := strconv.Itoa(bytes.Count(file, []byte("BEGIN"))) + " keys, rotated:"
	for _, account := range []string{"north", "default"} {
		var export bytes.Buffer
		_, err := server.Export(t.Context(), server.Config{Data: data, Now: was.now}, account, &export)
		require.NoError(t, err)
		if strings.Contains(export.String(), events.KeyRotated{}.Type()) {
			said += " " + account
		}
	}
	return said
}

// finishes requires all that the release stored to be there, and its claims to be good.
func finishes(t *testing.T, dir string, was stored, done server.Rotation) {
	released, err := os.ReadFile(filepath.Join(dir, "export.jsonl"))
	require.NoError(t, err)
	first, err := replay.Verify(replay.Lines(bytes.NewReader(released)), replay.Options{})
	require.NoError(t, err)
	running := start(t, filepath.Join(dir, "data"), was)
	defer running.Close()
	for _, account := range []stored{was, was.Accounts["north"]} {
		delete(account.Answers["/v1/budget"].(map[string]any), "sequence")
		goesOn(t, running, account)
		reportAndRead(t, running, account)
		head, err := replay.ParseHead(account.Head)
		require.NoError(t, err)
		report, err := replay.Verify(replay.Lines(bytes.NewReader(get(t, running.URL()+"/v1/log", account.Token))), replay.Options{PublicKey: first.PublicKey, Head: head})
		require.NoError(t, err)
		assert.Equal(t, []any{done.PublicKey, 0}, []any{report.PublicKey, report.Strays})
	}
}

// reportAndRead reports the claim that goesOn made, and reads the private values of every other open order.
func reportAndRead(t *testing.T, running *server.Server, account stored) {
	_, err := connect(t, running, account.Tokens["buyer"]).Report(t.Context(), account.Order, client.OutcomeRequest{Attempt: account.Claim.Attempt, Status: events.StatusConfirmed})
	require.NoError(t, err)
	admin := connect(t, running, account.Token)
	page, err := admin.Orders(t.Context(), client.OrderFilter{})
	require.NoError(t, err)
	for _, listed := range page.Orders {
		if order, err := admin.Order(t.Context(), listed.ID); assert.NoError(t, err) && (order.Status.Open() || order.Status == events.StatusDraft) {
			assert.NotContains(t, order.Arguments, "hmac-sha256:", order.ID)
		}
	}
}

func TestAReleasedBackupRestoresOntoTheKeyThatReplacedItsOwn(t *testing.T) {
	dir, was := unpack(t, pinned)
	_, err := server.RotateKey(t.Context(), server.Config{Data: filepath.Join(dir, "data"), Now: was.now})
	require.NoError(t, err)
	restores(t, dir, filepath.Join(dir, "backup.jsonl"), was)
}

func readStored(t *testing.T, dir string) (was stored) {
	text, err := os.ReadFile(filepath.Join(dir, "stored.json"))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &was))
	return was
}
