package demo

import (
	"io"
	"log/slog"
	"net"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/internal/server"
	"github.com/countersign-ledger/countersign/internal/tools/supplier"
	"github.com/countersign-ledger/countersign/testharness"
)

func TestAConfirmationThatTheSuppliersDatabaseLacksFailsTheStory(t *testing.T) {
	empty := filepath.Join(t.TempDir(), "empty.db")
	idle, err := supplier.Open(empty)
	require.NoError(t, err)
	require.NoError(t, idle.Close())
	service := &service{config: server.Config{Data: t.TempDir(), Listen: anyPort, Log: slog.New(slog.DiscardHandler)}}
	stage, err := service.stage(t.Context(), &Supplier{URL: testharness.StartSupplier(t).URL(), Database: empty})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, service.stop()) })

	err = Play(t.Context(), stage, io.Discard)
	require.ErrorContains(t, err, "step 10")
	require.ErrorContains(t, err, "spent 17.50, orders at the supplier 0")
}

func TestATakenAddressGivesWayToAnyPort(t *testing.T) {
	listener, err := net.Listen("tcp", anyPort)
	require.NoError(t, err)
	address := listener.Addr().String()
	assert.Equal(t, anyPort, ifFree(address))
	require.NoError(t, listener.Close())
	assert.Equal(t, address, ifFree(address))
}

func TestTheProgramsPathSurvivesAShell(t *testing.T) {
	for _, path := range []string{"/bin/countersign", "/lucy's $HOME/a b*"} {
		echoed, err := exec.Command("sh", "-c", "printf %s "+shellWord(path)).Output()
		require.NoError(t, err)
		assert.Equal(t, path, string(echoed))
	}
}
