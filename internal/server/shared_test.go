package server_test

import (
	"bytes"
	"context"
	"net/http"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/server"
	"github.com/countersign-ledger/countersign/testharness"
)

func withExecutor(c *server.Config) { c.NoExecutor = false }

func through(proxy *testharness.Proxy) option {
	return func(c *server.Config) { c.NATS = proxy.URL() }
}

func TestAHundredApprovalsThroughTwoServersStayWithinTheCeiling(t *testing.T) {
	t.Parallel()
	s := startShop(t, onBroker(t, testharness.StartBroker(t).URL()))
	servers := []*site{s.site, s.beside()}
	orders := make([]client.Order, 100)
	each(len(orders), func(i int) { orders[i] = servers[i%2].propose(vanilla(strconv.Itoa(i), 1)) })

	var approved atomic.Int64
	each(len(orders), func(i int) {
		_, err := servers[(i+1)%2].lucy.Approve(t.Context(), orders[i].ID, client.ApproveRequest{Digest: orders[i].Digest})
		if err == nil {
			approved.Add(1)
		} else {
			refusedWith(t, "over_budget", err)
		}
	})

	assert.EqualValues(t, 10, approved.Load())
	eventually(t, func() bool { return s.budget().Spent == "25.00" })
	s.hasMoney("0.00", "25.00")
	assert.Len(t, s.supplier.Orders(), 10)
	assert.Equal(t, 10, s.supplier.Posts(), "two executors ran, and each order went once")
}

// The executor's server hears nothing of the revocation, decides to admit, and
// loses only because its append expects a sequence that has passed.
func TestARevocationThatCommitsFirstWins(t *testing.T) {
	t.Parallel()
	broker := testharness.StartBroker(t)
	s := startShop(t, onBroker(t, broker.URL()), withoutExecutor)
	proxy := testharness.StartProxy(t, broker.URL())
	executing := s.beside(through(proxy), withExecutor)
	s.supplier.Stop()
	order := s.approve(s.propose(vanilla("monday", 6)))
	s.edit("operators: [lucy]", "operators: [lucy]\napproval_ttl: 24h")
	order = s.approve(s.awaitBackoff(order))
	executing.read(order)

	attempts, err := broker.Connect(t).SubscribeSync("countersign.log.default")
	require.NoError(t, err)
	proxy.DropReplies()
	s.revoke(order)
	s.supplier.Restart()
	s.Clock.Advance(time.Hour)
	for admitting := false; !admitting; {
		attempt, err := attempts.NextMsg(patience)
		require.NoError(t, err)
		admitting = bytes.Contains(attempt.Data, []byte(`"type":"admitted"`))
	}
	proxy.Heal()

	s.executorHasLooked()
	assert.Equal(t, events.StatusRevoked, s.read(order).Status)
	assert.Zero(t, s.supplier.Posts())
	s.hasMoney("0.00", "0.00")
}

// awaitBackoff lets an order fail to connect until its next try is minutes
// away, so that the test's clock alone decides when that comes.
func (s *shopSite) awaitBackoff(order client.Order) client.Order {
	const tries = 9
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	failed := 0
	for event, err := range s.lucy.Events(ctx, "0") {
		require.NoError(s.t, err)
		if event.Type != "nothing_sent" {
			continue
		}
		if failed++; failed == tries {
			break
		}
		s.Clock.Advance(decide.Backoff(failed, 0))
	}
	return s.read(order)
}

func TestARevocationThatCommitsSecondKeepsTheReservation(t *testing.T) {
	t.Parallel()
	s := startShop(t, onBroker(t, testharness.StartBroker(t).URL()), withoutExecutor)
	s.edit("timeout: 3s", "timeout: 5m")
	s.beside(withExecutor)
	arrived, release := s.supplier.Hold()
	order := s.approve(s.propose(vanilla("monday", 6)))
	<-arrived

	revoked := s.revoke(order)
	assert.Equal(t, events.StatusSending, revoked.Status)
	assert.True(t, revoked.Revoked)
	s.hasMoney("15.00", "0.00")

	release()
	s.boughtOnce(s.await(order, events.StatusConfirmed))
	s.hasMoney("0.00", "15.00")
}

func TestARevisionWhoseAppendFailsChangesNothing(t *testing.T) {
	t.Parallel()
	broker := testharness.StartBroker(t)
	s := startShop(t, onBroker(t, broker.URL()), withoutExecutor)
	proxy := testharness.StartProxy(t, broker.URL())
	cutOff := s.beside(through(proxy))
	old := s.approve(cutOff.propose(vanilla("monday", 6)))
	cutOff.read(old)

	proxy.BlackHole()
	_, err := cutOff.buyer.Propose(t.Context(), vanilla("monday", 5))
	refusedWith(t, "commit_unknown", err)
	proxy.Heal()
	cutOff.awaitReady()
	for _, seenBy := range []*site{s.site, cutOff} {
		page, err := seenBy.lucy.Orders(t.Context(), client.OrderFilter{})
		require.NoError(t, err)
		require.Len(t, page.Orders, 1)
		assert.Equal(t, events.StatusApproved, page.Orders[0].Status)
		seenBy.hasMoney("15.00", "0.00")
	}

	revised := cutOff.propose(vanilla("monday", 5))
	assert.Equal(t, revised.ID, cutOff.propose(vanilla("monday", 5)).ID)
	assert.Equal(t, revised.ID, s.read(old).SupersededBy)
	assert.Equal(t, []string{"proposed", "approved", "reserved", "revoked", "released", "superseded"}, s.history(old))
	s.hasMoney("0.00", "0.00")
}

func TestAnUnreachableBrokerGives503AndNoSend(t *testing.T) {
	t.Parallel()
	broker := testharness.StartBroker(t)
	s := startShop(t, onBroker(t, broker.URL()))
	order := s.propose(vanilla("monday", 6))

	broker.Stop()
	eventually(t, func() bool { return !s.ready() })
	_, err := s.lucy.Approve(t.Context(), order.ID, client.ApproveRequest{Digest: order.Digest})
	assert.Equal(t, http.StatusServiceUnavailable, refusedWith(t, "unavailable", err).Status)
	_, err = s.lucy.Budget(t.Context())
	refusedWith(t, "unavailable", err)

	broker.Restart()
	s.awaitReady()
	s.executorHasLooked()
	assert.Equal(t, events.StatusDraft, s.read(order).Status)
	assert.Zero(t, s.supplier.Posts())
	s.boughtOnce(s.await(s.approve(order), events.StatusConfirmed))
}

// The admission lands, but its executor never hears so in time.
func TestAnUnacknowledgedAdmissionSendsNothing(t *testing.T) {
	t.Parallel()
	broker := testharness.StartBroker(t)
	s := startShop(t, onBroker(t, broker.URL()), withoutExecutor)
	s.edit("idempotent: true", "idempotent: false", "timeout: 3s", "timeout: 5m")
	proxy := testharness.StartProxy(t, broker.URL())
	executing := s.beside(through(proxy), withExecutor)
	s.supplier.Stop()
	order := s.awaitBackoff(s.approve(s.propose(vanilla("monday", 6))))
	executing.read(order)

	proxy.DropReplies()
	s.supplier.Restart()
	s.Clock.Advance(3 * time.Minute)
	s.await(order, events.StatusSending)
	eventually(t, func() bool { return !executing.ready() })
	assert.Zero(t, s.supplier.Posts())

	s.revoke(order)
	proxy.Heal()
	s.await(order, events.StatusRevoked)
	assert.Zero(t, s.supplier.Posts())
	s.hasMoney("0.00", "0.00")
}

func (s *site) ready() bool {
	response, err := http.Get(s.URL() + "/readyz")
	require.NoError(s.t, err)
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func (s *site) awaitReady() { eventually(s.t, s.ready) }
