package audit_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/server"
	"github.com/countersign-ledger/countersign/internal/tools/audit"
	"github.com/countersign-ledger/countersign/replay"
	"github.com/countersign-ledger/countersign/testharness"
)

const shopPolicy = `
ceiling: 900.00
automatic_limit: 5.00
operators: [admin]
budgets: [{name: daily, per: work, period: day, limit: 60.00}]
rules: [{name: small, effect: allow, tool: "*"}]
destinations:
  supplier: {protocol: receipt, url: "SUPPLIER/orders/{order}", headers: {X-Key: "${SHOP_KEY}"}}
tools:
  buy: {destination: supplier, cost: {price_minor: 'record("prices", "tub").cents', quantity: args.n}, pin: {kind: prices, name: '"tub"'}}
  pay: {destination: supplier, cost: {price_minor: args.n}}
  run: {cost: {price_minor: args.n}, key: '"one"'}
  mail: {private: [body]}
`

// shop is a real server and supplier.
type shop struct {
	t            *testing.T
	config       server.Config
	server       *server.Server
	supplier     *testharness.Supplier
	clock        *testharness.Clock
	policy       string
	admin, buyer *client.Client
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openShop(t *testing.T) *shop {
	s := &shop{t: t, supplier: testharness.StartSupplier(t), clock: testharness.NewClock()}
	s.policy = strings.Replace(shopPolicy, "SUPPLIER", s.supplier.URL(), 1)
	dir := t.TempDir()
	s.config = server.Config{Data: dir, Listen: "127.0.0.1:0", PolicyFile: filepath.Join(dir, "policy.yaml"), Now: s.clock.Now}
	require.NoError(t, os.WriteFile(s.config.PolicyFile, []byte(s.policy), 0o600))
	require.NoError(t, os.Mkdir(filepath.Join(dir, "secrets"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "secrets", "default.env"), []byte("SHOP_KEY=hunter2\n"), 0o600))
	s.start()
	s.buyer = s.enrol("buyer", events.Agent)
	s.price(250)
	return s
}

func (s *shop) start() {
	started := must(server.Start(s.t.Context(), s.config))
	s.t.Cleanup(func() { _ = started.Close() })
	s.server = started
	s.admin = must(client.New(started.URL(), string(must(os.ReadFile(filepath.Join(s.config.Data, "admin.token"))))))
}

func (s *shop) enrol(name string, role events.Role) *client.Client {
	return must(client.New(s.server.URL(), must(s.admin.CreateToken(s.t.Context(), client.TokenRequest{Name: name, Role: role})).Token))
}

func (s *shop) price(cents int) {
	must(s.admin.PutRecord(s.t.Context(), "prices", client.Record{Name: "tub", Value: events.JSON(fmt.Sprintf(`{"cents":%d}`, cents))}))
}

func intent(work, tool string, n int) client.Intent {
	return client.Intent{Work: work, Tool: tool, Arguments: events.JSON(fmt.Sprintf(`{"n":%d}`, n))}
}

func (s *shop) propose(work, tool string, n int) client.Order {
	return must(s.buyer.Propose(s.t.Context(), intent(work, tool, n)))
}

// pay returns once a payment that needs nobody has a status.
func (s *shop) pay(cents int, status events.Status) string {
	return s.await(s.propose("payments", "pay", cents), status)
}

func (s *shop) await(order client.Order, status events.Status) string {
	require.Eventually(s.t, func() bool { return must(s.admin.Order(s.t.Context(), order.ID)).Status == status }, 30*time.Second, 2*time.Millisecond)
	return order.ID
}

func (s *shop) export() []byte {
	var file bytes.Buffer
	require.NoError(s.t, s.admin.Export(s.t.Context(), &file))
	return file.Bytes()
}

func (s *shop) log() audit.Log { return logOf(s.export()) }

func logOf(file []byte) audit.Log { return audit.Log{Messages: replay.Lines(bytes.NewReader(file))} }
