package httpapi_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
)

func TestPreviewAndTrialWriteNothing(t *testing.T) {
	s := openShop(t)
	order := s.propose(t, "monday", 6)
	before := s.budget(t)
	denying := strings.Replace(s.policy, "25.00", "50.00", 1) + "rules: [{name: closed, effect: deny}]\n"

	preview := as[client.PolicyPreview](t, s.call(t, "admin", "POST /v1/policy/preview", denying).is(t, 200))
	assert.Equal(t, s.call(t, "admin", "GET /v1/policy", "").header.Get("ETag"), preview.ETag)
	assert.Len(t, preview.Raised, 1)
	require.Len(t, preview.Orders, 1)
	assert.Equal(t, []string{order.ID, "denied"}, []string{preview.Orders[0].ID, preview.Orders[0].Hold})
	s.call(t, "admin", "POST /v1/policy/preview", s.policy).is(t, 200)
	s.call(t, "admin", "POST /v1/policy/preview", "celing: 1").refused(t, 422, "invalid_policy")
	s.call(t, "agent", "POST /v1/policy/preview", denying).refused(t, 403, "forbidden")

	try := func(who, tool, policy string) reply {
		return s.call(t, who, "POST /v1/policy/test",
			fmt.Sprintf(`{"tool": %q, "arguments": {"sku": "SKU-VANILLA", "quantity": 2}, "policy": %q}`, tool, policy))
	}
	trial := as[client.Trial](t, try("admin", "order_stock", "").is(t, 200))
	assert.Equal(t, []string{"ask", "5.00"}, []string{trial.Effect, trial.Order.Amount})
	assert.Equal(t, []string{"closed"}, as[client.Trial](t, try("admin", "order_stock", denying).is(t, 200)).Matched)
	try("admin", "other", "").refused(t, 422, "unknown_tool")
	try("admin", "order_stock", "celing: 1").refused(t, 422, "invalid_policy")
	try("agent", "order_stock", "").refused(t, 403, "forbidden")

	assert.Equal(t, before, s.budget(t))
	assert.Contains(t, as[map[string]any](t, s.call(t, "", "GET /policy.schema.json", "").is(t, 200))["properties"], "ceiling")
}

func TestANullPolicyIsRefused(t *testing.T) {
	s := openShop(t)
	for route, body := range map[string]string{
		"POST /v1/policy/preview":   "null",
		"PUT /v1/policy?raise=true": " null\n",
		"POST /v1/policy/test":      `{"tool": "order_stock", "arguments": {}, "policy": "null"}`,
		"POST /v1/accounts":         `{"name": "other", "policy": "null"}`,
	} {
		s.call(t, "admin", route, body).refused(t, 422, "invalid_policy")
	}
}
