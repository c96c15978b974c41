package bench

import (
	"context"
	"io"
	"log/slog"
	"os"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/internal/tools/demo"
	"github.com/countersign-ledger/countersign/streams"
	"github.com/countersign-ledger/countersign/testharness"
)

// TestMain lets the benchmark run this program as its supplier.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != demo.SupplierCommand {
		m.Run()
	} else if demo.ServeSupplier(context.Background(), os.Args[2:], os.Stdin, os.Stderr) != nil {
		os.Exit(1)
	}
}

func brief(t *testing.T, modes ...string) Options {
	return Options{
		Modes: modes, Callers: []int{2}, Duration: time.Millisecond, Runs: 1, Accounts: 2,
		Dir: t.TempDir(), Progress: io.Discard, Log: slog.New(slog.DiscardHandler),
	}
}

func TestEveryModeFinishesOrdersAndLeavesNoFile(t *testing.T) {
	options := brief(t, Modes()...)
	report, err := Run(t.Context(), options)
	require.NoError(t, err)
	require.Len(t, report.Median.Cases, len(Modes()))
	for _, c := range report.Median.Cases {
		require.Positive(t, c.Ratio, c.Mode)
	}
	require.Positive(t, report.Runs[0].Verified)
	left, err := os.ReadDir(options.Dir)
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestAMissingOrderFailsVerifying(t *testing.T) {
	r := &run{Options: brief(t, modeProcess, modeSQLite), dir: t.TempDir()}
	defer r.close()
	require.NoError(t, r.start(t.Context()))
	r.baseline.finished.Add(1)
	_, err := r.verify(t.Context())
	require.ErrorContains(t, err, "the SQLite baseline has")
	r.accounts[1].finished.Add(1)
	_, err = r.verify(t.Context())
	require.ErrorContains(t, err, "the log has 0 orders")
}

func TestAnOutsideBrokerIsLeftAsItWas(t *testing.T) {
	broker := testharness.StartBroker(t)
	conn, options := broker.Connect(t), brief(t, modeNATS)
	js, err := jetstream.New(conn)
	require.NoError(t, err)
	_, err = js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "OTHER_default"})
	require.NoError(t, err)
	options.NATS = broker.URL()

	_, err = Run(t.Context(), options)
	require.NoError(t, err)
	left, err := countersignStreams(t.Context(), js)
	require.NoError(t, err)
	require.Empty(t, left)

	_, err = streams.Create(t.Context(), conn, "default", 1)
	require.NoError(t, err)
	_, err = Run(t.Context(), options)
	require.ErrorContains(t, err, "empty NATS account")
	for _, name := range []string{"OTHER_default", "COUNTERSIGN_default"} {
		stream, err := js.Stream(t.Context(), name)
		require.NoError(t, err)
		require.Zero(t, stream.CachedInfo().State.Msgs)
	}
}

func TestRatiosAreTakenWithinARun(t *testing.T) {
	var runs []Result
	for _, rates := range [][3]float64{{100, 10, 5}, {200, 1, 100}, {900, 300, 2}} {
		r := Result{Cases: []Case{{Mode: modeProcess, Rate: rates[0]}, {Mode: modeSQLite, Rate: rates[1]}, {Mode: modeSQLite, Rate: rates[2]}}}
		r.compare()
		runs = append(runs, r)
	}
	require.Equal(t, Case{Mode: modeProcess, Rate: 200, Ratio: 3}, medianOf(runs).Cases[0])
}
