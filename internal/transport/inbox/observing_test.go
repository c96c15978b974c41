package inbox_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
)

func TestEveryPageSaysThatTheAccountIsObserving(t *testing.T) {
	s := openShop(t)
	install := func(more string) {
		_, err := s.Admin.PutPolicy(t.Context(), []byte("operators: [lucy]\ntools: {mail: {}}\nrules: [{name: never, effect: deny}]\n"+more), client.PolicyOptions{Raise: true})
		require.NoError(t, err)
	}
	until := time.Now().Add(time.Hour).UTC()
	install("observe: {until: " + until.Format(time.RFC3339) + "}")
	order, v := s.propose(client.Intent{Work: "w", Tool: "mail", Arguments: `{}`}), s.signIn("lucy")
	for _, page := range []string{"/", "/budget", "/history", "/policy", "/orders/" + order.ID} {
		assert.Contains(t, v.get(page).text(), "The account is observing every tool of every agent until "+until.Format("2 Jan 2006, 15:04 UTC"), page)
	}
	assert.Contains(t, v.get("/history").text(), "Observed: the rules would deny")
	assert.Contains(t, v.get("/orders/"+order.ID).text(), "Otherwise it would have been denied. The rule never denies it.")

	install("")
	assert.NotContains(t, v.get("/").text(), "The account is observing")
}
