package httpapi_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-ledger/countersign/client"
)

func TestEarnFlagAndReset(t *testing.T) {
	s := openShop(t)
	const earning = "automatic_limit: 5\nrules: [{name: stock, effect: allow, earned: {ask_cost: 2.40, spot_check: 0}}]\n"
	s.call(t, "admin", "PUT /v1/policy?raise=true", s.policy+earning).is(t, 200)
	first := s.propose(t, "monday", 1)
	s.call(t, "operator", "POST /v1/orders/"+first.ID+"/approve", approval(first)).is(t, 200)
	s.call(t, "agent", "GET /v1/trust", "").refused(t, 403, "forbidden")
	record := as[client.TrustList](t, s.call(t, "operator", "GET /v1/trust", "").is(t, 200)).Records[0]
	assert.Equal(t, []any{1, "2.52", "5.00", 4}, []any{record.Trials, record.Earned, record.Next, record.CleanNeeded})

	second := s.propose(t, "tuesday", 1)
	assert.EqualValues(t, "AUTOMATIC", second.Basis)
	assert.Equal(t, &client.Earning{Rule: "stock", Trials: 1}, second.Earned)
	flag := "POST /v1/orders/" + second.ID + "/flag"
	s.call(t, "agent", flag, "").refused(t, 403, "forbidden")
	assert.Equal(t, "operator", as[client.Order](t, s.call(t, "operator", flag, `{"reason": "not needed"}`).is(t, 200)).FlaggedBy)
	assert.Contains(t, s.propose(t, "wednesday", 1).Why, "1 wrong of")

	s.call(t, "operator", "POST /v1/trust/reset", `{"agent": "nobody", "tool": "order_stock"}`).refused(t, 404, "not_found")
	reset := `{"agent": "` + first.Agent + `", "tool": "order_stock"}`
	s.call(t, "agent", "POST /v1/trust/reset", reset).refused(t, 403, "forbidden")
	assert.Zero(t, as[client.TrustList](t, s.call(t, "operator", "POST /v1/trust/reset", reset).is(t, 200)).Records[0].Trials)
}
