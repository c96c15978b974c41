//go:build chaos

package chaos_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/server"
	"github.com/countersign-ledger/countersign/internal/store/backup"
	"github.com/countersign-ledger/countersign/replay"
	"github.com/countersign-ledger/countersign/testharness"
)

// repeaters are agents that make new requests and repeat their old ones, at any server.
type repeaters struct {
	mu      sync.Mutex
	intents []client.Intent
	agents  []*client.Client
}

func (r *repeaters) next() (client.Intent, []*client.Client) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.intents) == 0 || anyOf([]bool{true, false}) {
		r.intents = append(r.intents, intent(rand.Text(), anyOf([]string{"keyed", "plain"}), 1))
		return r.intents[len(r.intents)-1], r.agents
	}
	return anyOf(r.intents), r.agents
}

func (r *repeaters) start(t *testing.T) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var calling sync.WaitGroup
	for range buyers {
		calling.Go(func() {
			for sleep(ctx, buyerPause/2) {
				wish, agents := r.next()
				brief, cancel := context.WithTimeout(ctx, time.Second)
				_, _ = anyOf(agents).Propose(brief, wish) // the receiver is the judge
				cancel()
			}
		})
	}
	stop = func() { cancel(); calling.Wait() }
	t.Cleanup(stop)
	return stop
}

func TestARestoreUnderLoadWithProcessesLeftRunningBuysNothingAgain(t *testing.T) {
	t.Parallel()
	s, purchases := newSite(t), 15
	var brokers []string
	replicas := "1"
	if testing.Short() {
		brokers = []string{strings.TrimPrefix(testharness.StartBroker(t).URL(), "nats://")}
	} else {
		brokers, replicas, purchases = startNetwork(t, s.dir).addresses(), "3", 100
	}
	urls := "nats://" + strings.Join(brokers, ",nats://")
	s.addServer(t, brokers, "--replicas", replicas)
	sleeper := s.addExecutor(t, brokers)
	s.signIn(t)
	load := &repeaters{agents: s.agents}
	stop := load.start(t)
	awaitPurchases := func() {
		before := len(s.receiver.all())
		await(t, "orders flow", func() bool { return len(s.receiver.all()) >= before+purchases })
	}

	awaitPurchases()
	saved, err := backup.Save(t.Context(), s.path("shop.backup"), s.admins[0].Backup)
	require.NoError(t, err)
	awaitPurchases()
	thaw := freeze(t, &sleeper.Process) // the server runs on, and this wakes to a log as long as the one that it knew
	lost, err := s.admins[0].Head(t.Context())
	require.NoError(t, err)
	deleteLog(t, urls)
	said, err := exec.CommandContext(t.Context(), filepath.Join(*programs, "countersign"), "restore", s.path("shop.backup"),
		"--nats", urls, "--key", s.path("signing.key"), "--replicas", replicas).CombinedOutput()
	require.NoError(t, err, "%s", said)

	s.addServer(t, brokers)
	s.admins, s.agents = s.clients(t, s.adminToken), s.clients(t, s.agentToken)
	admin := s.admins[1]
	load.mu.Lock()
	load.agents = s.agents
	load.mu.Unlock()
	_, err = admin.Resume(t.Context())
	require.NoError(t, err)
	sent := len(s.receiver.all())
	await(t, "the restored log passes the lost one", func() bool {
		head, err := admin.Head(t.Context())
		return err == nil && head.Sequence >= lost.Sequence
	})
	thaw()
	for _, left := range []*member{s.servers[0], sleeper} {
		left.awaitOutput(t, "ALARM: the account is stopped")
	}
	assert.Len(t, s.receiver.all(), sent, "something was sent after the restore with nobody asked")

	imported := s.importPurchases(t, admin)
	_, err = admin.ResumeReconciled(t.Context())
	require.NoError(t, err)
	awaitPurchases()
	stop()

	bought := map[string]bool{}
	for _, d := range s.receiver.all() {
		assert.False(t, d.bought && bought[d.Purchase], "purchase %s was bought twice", d.Purchase)
		bought[d.Purchase] = true
	}
	var export bytes.Buffer
	_, err = server.Export(t.Context(), server.Config{NATS: urls}, account, &export)
	require.NoError(t, err)
	report, err := replay.Verify(replay.Lines(&export), replay.Options{PublicKey: saved.PublicKey})
	require.NoError(t, err)
	assert.Zero(t, report.Strays)
	assert.Positive(t, imported)
	t.Logf("restore: back from sequence %d to %d; %d lost purchases imported; none of %d was bought twice", lost.Sequence, saved.Accounts[0].Sequence, imported, len(bought))
}

func deleteLog(t *testing.T, urls string) {
	conn, err := nats.Connect(urls)
	require.NoError(t, err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	require.NoError(t, err)
	require.NoError(t, js.DeleteStream(t.Context(), "COUNTERSIGN_"+account))
}

// importPurchases is the admin with the receiver's statement. It returns how many purchases the log lacked.
func (s *site) importPurchases(t *testing.T, admin *client.Client) (imported int) {
	for _, d := range s.receiver.all() {
		if known, err := admin.Order(t.Context(), d.order); err == nil && !known.Status.Unsent() {
			continue
		}
		wish := intent(d.Purchase, map[bool]string{true: "keyed", false: "plain"}[d.keyed], d.Cents)
		row := client.ImportRow{Row: 1, Agent: "buyer", Work: wish.Work, Tool: wish.Tool, Arguments: wish.Arguments, ID: d.order, Status: "sent"}
		_, err := admin.Import(t.Context(), client.ImportRequest{Source: "statement.csv", Rows: []client.ImportRow{row}})
		require.NoError(t, err)
		imported++
	}
	return imported
}
