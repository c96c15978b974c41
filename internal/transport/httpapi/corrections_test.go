package httpapi_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/testharness"
)

func TestReviseThenAdjust(t *testing.T) {
	s := openShop(t)
	old := s.propose(t, "monday", 6)
	revise := "POST /v1/orders/" + old.ID + "/revise"
	edit := func(digest, sku string) string {
		return fmt.Sprintf(`{"digest": %q, "arguments": {"sku": %q, "quantity": 4}}`, digest, sku)
	}
	s.call(t, "agent", revise, edit(old.Digest, "SKU-VANILLA")).refused(t, 403, "forbidden")
	s.call(t, "operator", revise, edit(strings.Repeat("0", 64), "SKU-VANILLA")).refused(t, 409, "digest_mismatch")
	s.call(t, "operator", revise, edit(old.Digest, "SKU-NONE")).is(t, 422)
	order := as[client.Order](t, s.call(t, "operator", revise, edit(old.Digest, "SKU-VANILLA")).is(t, 200))
	assert.Equal(t, []string{"DRAFT", "10.00", "operator"}, []string{string(order.Status), order.Amount, order.EditedBy})
	assert.Equal(t, order.ID, as[client.Order](t, s.call(t, "agent", "GET /v1/orders/"+old.ID+"?wait=30s", "").is(t, 200)).SupersededBy)

	path := "/v1/orders/" + order.ID
	const refund = `{"amount": "7.50", "evidence": "credit note"}`
	s.call(t, "operator", "POST "+path+"/adjust", refund).refused(t, 409, "not_eligible")
	s.call(t, "operator", "POST "+path+"/approve", approval(order)).is(t, 200)
	s.call(t, "agent", "GET "+path+"?wait=30s", "").is(t, 200)
	unquoted := s.call(t, "operator", "POST "+path+"/adjust", `{"amount": 7.50, "evidence": "credit note"}`).refused(t, 400, "invalid_request")
	assert.Contains(t, unquoted.Detail, `quote it, as in "7.50"`)
	s.call(t, "operator", "POST "+path+"/adjust", `{"amount": "7.505", "evidence": "credit note"}`).refused(t, 400, "invalid_request")
	assert.Equal(t, "7.50", as[client.Order](t, s.call(t, "operator", "POST "+path+"/adjust", refund).is(t, 200)).Cost)
	assert.Equal(t, "7.50", s.budget(t).Spent)
}

func TestAWaitThatRunsOutGivesTheWholeOrder(t *testing.T) {
	s := openShop(t)
	path := "GET /v1/orders/" + s.propose(t, "monday", 6).ID
	now := as[client.Order](t, s.call(t, "operator", path, "").is(t, 200))
	require.Equal(t, client.NextWait, now.Next)
	require.NotNil(t, now.May.Find("approve"))
	assert.Equal(t, now, as[client.Order](t, s.call(t, "operator", path+"?wait=20ms", "").is(t, 200)))
}

func TestResolve(t *testing.T) {
	s := openShop(t)
	s.supplier.SetFaults(testharness.Faults{WrongReceipt: true, NoLookup: true})
	s.call(t, "admin", "PUT /v1/policy", strings.Replace(s.policy, "idempotent: true", "idempotent: false", 1)).is(t, 200)
	order := s.propose(t, "monday", 6)
	path := "/v1/orders/" + order.ID
	outcome := func(status string) string {
		return fmt.Sprintf(`{"digest": %q, "status": %q, "evidence": "by phone", "reference": "A-7"}`, order.Digest, status)
	}
	s.call(t, "operator", "POST "+path+"/resolve", outcome("CONFIRMED")).refused(t, 409, "not_eligible")
	s.call(t, "operator", "POST "+path+"/approve", approval(order)).is(t, 200)
	for range 600 {
		if order = as[client.Order](t, s.call(t, "agent", "GET "+path+"?wait=50ms", "").is(t, 200)); order.Status == "UNKNOWN" {
			break
		}
	}
	require.EqualValues(t, "UNKNOWN", order.Status)

	s.call(t, "operator", "POST "+path+"/resolve", outcome("DRAFT")).refused(t, 400, "invalid_request")
	s.call(t, "agent", "POST "+path+"/resolve", outcome("REJECTED")).refused(t, 403, "forbidden")
	order = as[client.Order](t, s.call(t, "operator", "POST "+path+"/resolve", outcome("CONFIRMED")).is(t, 200))
	assert.Equal(t, []string{"CONFIRMED", "by phone", "A-7"}, []string{string(order.Status), order.Evidence, order.Reference})
	assert.Equal(t, "15.00", s.budget(t).Spent)
}
