//go:build chaos

package chaos_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/internal/dev/cluster"
)

var programs = flag.String("programs", "../../../bin", "the directory that holds countersign, executor and nats-server")

const (
	// patience is for what takes seconds, unless the machine is very busy.
	patience  = time.Minute
	pollEvery = 25 * time.Millisecond
	account   = "default"
)

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(pollEvery) {
		require.True(t, time.Now().Before(deadline), "gave up waiting until %s", what)
	}
}

// workDir is kept if the test fails, for its logs and stores.
func workDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "countersign-chaos-")
	require.NoError(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("the logs and stores are in", dir)
		} else {
			require.NoError(t, os.RemoveAll(dir))
		}
	})
	return dir
}

func freeAddress(t *testing.T) string {
	address, err := cluster.FreeAddress()
	require.NoError(t, err)
	return address
}

// member is a server or an executor.
type member struct {
	cluster.Process
	role string
	// ready is what it prints once it works.
	ready string
	// url is empty for an executor.
	url string
	// links carry its connections to the brokers.
	links []*link
}

func (m *member) await(t *testing.T) {
	t.Helper()
	m.awaitOutput(t, m.ready)
}

func (m *member) awaitOutput(t *testing.T, text string) {
	t.Helper()
	await(t, filepath.Base(m.Log)+" says "+text, func() bool { return !m.Running() || strings.Contains(m.Output(), text) })
	require.True(t, m.Running(), "%s ended by itself:\n%s", m.Log, m.Output())
}

func (m *member) start(t *testing.T) {
	t.Helper()
	require.NoError(t, m.Start())
	m.await(t)
}
