//go:build chaos

package chaos_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/server"
)

const (
	firstCeiling = 2000 // cents
	// callTimeout outlasts the two waits of five seconds that a request may meet.
	callTimeout = 15 * time.Second
)

// One dollar is approved automatically, and more needs the operator.
const policyFormat = `currency: USD
ceiling: %d.%02d
automatic_limit: 1.00
operators: [admin]
rules:
  - {name: keyed, effect: allow, tool: keyed}
  - {name: plain, effect: allow, tool: plain}
destinations:
  keyed: {protocol: receipt, url: "%[3]s/keyed/{order}", idempotent: true, timeout: 1s}
  plain: {protocol: http, url: "%[3]s/plain/{order}", timeout: 1s}
tools:
  keyed: {destination: keyed, %[4]s}
  plain: {destination: plain, %[4]s}
`

const toolBody = `cost: {price_minor: args.cents, quantity: "1"},
    schema: {type: object, required: [purchase, cents], additionalProperties: false,
      properties: {purchase: {type: string}, cents: {type: integer, minimum: 0}}}`

// site is one deployment, and the receiver that it buys from.
type site struct {
	dir                string
	receiver           *receiver
	servers, executors []*member
	// admins and agents have a client for each server. None repeats a request by itself.
	admins, agents         []*client.Client
	adminToken, agentToken string
	publicKey              string
	// starting keeps a new broker fault from beginning while a member starts,
	// which on a slow machine could otherwise be interrupted for ever.
	starting sync.Mutex
}

func newSite(t *testing.T) *site {
	s := &site{dir: workDir(t), receiver: startReceiver(t)}
	require.NoError(t, os.WriteFile(s.path("policy.yaml"), s.policy(firstCeiling), 0o600))
	var err error
	s.publicKey, err = server.NewKey(s.path("signing.key"))
	require.NoError(t, err)
	return s
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

func (s *site) policy(ceiling int) []byte {
	return fmt.Appendf(nil, policyFormat, ceiling/100, ceiling%100, s.receiver.url, toolBody)
}

// addServer starts a server, with the embedded broker unless it is given brokers.
func (s *site) addServer(t *testing.T, brokers []string, flags ...string) *member {
	address := freeAddress(t)
	m := &member{role: "server", ready: "listening on http", url: "http://" + address}
	m.Command = append([]string{filepath.Join(*programs, "countersign"), "serve", "--listen", address, "--policy", s.path("policy.yaml")}, flags...)
	s.servers = append(s.servers, m)
	s.launch(t, m, len(s.servers), brokers)
	return m
}

func (s *site) addExecutor(t *testing.T, brokers []string) *member {
	m := &member{role: "executor", ready: "the executor is following the log"}
	m.Command = []string{filepath.Join(*programs, "executor")}
	s.executors = append(s.executors, m)
	s.launch(t, m, len(s.executors), brokers)
	return m
}

func (s *site) launch(t *testing.T, m *member, number int, brokers []string) {
	data := s.path(fmt.Sprint(m.role, "-", number))
	m.Command, m.Log = append(m.Command, "--data", data, "--key", s.path("signing.key")), data+".log"
	var urls []string
	for _, address := range brokers {
		l := newLink(t, address)
		m.links, urls = append(m.links, l), append(urls, "nats://"+l.address)
	}
	if len(urls) > 0 {
		m.Command = append(m.Command, "--nats", strings.Join(urls, ","))
	}
	t.Cleanup(m.Kill)
	m.start(t)
}

func (s *site) restart(t *testing.T, m *member) {
	s.starting.Lock()
	defer s.starting.Unlock()
	m.start(t)
}

func (s *site) awaitStarts() {
	s.starting.Lock()
	defer s.starting.Unlock()
}

// signIn makes the clients, once every server is added.
func (s *site) signIn(t *testing.T) {
	token, err := os.ReadFile(s.path("server-1/admin.token"))
	require.NoError(t, err)
	s.adminToken = strings.TrimSpace(string(token))
	s.admins = s.clients(t, s.adminToken)
	agent, err := s.admins[0].CreateToken(t.Context(), client.TokenRequest{Name: "buyer", Role: events.Agent})
	require.NoError(t, err)
	s.agentToken, s.agents = agent.Token, s.clients(t, agent.Token)
}

func (s *site) clients(t *testing.T, token string) (all []*client.Client) {
	for _, m := range s.servers {
		c, err := client.New(m.url, token, client.WithRetries(0))
		require.NoError(t, err)
		t.Cleanup(c.Close)
		all = append(all, c)
	}
	return all
}

func anyOf[T any](all []T) T { return all[rand.N(len(all))] }

// ask makes one request of any of the clients.
func ask[T any](ctx context.Context, clients []*client.Client, request func(context.Context, *client.Client) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return request(ctx, anyOf(clients))
}

func intent(purchase, tool string, cents int) client.Intent {
	return client.Intent{Work: purchase, Tool: tool, Arguments: events.JSON(fmt.Sprintf(`{"purchase":%q,"cents":%d}`, purchase, cents))}
}

// sleep reports false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
