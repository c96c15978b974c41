//go:build scale && linux

package bench

import (
	"context"
	"flag"
	"fmt"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/internal/server"
)

var busySpan = flag.Duration("busy", 10*time.Second, "how long the accounts are kept busy")

// withAccounts is a data directory whose accounts have each finished an order.
func withAccounts(t *testing.T, n int) (string, []*account) {
	dir := t.TempDir()
	s, err := startWith(t.Context(), server.Config{Data: dir, Listen: anyPort, Log: warnings}, claimPolicy)
	require.NoError(t, err)
	defer s.Close()
	accounts, err := openAccounts(t.Context(), s, dir, claimPolicy, n)
	require.NoError(t, err)
	callers, err := connect(t.Context(), inProcess, accounts, n)
	require.NoError(t, err)
	_, err = drive(t.Context(), callers, func() bool { return false })
	require.NoError(t, err)
	return dir, accounts
}

// launchAll returns once every account has answered a list.
func launchAll(t *testing.T, dir string, accounts []*account) *binary {
	began := time.Now()
	b := launch(t, dir, accounts[0])
	for _, a := range accounts {
		b.admin = b.client(a.admin)
		b.catchUp()
	}
	b.startup = time.Since(began)
	return b
}

func TestScaleIdleAccounts(t *testing.T) {
	for _, n := range []int{1, 101, 256} {
		dir, accounts := withAccounts(t, n)
		b := launchAll(t, dir, accounts)
		before, began := b.processorTime(), time.Now()
		time.Sleep(*idleSpan)
		share := 100 * (b.processorTime() - before).Seconds() / time.Since(began).Seconds()
		files, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", b.Process.Pid))
		require.NoError(t, err)
		say(fmt.Sprint(n, " idle accounts"), "%.0f MB resident, %.1f%% of a core, %d open files, %.1f MB on disk, all answer %.0f ms after a start",
			b.resident(), share, len(files), megabytes(bytesUnder(t, dir)), milliseconds(b.startup))
		b.stop(syscall.SIGTERM)
	}
}

// TestScaleBusyAccounts spreads the same callers over more accounts.
func TestScaleBusyAccounts(t *testing.T) {
	for _, n := range []int{1, 8} {
		dir, accounts := withAccounts(t, n)
		b := launchAll(t, dir, accounts)
		ctx, hangUp := context.WithCancel(t.Context())
		callers, err := connect(ctx, inBatches(b.url), accounts, fillCallers)
		require.NoError(t, err)
		var peak float64
		var orders int
		for range 10 {
			l, err := drive(ctx, callers, during(*busySpan/10))
			require.NoError(t, err)
			peak, orders = max(peak, b.resident()), orders+l.orders
		}
		hangUp()
		say(fmt.Sprint(n, " busy accounts"), "%.0f MB resident at most, over %d orders", peak, orders)
		b.stop(syscall.SIGTERM)
	}
}
