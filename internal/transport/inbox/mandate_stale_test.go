package inbox_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/dev/servertest"
)

func TestAMandatesStalePageLetsGoNothingThatItDidNotList(t *testing.T) {
	s := openShop(t, servertest.WithoutExecutor)
	s.install(`{operators: [lucy, ana], ceiling: 50, mandates: {up_to: 50, ttl: 7d}, rules: [{name: two, effect: ask, approvers: 2}],
  tools: {pay: {cost: {price: args.amount}, describe: "Pay the rent"}}}`)
	ana, lucy := s.Enrol("ana", events.Operator), s.signIn("lucy")
	draft := s.propose(client.Intent{Work: "w", Tool: "pay", Arguments: `{"amount": "5.00"}`})
	m, err := s.agent.ProposeMandate(t.Context(), client.MandateRequest{Tools: []string{"pay"}, Total: "40", TTL: "2d"})
	require.NoError(t, err)
	path := "/mandates/" + m.ID
	stale := lucy.get(path)
	require.False(t, strings.Contains(stale.text(), draft.Description), "one approval lets nothing go")

	_, err = ana.ApproveMandate(t.Context(), m.ID, client.ApproveMandateRequest{Digest: m.Digest})
	require.NoError(t, err)
	fresh := lucy.post(path+"/approve", stale.form(path+"/approve")).is(http.StatusConflict)
	assert.Contains(t, fresh.text(), "ana approved the mandate since it was shown")
	assert.Contains(t, fresh.text(), draft.Description)
	require.Equal(t, events.StatusDraft, s.order(draft.ID).Status)

	for range 2 {
		lucy.post(path+"/approve", fresh.form(path+"/approve")).is(http.StatusSeeOther)
	}
	assert.Equal(t, events.BasisMandate, s.order(draft.ID).Basis)
}
