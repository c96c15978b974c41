package natsapi_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/server"
	"github.com/countersign-ledger/countersign/internal/service"
)

func TestAnAgentProposesWaitsClaimsAndReports(t *testing.T) {
	onBoth(t, func(t *testing.T, s *site) {
		buyer := s.agent("buyer")
		order := ask[client.Order](buyer, "intents", payment)
		assert.Equal(t, events.StatusDraft, order.Status)
		assert.Equal(t, order, ask[client.Order](buyer, "intents", payment))
		inbox, about := buyer.listen(nats.NewInbox()), "orders."+order.ID
		buyer.send(about+".get", inbox.Subject, `{"wait":"1m"}`)
		assert.Equal(t, events.StatusDraft, ask[client.Order](buyer, about+".get", "").Status, "a wait holds up no other request")
		s.approve(order)
		assert.Equal(t, events.StatusApproved, next[client.Order](t, inbox).Status)

		claim := fmt.Sprintf(`{"claim_token":%q,"attempt":"one","work":"w","tool":"pay","arguments":%s}`, order.ClaimToken, order.Arguments)
		assert.Equal(t, events.StatusSending, ask[client.Order](buyer, about+".claim", claim).Status)
		buyer.refused("already_claimed", about+".claim", strings.Replace(claim, `"one"`, `"two"`, 1))
		assert.True(t, ask[client.Order](buyer, about+".outcome", `{"attempt":"one","status":"CONFIRMED","amount":"4.50","heard":false}`).Unheard)
		assert.False(t, ask[client.Order](buyer, about+".heard", "").Unheard)
		another := ask[client.Order](buyer, "intents", strings.Replace(payment, "{", `{"call":"2","claim":{"attempt":"two"},`, 1))
		assert.Equal(t, client.NextStop, ask[client.Order](buyer, "orders."+another.ID+".revoke", "").Next)
		assert.Equal(t, "4.50", ask[client.Budget](buyer, "budget", "").Spent)
		assert.Len(t, ask[client.OrderPage](buyer, "orders", `{"status":"CONFIRMED"}`).Orders, 1)
	})
}

func TestAnAgentLeasesAndCancelsWork(t *testing.T) {
	onBoth(t, func(t *testing.T, s *site) {
		buyer := s.agent("buyer")
		ask[client.Order](buyer, "intents", payment)
		assert.EqualValues(t, 1, ask[client.Lease](buyer, "work.lease", `{"work":"w","worker":"a"}`).Generation)
		buyer.refused("lease_lost", "intents", `{"work":"w","tool":"note","arguments":{}}`)
		assert.Equal(t, 1, ask[client.CancelledWork](buyer, "work.cancel", `{"work":"w"}`).Stopped)
	})
}

func TestAnAgentFollowsOnlyItsOwnOrders(t *testing.T) {
	onBoth(t, func(t *testing.T, s *site) {
		buyer, planner := s.agent("buyer"), s.agent("planner")
		now := ask[service.EventPage](buyer, "events", "")
		assert.Empty(t, now.Events)
		inbox := buyer.listen(nats.NewInbox())
		buyer.send("events", inbox.Subject, fmt.Sprintf(`{"after":%q,"wait":"1m"}`, now.Next))
		ask[client.Order](planner, "intents", payment)
		order := ask[client.Order](buyer, "intents", payment)
		first := next[service.EventPage](t, inbox)
		s.approve(order)
		second := ask[service.EventPage](buyer, "events", fmt.Sprintf(`{"after":%q}`, first.Next))
		require.NotEmpty(t, first.Events)
		require.NotEmpty(t, second.Events)
		all := ask[service.EventPage](buyer, "events", `{"after":"0"}`)
		assert.Equal(t, all.Events, append(first.Events, second.Events...))
		for _, event := range all.Events {
			assert.Contains(t, event.Data, order.ID)
		}
		idle := ask[service.EventPage](buyer, "events", fmt.Sprintf(`{"after":%q,"wait":"10ms"}`, all.Next))
		assert.Equal(t, service.EventPage{Events: []client.Event{}, Next: all.Next}, idle)
		assert.Equal(t, idle, ask[service.EventPage](buyer, "events", fmt.Sprintf(`{"after":%q,"wait":"0s"}`, all.Next)))
	})
}

func TestLargeOrdersArePagedOrRefusedByName(t *testing.T) {
	t.Parallel()
	buyer := embedded(t).agent("buyer")
	const orders = 8
	for i := range orders {
		ask[client.Order](buyer, "intents", fmt.Sprintf(`{"work":"w%d","tool":"note","arguments":{"text":%q}}`, i, strings.Repeat("x", 100_000)))
	}
	assert.Contains(t, string(buyer.refused("too_large", "orders", "").Data), "Ask for less")
	seen := map[string]int{}
	for page := (service.EventPage{Next: "0"}); ; {
		if page = ask[service.EventPage](buyer, "events", fmt.Sprintf(`{"after":%q}`, page.Next)); len(page.Events) == 0 {
			break
		}
		for _, event := range page.Events {
			seen[event.Type]++
		}
	}
	assert.Equal(t, orders, seen[events.Proposed{}.Type()])
}

func TestRefusalsEqualThoseOfHTTP(t *testing.T) {
	onBoth(t, func(t *testing.T, s *site) {
		buyer := s.agent("buyer")
		order := ask[client.Order](buyer, "intents", payment)
		claim := fmt.Sprintf(`{"claim_token":%q,"attempt":"a","work":"w","tool":"pay","arguments":%s}`, order.ClaimToken, order.Arguments)
		for _, c := range [][3]string{
			{"invalid_request", "intents", `{"work":`},
			{"invalid_request", "intents", ``},
			{"invalid_request", "intents", `{"work":"w","tool":"pay","arguments":{},"approved":true}`},
			{"invalid_arguments", "intents", `{"work":"w","tool":"pay","arguments":{"amount":1,"amount":2}}`},
			{"invalid_arguments", "intents", `{"work":"w","tool":"note","arguments":{"n":9007199254740993}}`},
			{"unknown_tool", "intents", `{"work":"w","tool":"fly","arguments":{}}`},
			{"not_eligible", "orders." + order.ID + ".claim", claim},
			{"not_found", "orders.abc.claim", claim},
			{"invalid_request", "orders." + order.ID + ".outcome", `{"attempt":"a","status":"CONFIRMED","amount":1}`},
		} {
			reply := buyer.refused(c[0], c[1], c[2])
			path := strings.NewReplacer("intents", "orders", ".", "/").Replace(c[1])
			request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL()+"/v1/"+path, strings.NewReader(c[2]))
			require.NoError(t, err)
			request.Header.Set("Authorization", "Bearer "+buyer.token.Token)
			response, err := http.DefaultClient.Do(request)
			require.NoError(t, err)
			body, err := io.ReadAll(response.Body)
			require.NoError(t, err)
			require.NoError(t, response.Body.Close())
			assert.Equal(t, string(body), string(reply.Data)+"\n")
			assert.Equal(t, strconv.Itoa(response.StatusCode), reply.Header.Get(micro.ErrorCodeHeader))
		}
	})
}

func TestTheExcessIsRefusedAndTheRestIsAnsweredAtShutdown(t *testing.T) {
	t.Parallel()
	const limit = 1024
	s := embedded(t)
	buyer := s.agent("buyer")
	order := ask[client.Order](buyer, "intents", `{"work":"w","tool":"note","arguments":{}}`)
	waiter := s.agent("buyer")
	inbox := waiter.listen(nats.NewInbox())
	for range limit + 1 {
		waiter.send("orders."+order.ID+".get", inbox.Subject, `{"wait":"5m"}`)
	}
	assert.Equal(t, "too_many", next[client.Problem](t, inbox).Code)
	ask[client.Budget](buyer, "budget", "")
	require.NoError(t, s.Close())
	for range limit {
		require.Equal(t, order.ID, next[client.Order](t, inbox).ID)
	}
}

func TestTheRateIsCountedForEachRequest(t *testing.T) {
	t.Parallel()
	buyer := embedded(t, func(c *server.Config) { c.Rate = 0.001 }).agent("buyer")
	ask[client.Budget](buyer, "budget", "")
	buyer.refused("too_many", "budget", "")
}

func TestTheDocumentedPermissionsServeAnExecutorAndAProjector(t *testing.T) {
	t.Parallel()
	s := documented(t)
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) }))
	defer shop.Close()
	_, err := s.Admin.PutPolicy(t.Context(), fmt.Appendf(nil, "%s  send: {destination: shop, private: [memo]}\ndestinations: {shop: {protocol: http, url: %q}}", policy, shop.URL), client.PolicyOptions{})
	require.NoError(t, err)

	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	var complaints bytes.Buffer
	log, views := slog.New(slog.NewTextHandler(&complaints, &slog.HandlerOptions{Level: slog.LevelWarn})), t.TempDir()
	running.Go(func() {
		assert.NoError(t, server.RunExecutor(ctx, server.Config{NATS: userURL("executor", s.address), KeyFile: s.Config.KeyFile, Data: t.TempDir(), Log: log}))
	})
	running.Go(func() {
		assert.NoError(t, server.RunProjector(ctx, server.Config{NATS: userURL("projector", s.address), KeyFile: s.Config.KeyFile, Data: views, Log: log}, ""))
	})
	buyer := s.agent("buyer")
	order := ask[client.Order](buyer, "intents", `{"work":"w","tool":"send","arguments":{"memo":"rent"}}`)
	s.approve(order)
	assert.Equal(t, events.StatusConfirmed, ask[client.Order](buyer, "orders."+order.ID+".get", `{"wait":"20s"}`).Status)
	assert.Eventually(t, func() bool {
		written, _ := os.ReadFile(filepath.Join(views, "views", "default.db-wal"))
		return bytes.Contains(written, []byte(order.ID))
	}, patience, 10*time.Millisecond)
	stop()
	running.Wait()
	assert.Empty(t, complaints.String())
}

func TestTheBrokerIsNotOpenedTogetherWithAnOutsideOne(t *testing.T) {
	assert.ErrorContains(t, server.Config{Data: "d", NATS: "nats://127.0.0.1:1", NATSListen: "127.0.0.1:0"}.Check(), "--nats-listen")
}

func BenchmarkProposals(b *testing.B) {
	buyer := embedded(b).agent("buyer")
	inbox := buyer.listen(nats.NewInbox())
	const atOnce = 64
	for i := range b.N + atOnce {
		if i < b.N {
			buyer.send("intents", inbox.Subject, fmt.Sprintf(`{"work":"w%d","tool":"note","arguments":{}}`, i))
		}
		if i >= atOnce {
			require.NotEmpty(b, next[client.Order](b, inbox).ID)
		}
	}
}
