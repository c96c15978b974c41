package acceptance_test

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	example "github.com/countersign-ledger/countersign/examples/shop"
	"github.com/countersign-ledger/countersign/internal/store/broker"
	"github.com/countersign-ledger/countersign/replay"
	"github.com/countersign-ledger/countersign/streams"
	"github.com/countersign-ledger/countersign/testharness"
)

const account = "default"

// shop is the example on `countersign serve` with its embedded broker. One tub
// is approved automatically, more need Lucy, and the ceiling is out of reach.
type shop struct {
	t                *testing.T
	data, policyFile string
	supplier         *testharness.Supplier
	server           *process
	url              string
	// tokens are by name.
	tokens             map[string]string
	admin, agent, lucy *client.Client
}

func openShop(t *testing.T) *shop {
	t.Helper()
	dir := t.TempDir()
	s := &shop{t: t, data: filepath.Join(dir, "data"), policyFile: filepath.Join(dir, "policy.yaml"), supplier: testharness.StartSupplier(t)}
	s.writePolicy("100000.00")
	s.server = s.launch()
	s.url = s.server.awaitURL()
	s.tokens = map[string]string{"admin": adminToken(t, s.data)}
	admin := s.clientOf("admin")
	for name, role := range map[string]events.Role{"buyer": events.Agent, "lucy": events.Operator} {
		made, err := admin.CreateToken(t.Context(), client.TokenRequest{Name: name, Role: role})
		require.NoError(t, err)
		s.tokens[name] = made.Token
	}
	_, err := admin.PutRecord(t.Context(), "products", client.Record{Name: "SKU-VANILLA", Value: `{"price_cents":250,"on_hand":2,"reorder_point":8}`})
	require.NoError(t, err)
	s.connect()
	return s
}

func adminToken(t *testing.T, data string) string {
	t.Helper()
	return strings.TrimSpace(readFile(t, filepath.Join(data, "admin.token")))
}

func (s *shop) writePolicy(ceiling string) {
	s.t.Helper()
	source := strings.NewReplacer(
		"ceiling: 25.00", "ceiling: "+ceiling,
		"automatic_limit: 0", "automatic_limit: 2.50",
		"http://127.0.0.1:9000", s.supplier.URL(),
	).Replace(string(example.Policy))
	require.NoError(s.t, os.WriteFile(s.policyFile, []byte(source), 0o600))
}

func (s *shop) path(name string) string { return filepath.Join(s.data, name) }

// launch runs a server on the shop's directory, and does not wait for it.
func (s *shop) launch() *process {
	s.t.Helper()
	return start(s.t, "countersign", "serve", "--data", s.data, "--listen", anyPort, "--policy", s.policyFile, "--rate", "0")
}

// reopen starts a server in place of one that has ended.
func (s *shop) reopen() {
	s.t.Helper()
	s.server = s.launch()
	s.url = s.server.awaitURL()
	s.connect()
}

// refusesToStart runs a server that must fail, and returns what it said.
func (s *shop) refusesToStart() string {
	s.t.Helper()
	p := s.launch()
	await(s.t, "the server ends or listens", func() bool { return !p.running() || strings.Contains(p.output(), "listening on") })
	require.NotContains(s.t, p.output(), "listening on")
	require.Equal(s.t, 1, p.exitCode())
	return p.output()
}

func (s *shop) connect() {
	s.admin, s.agent, s.lucy = s.clientOf("admin"), s.clientOf("buyer"), s.clientOf("lucy")
}

func (s *shop) clientOf(name string) *client.Client {
	s.t.Helper()
	c, err := client.New(s.url, s.tokens[name])
	require.NoError(s.t, err)
	s.t.Cleanup(c.Close)
	return c
}

func tubs(work string, quantity int) client.Intent {
	return client.Intent{Work: work, Tool: "order_stock", Arguments: events.JSON(fmt.Sprintf(`{"sku":"SKU-VANILLA","quantity":%d}`, quantity))}
}

func (s *shop) propose(intent client.Intent) client.Order {
	s.t.Helper()
	order, err := s.agent.Propose(s.t.Context(), intent)
	require.NoError(s.t, err)
	return order
}

func (s *shop) order(id string) client.Order {
	s.t.Helper()
	order, err := s.lucy.Order(s.t.Context(), id)
	require.NoError(s.t, err)
	return order
}

// buy has one tub bought, and returns the confirmed order.
func (s *shop) buy(work string) client.Order {
	s.t.Helper()
	id := s.propose(tubs(work, 1)).ID
	await(s.t, "the order is confirmed", func() bool { return s.order(id).Status == events.StatusConfirmed })
	return s.order(id)
}

func (s *shop) budget() client.Budget {
	s.t.Helper()
	budget, err := s.lucy.Budget(s.t.Context())
	require.NoError(s.t, err)
	return budget
}

// orders lists them all, newest first.
func (s *shop) orders() (all []client.Order) {
	s.t.Helper()
	for filter := (client.OrderFilter{Limit: 500}); ; {
		page, err := s.lucy.Orders(s.t.Context(), filter)
		require.NoError(s.t, err)
		all = append(all, page.Orders...)
		if filter.Cursor = page.Next; page.Next == "" {
			return all
		}
	}
}

// replayed rebuilds the account from the store of a server that has ended.
func (s *shop) replayed() replay.Result {
	s.t.Helper()
	embedded, err := broker.Embed(s.path("store"), "", slog.New(slog.DiscardHandler))
	require.NoError(s.t, err)
	defer embedded.Close()
	conn, err := embedded.Connect()
	require.NoError(s.t, err)
	defer conn.Close()
	log, err := streams.Open(s.t.Context(), conn, account)
	require.NoError(s.t, err)
	return rebuild(s.t, log)
}

func rebuild(t *testing.T, log *streams.Log) replay.Result {
	t.Helper()
	last, err := log.Last(t.Context())
	require.NoError(t, err)
	result, err := replay.Rebuild(account, nil, log.Read(t.Context(), 0, last))
	require.NoError(t, err)
	require.Empty(t, result.Strays)
	return result
}
