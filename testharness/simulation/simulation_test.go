package simulation

import (
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/internal/core/decide"
)

var (
	orders    = flag.Int("orders", 800, "simulate at least this many orders")
	firstSeed = flag.Uint64("seed", 1, "the first run's seed; each further run takes the next")
	traced    = flag.Bool("verbatim", false, "print all that happens; use it with -orders 1")
	modelOnly = flag.Bool("model-only", false, "go on past a log that does not verify, until the model finds a violation")
)

// ordersToReachAll is far more than the rarest fault or hold has needed.
const ordersToReachAll = 50_000

// campaign is runs of consecutive seeds, on every core.
type campaign struct {
	mu                    sync.Mutex
	runs, running, orders int
	reached               map[string]int
	failures              []string
}

func (c *campaign) work(trace io.Writer) {
	for seed, more := c.next(); more; seed, more = c.next() {
		result, err := Run(seed, trace)
		c.add(seed, result, err)
	}
}

func (c *campaign) next() (seed uint64, more bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.failures) > 0 || c.orders+c.running*storiesPerRun >= *orders {
		return 0, false
	}
	c.runs++
	c.running++
	return *firstSeed + uint64(c.runs-1), true
}

func (c *campaign) add(seed uint64, result Result, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.running--
	if c.orders += result.Orders; c.orders%100_000 < result.Orders {
		fmt.Printf("%d orders so far\n", c.orders)
	}
	for what, count := range result.Reached {
		c.reached[what] += count
	}
	if err != nil && (!*modelOnly || !strings.Contains(err.Error(), unverified)) {
		c.failures = append(c.failures, fmt.Sprintf("%v\nReplay it with: make simulate SEED=%d ORDERS=1 TRACE=1", err, seed))
	}
}

func TestPromisesHoldUnderFaults(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(800)) // little is live, so the default collects all the time
	var trace io.Writer
	if *traced {
		trace = os.Stdout
	}
	c, began := &campaign{reached: map[string]int{}}, time.Now()
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() { c.work(trace) })
	}
	workers.Wait()
	for _, failure := range c.failures {
		t.Error(failure)
	}
	if testing.Verbose() && !t.Failed() {
		for _, what := range slices.Sorted(maps.Keys(c.reached)) {
			fmt.Printf("%10d  %s\n", c.reached[what], what)
		}
		fmt.Printf("No violation in %d orders: %d runs from seed %d, in %s.\n", c.orders, c.runs, *firstSeed, time.Since(began).Round(time.Second))
	}
	if c.orders >= ordersToReachAll {
		assert.Subset(t, slices.Collect(maps.Keys(c.reached)), everyFaultAndHold())
	}
}

func everyFaultAndHold() (names []string) {
	for _, f := range allFaults {
		names = append(names, f.name)
	}
	for _, hold := range decide.Holds {
		names = append(names, "hold: "+string(hold))
	}
	names = append(names, "event: mandate_declined", "event: mandate_revoked", "event: mandate_finished", "reached: a hand-off at depth 3", "mandate: REVOKED restored", "mandate: REVOKED not_offered")
	names = append(names, "event: change_signed", "event: change_refused", "event: change_accepted", "event: change_dropped")
	names = append(names, "shell: a line runs by rule", "shell: a line runs under a mandate with commands")
	return append(names, "event: adjusted", "event: pending", "event: reconciled", "reached: a lost purchase is imported", "event: sent_earlier", "event: work_leased", "refusal: lease_lost", "reached: a retry joins an order", "reached: a proposal claims", "event: heard", "receiver: an earlier system's send")
}

func TestSeedReplaysToTheSameTrace(t *testing.T) {
	traces := map[[32]byte]bool{}
	for seed := range uint64(2) {
		first, err := Run(seed, nil)
		require.NoError(t, err)
		again, err := Run(seed, io.Discard)
		require.NoError(t, err)
		require.Equal(t, first, again, "seed %d", seed)
		traces[first.Trace] = true
	}
	require.Len(t, traces, 2)
}
