package server_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/server"
	"github.com/countersign-ledger/countersign/internal/service"
)

// cannedAPI gives every request one answer, and counts them.
type cannedAPI struct {
	*httptest.Server
	requests atomic.Int64
}

// startCannedAPI takes headers in pairs.
func startCannedAPI(t *testing.T, status int, body string, headers ...string) *cannedAPI {
	api := &cannedAPI{}
	api.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		api.requests.Add(1)
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(api.Close)
	return api
}

func payingAt(url, more string) string {
	return fmt.Sprintf("ceiling: 100\noperators: [lucy]\ntools: {pay: {destination: api, cost: {price: 5}}}\ndestinations: {api: {protocol: http, url: %q, %s}}\n", url, more)
}

var payment = client.Intent{Work: "w", Tool: "pay", Arguments: "{}"}

// tenant is the site as the people of a new account see it.
func (s *site) tenant(name, policy string) *site {
	account, err := s.Admin.CreateAccount(s.t.Context(), client.AccountRequest{Name: name, Policy: policy})
	require.NoError(s.t, err)
	other := *s
	other.policy, other.Tokens, other.Admin = policy, map[string]client.Token{}, s.With(account.Token)
	other.lucy, other.buyer = other.Enrol("lucy", events.Operator), other.Enrol("buyer", events.Agent)
	return &other
}

func TestATenantSendsNothingToThisMachine(t *testing.T) {
	t.Parallel()
	api := startCannedAPI(t, 200, "{}")
	s := startSite(t, payingAt(api.URL, ""), func(c *server.Config) { c.TenantsReach = nil })
	for name, url := range map[string]string{"address": api.URL, "name": strings.Replace(api.URL, "127.0.0.1", "localhost", 1)} {
		tenant := s.tenant(name, payingAt(url, ""))
		order := tenant.awaitThat(tenant.approve(tenant.propose(payment)), func(o client.Order) bool {
			return o.Failure != "" && o.Status != events.StatusSending || o.Status == events.StatusConfirmed
		})
		assert.Equal(t, events.StatusApproved, order.Status)
		assert.Contains(t, order.Failure, "--tenants-reach")
	}
	assert.Zero(t, api.requests.Load())

	s.await(s.approve(s.propose(payment)), events.StatusConfirmed)
	assert.EqualValues(t, 1, api.requests.Load())
}

func TestOnlyThePolicysOperatorsSeePrivateValues(t *testing.T) {
	t.Parallel()
	s := startSite(t, "operators: [lucy, omar]\ntools: {write: {private: [content]}}\n")
	omar, unlisted := s.Enrol("omar", events.Operator), s.Enrol("zed", events.Operator)
	order := s.propose(client.Intent{Work: "w", Tool: "write", Arguments: `{"content":"my diary"}`})
	sees := func(reader *client.Client) bool {
		read, err := reader.Order(t.Context(), order.ID)
		require.NoError(t, err)
		return strings.Contains(fmt.Sprint(read), "diary")
	}
	assert.True(t, sees(s.buyer))
	assert.True(t, sees(omar))
	assert.False(t, sees(unlisted))
	assert.False(t, sees(s.Admin))
	waiting, err := s.waitingPage("zed", service.WaitingQuery{Page: 1})
	require.NoError(t, err)
	require.Len(t, waiting.Items, 1)
	assert.NotContains(t, fmt.Sprint(waiting), "diary")

	s.edit("[lucy, omar]", "[lucy]")
	assert.False(t, sees(omar))
	assert.True(t, sees(s.lucy))
	_, err = omar.Revise(t.Context(), order.ID, client.ReviseRequest{Digest: order.Digest, Arguments: "{}"})
	refusedWith(t, "forbidden", err)
}
