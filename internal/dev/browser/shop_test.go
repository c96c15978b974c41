//go:build browser

package browser

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	example "github.com/countersign-ledger/countersign/examples/shop"
	"github.com/countersign-ledger/countersign/internal/dev/servertest"
	"github.com/countersign-ledger/countersign/testharness"
)

const vanilla, strawberry = "SKU-VANILLA", "SKU-STRAWBERRY"

// shop is the example shop on a real server, with its supplier.
type shop struct {
	servertest.Server
	t                 *testing.T
	supplier          *testharness.Supplier
	policy, lucyToken string
	lucy, buyer       *client.Client
}

func openShop(t *testing.T) *shop {
	s := &shop{Server: *servertest.Start(t, ""), t: t, supplier: testharness.StartSupplier(t), policy: string(example.Policy)}
	s.edit("http://127.0.0.1:9000", s.supplier.URL())
	s.lucy, s.buyer = s.Enrol("lucy", events.Operator), s.Enrol("buyer", events.Agent)
	s.lucyToken = s.Tokens["lucy"].Token
	var products map[string]events.JSON
	require.NoError(t, json.Unmarshal(example.Products, &products))
	for sku, product := range products {
		s.stock(sku, product)
	}
	return s
}

func (s *shop) edit(old, replacement string) {
	require.Contains(s.t, s.policy, old)
	s.policy = strings.Replace(s.policy, old, replacement, 1)
	_, err := s.Admin.PutPolicy(s.t.Context(), []byte(s.policy), client.PolicyOptions{Raise: true})
	require.NoError(s.t, err)
}

func (s *shop) stock(sku string, product events.JSON) {
	_, err := s.Admin.PutRecord(s.t.Context(), "products", client.Record{Name: sku, Value: product})
	require.NoError(s.t, err)
}

// lucysTab is a browser in which the operator has signed in.
func (s *shop) lucysTab() *tab {
	b := openTab(s.t, s.URL())
	b.signIn(s.lucyToken)
	return b
}

func tubs(work string, quantity int, sku string) client.Intent {
	return client.Intent{Work: work, Tool: "order_stock", Arguments: events.JSON(fmt.Sprintf(`{"sku":%q,"quantity":%d}`, sku, quantity))}
}

func (s *shop) propose(intent client.Intent) client.Order {
	s.t.Helper()
	order, err := s.buyer.Propose(s.t.Context(), intent)
	require.NoError(s.t, err)
	return order
}

func (s *shop) approve(order client.Order) client.Order {
	s.t.Helper()
	order, err := s.lucy.Approve(s.t.Context(), order.ID, client.ApproveRequest{Digest: order.Digest})
	require.NoError(s.t, err)
	return order
}

// reaches returns an order once its status, basis and hold begin as wanted.
func (s *shop) reaches(order client.Order, want string) (now client.Order) {
	s.t.Helper()
	require.EventuallyWithT(s.t, func(t *assert.CollectT) {
		var err error
		now, err = s.lucy.Order(s.t.Context(), order.ID)
		require.NoError(t, err)
		assert.Regexp(t, "^"+want, fmt.Sprint(now.Status, " ", now.Basis, " ", now.Hold))
	}, patience, 10*time.Millisecond)
	return now
}

// lose approves an order whose outcome the supplier then keeps to itself.
func (s *shop) lose(intent client.Intent) client.Order {
	s.edit("idempotent: true", "idempotent: false")
	s.supplier.SetFaults(testharness.Faults{LoseReply: true, NoLookup: true})
	return s.reaches(s.approve(s.propose(intent)), "UNKNOWN")
}

func (s *shop) has(reserved, spent string, supplied int) {
	s.t.Helper()
	budget, err := s.lucy.Budget(s.t.Context())
	require.NoError(s.t, err)
	require.Equal(s.t, []any{reserved, spent, supplied}, []any{budget.Reserved, budget.Spent, s.supplier.Posts()})
}
