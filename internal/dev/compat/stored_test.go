package compat_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/dev/servertest"
	"github.com/countersign-ledger/countersign/internal/server"
	"github.com/countersign-ledger/countersign/replay"
)

// stored is what a release said of the data that it stored.
type stored struct {
	Time  time.Time
	Token string
	Head  string
	// Answers holds the answer to each of some paths.
	Answers map[string]any
	// Claim is good for an approved order that nobody has claimed.
	Order string
	Claim client.ClaimRequest
	// Tokens and Orders are by name, and Accounts has the same of each other account.
	Tokens, Orders map[string]string `json:",omitempty"`
	Accounts       map[string]stored `json:",omitempty"`
}

func (s stored) now() time.Time { return s.Time }

// TestEveryReleasedFormatOpens covers each zip file of testdata: a data
// directory, its export, and the answers that it gave. None is ever changed.
// The programs of 0.2.0 and 0.3.0 wrote those that are named for them.
func TestEveryReleasedFormatOpens(t *testing.T) {
	files, err := filepath.Glob("testdata/format-*.zip")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			dir, was := unpack(t, file)
			verifies(t, filepath.Join(dir, "export.jsonl"), was.Head)
			opens(t, filepath.Join(dir, "data"), was)
		})
	}
}

func unpack(t *testing.T, file string) (dir string, was stored) {
	archive, err := zip.OpenReader(file)
	require.NoError(t, err)
	defer archive.Close()
	dir = t.TempDir()
	require.NoError(t, os.CopyFS(dir, archive))
	return dir, readStored(t, dir)
}

func verifies(t *testing.T, path, headText string) {
	export, err := os.ReadFile(path)
	require.NoError(t, err)
	head, err := replay.ParseHead(headText)
	require.NoError(t, err)
	_, err = replay.Verify(replay.Lines(bytes.NewReader(export)), replay.Options{Head: head})
	require.NoError(t, err)
}

// start stops the clock where the release left it.
func start(t *testing.T, data string, was stored) *server.Server {
	return servertest.Open(t, data, servertest.WithoutExecutor, func(c *server.Config) { c.Now = was.now }).Server
}

func opens(t *testing.T, data string, was stored) {
	running := start(t, data, was)
	goesOn(t, running, was)
	for _, other := range was.Accounts {
		goesOn(t, running, other)
	}
}

func goesOn(t *testing.T, running *server.Server, was stored) {
	for path, want := range was.Answers {
		var got any
		require.NoError(t, json.Unmarshal(get(t, running.URL()+path, was.Token), &got))
		stillHolds(t, path, want, got)
	}

	agent := enrol(t, running, connect(t, running, was.Token), "buyer", events.Agent)
	claimed, err := agent.Claim(t.Context(), was.Order, was.Claim)
	require.NoError(t, err)
	repeated, err := agent.Propose(t.Context(), client.Intent{Work: claimed.Work, Tool: claimed.Tool, Arguments: was.Claim.Arguments})
	require.NoError(t, err)
	assert.Equal(t, was.Order, repeated.ID)

	head, err := replay.ParseHead(was.Head)
	require.NoError(t, err)
	report, err := replay.Verify(replay.Lines(bytes.NewReader(get(t, running.URL()+"/v1/log", was.Token))), replay.Options{Head: head})
	require.NoError(t, err)
	assert.Equal(t, events.Format, report.Format)
}

// stillHolds lets an answer gain fields and choices, and its sentences be reworded.
func stillHolds(t *testing.T, path string, want, got any) {
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for name, value := range want {
			if name != "url" && name != "why" && name != "hold_detail" {
				stillHolds(t, path+"."+name, value, fields[name])
			}
		}
	case []any:
		items, _ := got.([]any)
		if strings.HasSuffix(path, ".may") {
			assert.Subset(t, actions(items), actions(want), path)
			return
		}
		require.Len(t, items, len(want), path)
		for i := range want {
			stillHolds(t, fmt.Sprint(path, "[", i, "]"), want[i], items[i])
		}
	default:
		assert.Equal(t, want, got, path)
	}
}

func actions(choices []any) (names []any) {
	for _, choice := range choices {
		names = append(names, choice.(map[string]any)["action"])
	}
	return names
}

func enrol(t *testing.T, running *server.Server, admin *client.Client, name string, role events.Role) *client.Client {
	token, err := admin.CreateToken(t.Context(), client.TokenRequest{Name: name, Role: role})
	require.NoError(t, err)
	return connect(t, running, token.Token)
}

func connect(t *testing.T, running *server.Server, token string) *client.Client {
	c, err := client.New(running.URL(), token)
	require.NoError(t, err)
	t.Cleanup(c.Close)
	return c
}
