//go:build chaos

package chaos_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/internal/dev/cluster"
	"github.com/countersign-ledger/countersign/internal/server"
)

// stormLength is how long faults keep coming.
func stormLength() time.Duration {
	if testing.Short() {
		return 12 * time.Second
	}
	return 6 * time.Minute
}

// tally counts faults by name, with how long orders took to flow after each.
type tally struct {
	mu    sync.Mutex
	flows map[string][]time.Duration
}

func (y *tally) add(fault string, flow time.Duration) {
	y.mu.Lock()
	defer y.mu.Unlock()
	if y.flows == nil {
		y.flows = map[string][]time.Duration{}
	}
	y.flows[fault] = append(y.flows[fault], flow.Round(10*time.Millisecond))
}

func (y *tally) report(t *testing.T) {
	for _, fault := range slices.Sorted(maps.Keys(y.flows)) {
		flows := slices.Sorted(slices.Values(y.flows[fault]))
		t.Logf("%4d × %-28s orders flowed after: median %v, worst %v", len(flows), fault, flows[len(flows)/2], slices.Max(flows))
	}
}

// freeze waits for the stop to take hold, since a process can run on for a
// while after the signal is sent.
func freeze(t *testing.T, p *cluster.Process) (thaw func()) {
	require.NoError(t, p.Signal(syscall.SIGSTOP))
	var status syscall.WaitStatus
	_, err := syscall.Wait4(p.PID(), &status, syscall.WUNTRACED, nil)
	require.NoError(t, err)
	require.False(t, status.Exited(), "%s ended by itself", p.Log)
	return func() { require.NoError(t, p.Signal(syscall.SIGCONT)) }
}

// harass kills and freezes servers and executors, one at a time, until the
// end. The flow is timed from the restart or the thaw.
func (l *load) harass(t *testing.T, faults *tally, end time.Time) {
	members := slices.Concat(l.servers, l.executors)
	for round := 1; time.Now().Before(end); round++ {
		time.Sleep(200*time.Millisecond + rand.N(time.Second))
		m := anyOf(members)
		require.True(t, m.Running(), "%s ended by itself:\n%s", m.Log, m.Output())
		if round%16 == 4 {
			thaw := freeze(t, &m.Process)
			time.Sleep(anyOf([]time.Duration{1, 4, 7}) * time.Second) // within the send window, within the lease, past both
			thaw()
			faults.add(m.role+" frozen", l.awaitFlow(t))
			continue
		}
		m.Kill()
		began := time.Now()
		l.restart(t, m)
		l.awaitFlow(t)
		faults.add(m.role+" killed", time.Since(began))
	}
}

func TestEmbeddedBrokerKeepsThePromisesThroughKillsAndFreezes(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.addServer(t, nil)
	s.signIn(t)
	l := startLoad(t, s)
	var faults tally
	defer faults.report(t)
	l.harass(t, &faults, time.Now().Add(stormLength()))
	assert.NotEmpty(t, faults.flows["server killed"])
	l.finish(t)
	l.settle(t)
	l.judge(t, server.Config{Data: s.path("server-1")})
}
