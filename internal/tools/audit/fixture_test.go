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
	"github.com/countersign-ledger/countersign/internal/dev/servertest"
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
	t *testing.T
	servertest.Server
	supplier *testharness.Supplier
	policy   string
	buyer    *client.Client
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openShop(t *testing.T) *shop {
	s := &shop{t: t, supplier: testharness.StartSupplier(t)}
	s.policy = strings.Replace(shopPolicy, "SUPPLIER", s.supplier.URL(), 1)
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "secrets"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "secrets", "default.env"), []byte("SHOP_KEY=hunter2\n"), 0o600))
	s.Server = *servertest.Start(t, s.policy, servertest.InDirectory(dir))
	s.buyer = s.Enrol("buyer", events.Agent)
	s.price(250)
	return s
}

func (s *shop) price(cents int) {
	must(s.Admin.PutRecord(s.t.Context(), "prices", client.Record{Name: "tub", Value: events.JSON(fmt.Sprintf(`{"cents":%d}`, cents))}))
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
	require.Eventually(s.t, func() bool { return must(s.Admin.Order(s.t.Context(), order.ID)).Status == status }, 30*time.Second, 2*time.Millisecond)
	return order.ID
}

func (s *shop) export() []byte {
	var file bytes.Buffer
	require.NoError(s.t, s.Admin.Export(s.t.Context(), &file))
	return file.Bytes()
}

func (s *shop) log() audit.Log { return logOf(s.export()) }

func logOf(file []byte) audit.Log { return audit.Log{Messages: replay.Lines(bytes.NewReader(file))} }
