package inbox_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

func TestAPersonPassesABudgetOnlyAfterBeingShownByHowMuch(t *testing.T) {
	s := openShop(t)
	const rules = `{operators: [lucy], tools: {mail: {labels: {to: args.to}}}, budgets: [{name: mails, per: to, window: 1d, count: 1, beyond: ask}]}`
	_, err := s.Admin.PutPolicy(t.Context(), []byte(rules), client.PolicyOptions{Raise: true})
	require.NoError(t, err)
	mail := func(work string) client.Order {
		return s.propose(client.Intent{Work: work, Tool: "mail", Arguments: `{"to":"<b>ana&co"}`})
	}
	first, second, v := mail("first"), mail("second"), s.signIn("lucy")
	action, unwarned := v.form(second.ID, "approve")
	v.post(v.form(first.ID, "approve")).is(http.StatusSeeOther)

	assert.Contains(t, v.post(action, unwarned).is(http.StatusConflict).text(), "has come to pass a budget")
	assert.Contains(t, v.get("/").text(), "past the 1 of the budget mails by 1")
	assert.Contains(t, v.get("/orders/"+second.ID).text(), "1 → 2 of 1 orders, over the limit by 1")
	v.post(v.form(second.ID, "approve")).is(http.StatusSeeOther)
	assert.Equal(t, events.StatusApproved, s.order(second.ID).Status)

	page := v.get("/budget")
	assert.Contains(t, page.text(), "mails 1 order in 1d, for each to, then it asks")
	assert.Contains(t, page.text(), "<b>ana&co is past the budget “mails” by 1 order.\nOnly a person can approve more.")
	assert.Contains(t, page.body, `href="/history?label=to:%3cb%3eana%26co"`)
	assert.Contains(t, v.get("/history?label=to:%3cb%3eana%26co").body, first.ID)
}
