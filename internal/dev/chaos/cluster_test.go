//go:build chaos

package chaos_test

import (
	"context"
	"crypto/rand"
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/dev/cluster"
	"github.com/countersign-ledger/countersign/internal/server"
)

// recoveryLimit is how soon orders must flow with one broker of three down.
const recoveryLimit = 15 * time.Second

// network is the brokers, with every route between them through a link.
type network struct {
	brokers cluster.Cluster
	// routes has the links to and from each broker.
	routes map[*cluster.Broker][]*link
}

func startNetwork(t *testing.T, dir string) *network {
	brokers, err := cluster.Plan()
	require.NoError(t, err)
	n := &network{brokers: brokers, routes: map[*cluster.Broker][]*link{}}
	// Brokers also dial what their peers advertise, which would get round the links.
	deadEnd := newLink(t, "")
	deadEnd.set(cut)
	for _, from := range brokers {
		from.Peers, from.Advertised = nil, deadEnd.address
		for _, to := range n.others(from) {
			l := newLink(t, to.Routes)
			from.Peers = append(from.Peers, l.address)
			n.routes[from], n.routes[to] = append(n.routes[from], l), append(n.routes[to], l)
		}
	}
	t.Cleanup(brokers.Kill)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	require.NoError(t, brokers.Start(ctx, filepath.Join(*programs, "nats-server"), dir))
	return n
}

func (n *network) others(b *cluster.Broker) []*cluster.Broker {
	return slices.DeleteFunc(slices.Clone(n.brokers[:]), func(other *cluster.Broker) bool { return other == b })
}

func (n *network) addresses() (all []string) {
	for _, b := range n.brokers {
		all = append(all, b.Clients)
	}
	return all
}

// replication is what a broker says of the log's copies, or nothing.
func replication(ctx context.Context, b *cluster.Broker) (info jetstream.ClusterInfo) {
	conn, err := nats.Connect(b.Clients, nats.NoReconnect())
	if err != nil {
		return info
	}
	defer conn.Close()
	ctx, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
	defer cancel()
	js, _ := jetstream.New(conn) // only an option can make it fail
	if stream, err := js.Stream(ctx, "COUNTERSIGN_"+account); err == nil && stream.CachedInfo().Cluster != nil {
		info = *stream.CachedInfo().Cluster
	}
	return info
}

// awaitWhole returns the log's leader, once all three copies are current.
func (n *network) awaitWhole(t *testing.T) (leader *cluster.Broker) {
	await(t, "the log has three current copies", func() bool {
		info := replication(t.Context(), anyOf(n.brokers[:]))
		at := slices.IndexFunc(n.brokers[:], func(b *cluster.Broker) bool { return b.Name == info.Leader })
		lagging := slices.ContainsFunc(info.Replicas, func(p *jetstream.PeerInfo) bool { return !p.Current || p.Active > time.Second })
		if at >= 0 && len(info.Replicas) == cluster.Size-1 && !lagging {
			leader = n.brokers[at]
		}
		return leader != nil
	})
	return leader
}

// clientLinks are the links of every server and executor to one broker.
func (n *network) clientLinks(s *site, b *cluster.Broker) (links []*link) {
	for _, m := range slices.Concat(s.servers, s.executors) {
		links = append(links, m.links[slices.Index(n.brokers[:], b)])
	}
	return links
}

// brokerFault begins a fault, and returns what ends it.
type brokerFault struct {
	name  string
	begin func(leader *cluster.Broker) (heal func())
}

func (n *network) faults(t *testing.T, s *site) []brokerFault {
	follower := func(leader *cluster.Broker) *cluster.Broker { return anyOf(n.others(leader)) }
	kill := func(b *cluster.Broker) func() {
		b.Kill()
		return func() { require.NoError(t, b.Start()) }
	}
	return []brokerFault{
		{"leader killed", kill},
		{"clients cut from leader", func(b *cluster.Broker) func() { return partition(cut, n.clientLinks(s, b)...) }},
		{"leader's routes stalled", func(b *cluster.Broker) func() { return partition(stalled, n.routes[b]...) }},
		{"follower's routes cut", func(b *cluster.Broker) func() { return partition(cut, n.routes[follower(b)]...) }},
		{"follower killed", func(b *cluster.Broker) func() { return kill(follower(b)) }},
		{"leader frozen", func(b *cluster.Broker) func() { return freeze(t, &b.Process) }},
		{"clients stalled at follower", func(b *cluster.Broker) func() { return partition(stalled, n.clientLinks(s, follower(b))...) }},
		{"leader's routes cut", func(b *cluster.Broker) func() { return partition(cut, n.routes[b]...) }},
		{"follower's routes stalled", func(b *cluster.Broker) func() { return partition(stalled, n.routes[follower(b)]...) }},
	}
}

// harass takes one broker out at a time, and heals it only once orders flow without it.
func (n *network) harass(t *testing.T, l *load, faults *tally, end time.Time) {
	all := n.faults(t, l.site)
	for round := 0; time.Now().Before(end); round++ {
		fault := all[round%len(all)]
		l.awaitStarts()
		heal := fault.begin(n.awaitWhole(t))
		flow := l.awaitFlow(t)
		time.Sleep(time.Second - flow)
		heal()
		faults.add(fault.name, flow)
		checkRecovery(t, fault.name, flow)
	}
}

func checkRecovery(t *testing.T, fault string, flow time.Duration) {
	if !testing.Short() { // the short form runs on machines too busy to time
		assert.Less(t, flow, recoveryLimit, "%s, healed at %s", fault, time.Now().Format(time.TimeOnly))
	}
}

// strand herds every process onto the leader and then cuts that off from its
// peers. Their connections stay sound, so they must leave of their own accord.
func (n *network) strand(t *testing.T, l *load, faults *tally) {
	const fault = "all stranded on the leader"
	leader := n.awaitWhole(t)
	others := n.others(leader)
	reopen := partition(cut, slices.Concat(n.clientLinks(l.site, others[0]), n.clientLinks(l.site, others[1]))...)
	await(t, "every process uses the leader", func() bool { return !slices.ContainsFunc(n.clientLinks(l.site, leader), (*link).idle) })
	l.awaitFlow(t)
	defer partition(stalled, n.routes[leader]...)()
	reopen()
	flow := l.awaitFlow(t)
	faults.add(fault, flow)
	checkRecovery(t, fault, flow)
}

// loseTwo has approved orders and willing executors, but only one broker.
func (n *network) loseTwo(t *testing.T, l *load, faults *tally) {
	leader := n.awaitWhole(t)
	var thaws []func()
	for _, m := range l.executors {
		thaws = append(thaws, freeze(t, &m.Process))
	}
	waiting, err := l.propose(t.Context(), intent(rand.Text(), "keyed", 0))
	require.NoError(t, err)
	require.Equal(t, events.StatusApproved, waiting.Status)
	for _, b := range n.others(leader) {
		b.Kill() // the leader is left, since it is the likeliest to say yes
	}
	before := len(l.receiver.all())
	for _, thaw := range thaws {
		thaw()
	}
	l.checkUnavailable(t)
	late := []*member{l.servers[1], l.executors[1]}
	startWithNoLeader(t, late)
	assert.Len(t, l.receiver.all(), before, "something was sent with two brokers down")

	for _, b := range n.others(leader) {
		require.NoError(t, b.Start())
	}
	faults.add("two killed, then restarted", l.awaitFlow(t))
	await(t, "the waiting order is sent", func() bool { return l.receiver.has(waiting.ID) })
	for _, m := range late {
		m.await(t)
	}
}

// startWithNoLeader restarts members, which must wait for a leader and not give up.
func startWithNoLeader(t *testing.T, members []*member) {
	for _, m := range members {
		m.Kill()
		require.NoError(t, m.Start())
	}
	for _, m := range members {
		m.awaitOutput(t, "the broker is not ready")
	}
}

func (l *load) checkUnavailable(t *testing.T) {
	var asking sync.WaitGroup
	defer asking.Wait()
	for _, agent := range l.agents {
		asking.Go(func() {
			_, err := agent.Propose(t.Context(), intent(rand.Text(), "keyed", 0))
			var problem *client.Problem
			if assert.ErrorAs(t, err, &problem) {
				assert.Equal(t, http.StatusServiceUnavailable, problem.Status)
			}
		})
	}
}

func TestClusterKeepsThePromisesThroughKillsFreezesAndPartitions(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	n := startNetwork(t, s.dir)
	for range 2 {
		s.addServer(t, n.addresses(), "--replicas", "3", "--no-executor")
		s.addExecutor(t, n.addresses())
	}
	s.signIn(t)
	l := startLoad(t, s)
	var faults tally
	defer faults.report(t)

	end := time.Now().Add(stormLength())
	var storms sync.WaitGroup
	storms.Go(func() { t.Run("processes", func(t *testing.T) { l.harass(t, &faults, end) }) })
	storms.Go(func() { t.Run("brokers", func(t *testing.T) { n.harass(t, l, &faults, end) }) })
	storms.Wait()
	l.finish(t)
	n.strand(t, l, &faults)
	l.settle(t)
	n.loseTwo(t, l, &faults)
	l.settle(t)
	l.judge(t, server.Config{NATS: n.brokers.URLs()})
}
