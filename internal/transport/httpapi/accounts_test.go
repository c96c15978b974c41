package httpapi_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-ledger/countersign/client"
)

func TestAccountsAreApart(t *testing.T) {
	s := openShop(t)
	order := s.propose(t, "monday", 6)
	const kiosk = `{"name": "kiosk", "admin": "keeper", "policy": "currency: JPY\noperators: [keeper]"}`
	s.call(t, "operator", "POST /v1/accounts", kiosk).refused(t, 403, "forbidden")
	s.call(t, "admin", "POST /v1/accounts", `{"name": "../kiosk"}`).refused(t, 400, "invalid_request")
	s.call(t, "admin", "POST /v1/accounts", `{"name": "kiosk", "policy": "celing: 1"}`).refused(t, 422, "invalid_policy")
	s.tokens["keeper"] = as[client.Account](t, s.call(t, "admin", "POST /v1/accounts", kiosk).is(t, 201)).Token
	s.call(t, "admin", "POST /v1/accounts", kiosk).refused(t, 409, "not_eligible")

	var names []string
	for _, account := range as[client.AccountList](t, s.call(t, "admin", "GET /v1/accounts", "").is(t, 200)).Accounts {
		names = append(names, account.Name)
		assert.Empty(t, account.Token)
	}
	assert.Equal(t, []string{"default", "kiosk"}, names)

	assert.Equal(t, "JPY", as[client.Budget](t, s.call(t, "keeper", "GET /v1/budget", "").is(t, 200)).Currency)
	s.call(t, "keeper", "GET /v1/orders/"+order.ID, "").refused(t, 404, "not_found")
	s.call(t, "keeper", "POST /v1/orders/"+order.ID+"/approve", approval(order)).refused(t, 404, "not_found")
	s.call(t, "keeper", "GET /v1/accounts", "").refused(t, 403, "forbidden")
	s.call(t, "keeper", "POST /v1/accounts", `{"name": "third"}`).refused(t, 403, "forbidden")
}
