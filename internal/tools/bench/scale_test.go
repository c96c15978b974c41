//go:build scale && linux

package bench

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/server"
)

// These measure and print, for `make bench-scale`. They fail on a wrong answer
// and never on a slow one, and need Linux's /proc.
var (
	program       = flag.String("countersign", "../../../bin/countersign", "the program to measure")
	smallSize     = flag.Int("small", 100_000, "the closed orders at the first measurement")
	largeSize     = flag.Int("orders", 1_000_000, "the closed orders at the second")
	burstSpan     = flag.Duration("burst", 1500*time.Millisecond, "how long a burst of load lasts")
	burstCallers  = flag.Int("callers", 64, "the callers in a burst")
	runs          = flag.Int("runs", 5, "how often each size is measured, in turn")
	samples       = flag.Int("samples", 100, "how often each list and the repeat are timed")
	heldOrders    = flag.Int("held", 10_000, "the held orders of the idle server")
	idleSpan      = flag.Duration("idle", 10*time.Second, "how long the idle server is watched")
	startPatience = flag.Duration("patience", 2*time.Minute, "how long a restart may take")
)

const (
	fillCallers = 256
	fillPiece   = 100_000 // orders between two lines of progress
	firstWork   = "first"
)

var warnings = slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))

// history is a data directory, which this process and the binary serve in turn.
type history struct {
	t       *testing.T
	ctx     context.Context
	dir     string
	account *account
	// figures has what each run measured.
	figures map[string][]float64
	names   []string
}

func newHistory(t *testing.T, rules string) *history {
	ctx, stop := signal.NotifyContext(t.Context(), os.Interrupt, syscall.SIGTERM) // so that the files are removed
	t.Cleanup(stop)
	h := &history{t: t, ctx: ctx, dir: t.TempDir(), figures: map[string][]float64{}}
	s, err := startWith(ctx, h.config(), rules)
	require.NoError(t, err)
	defer s.Close()
	accounts, err := openAccounts(ctx, s, h.dir, rules, 1)
	require.NoError(t, err)
	h.account = accounts[0]
	return h
}

func (h *history) config() server.Config {
	return server.Config{
		Data: h.dir, Listen: anyPort, MaxOpen: max(*heldOrders, server.DefaultMaxOpen),
		Log: warnings,
	}
}

// serve runs the server in this process for as long as work takes, and its views after that.
func (h *history) serve(work func()) {
	defer debug.FreeOSMemory()
	s, err := server.Start(h.ctx, h.config())
	require.NoError(h.t, err)
	defer s.Close()
	require.NoError(h.t, h.account.signIn(h.ctx, s.Service()))
	work()
	behind, err := catchUp(h.ctx, []*account{h.account})
	require.NoError(h.t, err)
	say("views behind after filling", "%.0f ms", milliseconds(behind))
}

// makeOrders takes exactly n orders through a caller's steps.
func (h *history) makeOrders(dial dialer, n int) load {
	callers, err := connect(h.ctx, dial, []*account{h.account}, min(n, fillCallers))
	require.NoError(h.t, err)
	var left atomic.Int64
	left.Store(int64(n - len(callers)))
	l, err := drive(h.ctx, callers, func() bool { return left.Add(-1) >= 0 })
	require.NoError(h.t, err)
	return l
}

func (h *history) size() int { return int(h.account.finished.Load()) }

func say(what, format string, args ...any) {
	fmt.Printf("  %-34s %s\n", what, fmt.Sprintf(format, args...))
}

// TestScaleHistory measures the two sizes by turns, so that a machine whose
// speed drifts favours neither.
func TestScaleHistory(t *testing.T) {
	small, large := newHistory(t, claimPolicy), newHistory(t, claimPolicy)
	small.grow(*smallSize)
	large.grow(*largeSize)
	for range *runs {
		small.measureBinary()
		large.measureBinary()
	}
	fmt.Printf("Medians of %d runs, whose own orders took the sizes to %d and %d\n", *runs, small.size(), large.size())
	say("", "%9d %9d %7s", *smallSize, *largeSize, "ratio")
	for _, name := range small.names {
		ratios := make([]float64, *runs)
		for i := range ratios {
			ratios[i] = large.figures[name][i] / small.figures[name][i]
		}
		say(name, "%9.2f %9.2f %7.2f", middleOf(small.figures[name]), middleOf(large.figures[name]), middleOf(ratios))
	}
}

func (h *history) grow(size int) {
	fmt.Printf("Towards %d closed orders\n", size)
	h.serve(func() { h.fill(size) })
	h.measureDisk()
}

func (h *history) note(name string, figure float64) {
	if h.figures[name] == nil {
		h.names = append(h.names, name)
	}
	h.figures[name] = append(h.figures[name], figure)
}

func (h *history) fill(size int) {
	if h.size() == 0 {
		c, err := inProcess(h.ctx, h.account)
		require.NoError(h.t, err)
		_, err = c.take(h.ctx, firstWork, nil)
		require.NoError(h.t, err)
	}
	for h.size() < size {
		l := h.makeOrders(inProcess, min(size-h.size(), fillPiece))
		say(fmt.Sprint("filled to ", h.size()), "%.0f orders/s in process", float64(l.orders)/l.elapsed.Seconds())
	}
}

func (h *history) measureDisk() {
	each := func(folder string) int64 { return bytesUnder(h.t, filepath.Join(h.dir, folder)) / int64(h.size()) }
	say("bytes an order", "%d: log %d, views %d, cache %d", each("."), each("store"), each("views"), each("cache"))
}

func (h *history) measureBinary() {
	b := h.restart("restart")
	h.measureReads(b)
	l := h.burst(b, *burstSpan)
	memory := b.resident()
	l.behind = b.catchUp()
	c := l.summary(modeHTTP, *burstCallers, 0)
	h.note("burst over HTTP, orders/s", c.Rate)
	h.note("burst with the views, orders/s", c.RateWithViews)
	h.note("burst, p99 ms", c.P99)
	h.note("burst, MB resident", max(memory, b.resident()))
	h.burst(b, *burstSpan/3)
	b.stop(syscall.SIGKILL)
	h.restart("after kill -9").stop(syscall.SIGTERM)
}

// restart also checks that no acknowledged order is missing.
func (h *history) restart(what string) *binary {
	b := launch(h.t, h.dir, h.account)
	listed := b.startup + b.catchUp()
	h.note(what+", first answer ms", milliseconds(b.startup))
	h.note(what+", first list ms", milliseconds(listed))
	h.note(what+", MB resident", b.resident())
	budget, err := b.admin.Budget(h.ctx)
	require.NoError(h.t, err)
	require.Equal(h.t, events.Currency(budget.Currency).Format(events.Amount(h.size()*orderCents)), budget.Spent)
	return b
}

func (h *history) burst(b *binary, span time.Duration) load {
	ctx, hangUp := context.WithCancel(h.ctx)
	defer hangUp()
	callers, err := connect(ctx, overHTTP(b.url), []*account{h.account}, *burstCallers)
	require.NoError(h.t, err)
	l, err := drive(ctx, callers, during(span))
	require.NoError(h.t, err)
	return l
}

func (h *history) measureReads(b *binary) {
	const page = 50
	list := func(filter client.OrderFilter, want int) func() {
		filter.Limit = page
		return func() {
			answer, err := b.admin.Orders(h.ctx, filter)
			require.NoError(h.t, err)
			require.Len(h.t, answer.Orders, want)
		}
	}
	h.timeEach("list the newest 50", list(client.OrderFilter{}, min(page, h.size())))
	h.timeEach("list 50 by agent and status", list(client.OrderFilter{Agent: "buyer", Status: "CONFIRMED"}, min(page, h.size())))
	h.timeEach("list the first order's work", list(client.OrderFilter{Work: firstWork}, 1))
	h.timeEach("repeat the first order", func() {
		repeated, err := b.agent.Propose(h.ctx, client.Intent{Work: firstWork, Tool: claimedTool, Arguments: arguments})
		require.NoError(h.t, err)
		require.Equal(h.t, events.StatusConfirmed, repeated.Status)
	})
}

func (h *history) timeEach(what string, ask func()) {
	times := make([]time.Duration, max(*samples, 1))
	for i := range times {
		began := time.Now()
		ask()
		times[i] = time.Since(began)
	}
	h.note(what+", ms", percentile(times, 50))
}

// TestScaleIdle holds approved orders for the executor by pausing the account.
func TestScaleIdle(t *testing.T) {
	receiver, err := startStopwatch()
	require.NoError(t, err)
	defer receiver.server.Close()
	h := newHistory(t, sendPolicy(receiver.url, receiver.url))
	fmt.Printf("With %d held orders\n", *heldOrders)
	h.serve(func() {
		_, err := h.account.operator.Pause(h.ctx)
		require.NoError(t, err)
		h.makeOrders(func(_ context.Context, a *account) (caller, error) {
			return caller{steps: a.sending(timedTool, a.approve).steps[:2]}, nil
		}, *heldOrders)
	})
	b := launch(t, h.dir, h.account)
	b.catchUp()
	time.Sleep(*idleSpan / warmUpShare)
	before, began := b.processorTime(), time.Now()
	time.Sleep(*idleSpan)
	share := 100 * (b.processorTime() - before).Seconds() / time.Since(began).Seconds()
	say("idle for "+idleSpan.String(), "%.2f%% of a core, %.0f MB resident", share, b.resident())

	budget, err := b.admin.Budget(h.ctx)
	require.NoError(t, err)
	require.Equal(t, events.Currency(budget.Currency).Format(events.Amount(*heldOrders*orderCents)), budget.Reserved)
	require.Nil(t, receiver.arrived.Load(), "a held order was sent")
}
