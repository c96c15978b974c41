package inbox_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
)

func TestFlagAndResetFromThePages(t *testing.T) {
	s := openShop(t)
	lucy := s.signIn("lucy")
	assert.Contains(t, lucy.get("/trust").is(http.StatusOK).text(), "No track records yet")
	order := s.propose(vanilla("monday", 6))
	lucy.post(lucy.form(order.ID, "approve")).is(http.StatusSeeOther)
	assert.Contains(t, lucy.get("/trust").text(), "0 of 1")

	lucy.post(lucy.form(order.ID, "flag")).is(http.StatusSeeOther)
	assert.Equal(t, "lucy", s.order(order.ID).FlaggedBy)
	page := lucy.get("/trust")
	assert.Contains(t, page.text(), "1 of 1")

	lucy.post("/trust/reset", page.form("/trust/reset")).is(http.StatusSeeOther)
	assert.Contains(t, lucy.get("/trust").text(), "0 of 0")
}

func TestAnImportedOrderOffersNoFlag(t *testing.T) {
	s := openShop(t)
	report, err := s.Admin.Import(t.Context(), client.ImportRequest{Source: "old.csv", Rows: []client.ImportRow{
		{Row: 1, Agent: "buyer", Work: "monday", Tool: "pay", Arguments: `{"cents": 100}`},
	}})
	require.NoError(t, err)
	lucy, id := s.signIn("lucy"), report.Rows[0].Order
	lucy.post(lucy.form(id, "approve")).is(http.StatusSeeOther)
	assert.NotContains(t, lucy.get("/orders/"+id).is(http.StatusOK).text(), "Was this order wrong?")
}
