package server_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/server"
	"github.com/countersign-ledger/countersign/testharness"
)

// patience bounds every wait for something that should happen.
const patience = 30 * time.Second

// site is a running server with an admin, the operator lucy and the agent buyer.
type site struct {
	t      testing.TB
	config server.Config
	server *server.Server
	clock  *testharness.Clock
	policy string
	// tokens holds each person's first token, by name.
	tokens             map[string]client.Token
	admin, lucy, buyer *client.Client
}

type option func(*server.Config)

func withoutExecutor(c *server.Config) { c.NoExecutor = true }

// onBroker uses an outside broker, and a key that other servers can share.
func onBroker(t testing.TB, url string) option {
	key := filepath.Join(t.TempDir(), "signing.key")
	_, err := server.NewKey(key)
	require.NoError(t, err)
	return func(c *server.Config) { c.NATS, c.KeyFile = url, key }
}

func startSite(t testing.TB, policy string, options ...option) *site {
	t.Helper()
	s := &site{t: t, clock: testharness.NewClock(), policy: policy, tokens: map[string]client.Token{}}
	file := filepath.Join(t.TempDir(), "policy.yaml")
	require.NoError(t, os.WriteFile(file, []byte(policy), 0o600))
	s.config = server.Config{Data: t.TempDir(), Listen: "127.0.0.1:0", PolicyFile: file, Now: s.clock.Now}
	require.NoError(t, s.config.TenantsReach.Set("127.0.0.1"))
	for _, apply := range options {
		apply(&s.config)
	}
	s.start()
	secret, err := os.ReadFile(filepath.Join(s.config.Data, "admin.token"))
	require.NoError(t, err)
	s.tokens["admin"] = client.Token{Token: strings.TrimSpace(string(secret))}
	s.admin = s.as("admin")
	s.lucy, s.buyer = s.enrol("lucy", events.Operator), s.enrol("buyer", events.Agent)
	return s
}

func (s *site) start() {
	started, err := server.Start(s.t.Context(), s.config)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { assert.NoError(s.t, started.Close()) })
	s.server = started
}

// beside starts another server on the same log.
func (s *site) beside(options ...option) *site {
	other := *s
	other.config.Data = s.t.TempDir()
	for _, apply := range options {
		apply(&other.config)
	}
	other.start()
	other.admin, other.lucy, other.buyer = other.as("admin"), other.as("lucy"), other.as("buyer")
	return &other
}

func (s *site) as(name string) *client.Client { return s.with(s.tokens[name].Token) }

func (s *site) with(token string) *client.Client {
	c, err := client.New(s.server.URL(), token)
	require.NoError(s.t, err)
	s.t.Cleanup(c.Close)
	return c
}

func (s *site) enrol(name string, role events.Role) *client.Client {
	token, err := s.admin.CreateToken(s.t.Context(), client.TokenRequest{Name: name, Role: role})
	require.NoError(s.t, err)
	if _, known := s.tokens[name]; !known {
		s.tokens[name] = token
	}
	return s.with(token.Token)
}

// edit installs the policy with pairs of old and new text replaced.
func (s *site) edit(pairs ...string) {
	s.t.Helper()
	s.policy = replaced(s.t, s.policy, pairs...)
	_, err := s.admin.PutPolicy(s.t.Context(), []byte(s.policy), client.PolicyOptions{Raise: true})
	require.NoError(s.t, err)
}

func replaced(t testing.TB, text string, pairs ...string) string {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		require.Contains(t, text, pair[0])
		text = strings.Replace(text, pair[0], pair[1], 1)
	}
	return text
}

func (s *site) put(kind, name, value string) {
	s.t.Helper()
	_, err := s.admin.PutRecord(s.t.Context(), kind, client.Record{Name: name, Value: events.JSON(value)})
	require.NoError(s.t, err)
}

func (s *site) pause() {
	_, err := s.lucy.Pause(s.t.Context())
	require.NoError(s.t, err)
}

func (s *site) resume() {
	_, err := s.lucy.Resume(s.t.Context())
	require.NoError(s.t, err)
}

func (s *site) propose(intent client.Intent) client.Order {
	s.t.Helper()
	order, err := s.buyer.Propose(s.t.Context(), intent)
	require.NoError(s.t, err)
	return order
}

func (s *site) approve(order client.Order) client.Order {
	s.t.Helper()
	order, err := s.lucy.Approve(s.t.Context(), order.ID, client.ApproveRequest{Digest: order.Digest})
	require.NoError(s.t, err)
	return order
}

func (s *site) revoke(order client.Order) client.Order {
	s.t.Helper()
	order, err := s.lucy.Revoke(s.t.Context(), order.ID, client.ReasonRequest{})
	require.NoError(s.t, err)
	return order
}

func (s *site) read(order client.Order) client.Order {
	s.t.Helper()
	order, err := s.lucy.Order(s.t.Context(), order.ID)
	require.NoError(s.t, err)
	return order
}

// await returns the order once it has a status.
func (s *site) await(order client.Order, status events.Status) client.Order {
	s.t.Helper()
	return s.awaitThat(order, func(o client.Order) bool { return o.Status == status })
}

// awaitThat reads an order again after each event, until it passes.
func (s *site) awaitThat(order client.Order, passes func(client.Order) bool) client.Order {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	from := s.budget().Sequence
	if order = s.read(order); passes(order) {
		return order
	}
	for _, err := range s.lucy.Events(ctx, strconv.FormatUint(from, 10)) {
		if order = s.read(order); passes(order) {
			return order
		}
		require.NoError(s.t, err, "the order stayed as %+v", order)
	}
	require.FailNow(s.t, "the order never got there", "%+v", order)
	return order
}

func (s *site) budget() client.Budget {
	s.t.Helper()
	budget, err := s.lucy.Budget(s.t.Context())
	require.NoError(s.t, err)
	return budget
}

func (s *site) hasMoney(reserved, spent string) {
	s.t.Helper()
	budget := s.budget()
	assert.Equal(s.t, "reserved "+reserved+", spent "+spent, "reserved "+budget.Reserved+", spent "+budget.Spent)
}

// history lists the types of an order's events.
func (s *site) history(order client.Order) []string {
	s.t.Helper()
	s.put("marks", "end", fmt.Sprintf(`{"at":"%s"}`, rand.Text()))
	end := fmt.Sprintf("%d.0", s.budget().Sequence)
	var types []string
	for event, err := range s.lucy.Events(s.t.Context(), "0") {
		require.NoError(s.t, err)
		if strings.Contains(string(event.Data), `"order":"`+order.ID+`"`) {
			types = append(types, event.Type)
		}
		if event.ID == end {
			break
		}
	}
	return types
}

func refusedWith(t testing.TB, code string, err error) client.Problem {
	t.Helper()
	var problem *client.Problem
	require.ErrorAs(t, err, &problem)
	require.Equal(t, code, problem.Code, problem.Detail)
	return *problem
}

func eventually(t testing.TB, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, patience, 5*time.Millisecond)
}
