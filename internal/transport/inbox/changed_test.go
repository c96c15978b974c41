package inbox_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/server"
	"github.com/countersign-ledger/countersign/testharness"
)

func (s *shop) changePolicy(old, replacement string) {
	source := strings.Replace(fmt.Sprintf(shopPolicy, s.supplier.URL()), old, replacement, 1)
	_, err := s.Admin.PutPolicy(s.t.Context(), []byte(source), client.PolicyOptions{Raise: true})
	require.NoError(s.t, err)
}

func TestAnEditNeverPublishesAPrivateValue(t *testing.T) {
	s := openShop(t)
	lucy, order := s.signIn("lucy"), s.propose(client.Intent{Work: "w", Tool: "write_file", Arguments: `{"content": "my diary"}`})
	action, form := lucy.form(order.ID, "edit")
	s.changePolicy("{private: [content]}", "{}")
	before := s.budget().Sequence
	for _, value := range []string{"my diary", "my diary!"} {
		form.Set("value", value)
		require.Contains(t, lucy.post(action, form).is(http.StatusUnprocessableEntity).text(), "content is no longer private")
	}
	require.Equal(t, before, s.budget().Sequence)
}

func TestARevokedTokensDraftIsApprovedOnlyBesideAWarning(t *testing.T) {
	s := openShop(t)
	lucy, order := s.signIn("lucy"), s.propose(vanilla("monday", 6))
	action, unwarned := lucy.form(order.ID, "approve")
	batch := lucy.get("/review").batch(order)
	_, err := s.Admin.RevokeToken(t.Context(), s.Tokens["buyer"].ID)
	require.NoError(t, err)

	for _, path := range []string{"/", "/review", "/orders/" + order.ID} {
		require.Contains(t, lucy.get(path).text(), "The token that proposed this order has been revoked.")
	}
	require.NotContains(t, lucy.get("/review").body, `name="order"`)
	require.Contains(t, lucy.results(batch), "Not approved")
	lucy.post(action, unwarned).is(http.StatusConflict)
	require.Empty(t, s.order(order.ID).Approvals)

	lucy.post(lucy.form(order.ID, "approve")).is(http.StatusSeeOther)
	order, err = s.lucy.Wait(t.Context(), order.ID, time.Minute)
	require.NoError(t, err)
	require.Equal(t, events.StatusConfirmed, order.Status)
}

func TestABatchRenewsNothingUnseen(t *testing.T) {
	s := openShop(t)
	lucy, order := s.signIn("lucy"), s.propose(client.Intent{Work: "w", Tool: "pay", Arguments: `{"cents": 900}`})
	form := lucy.get("/review").batch(order)
	lucy.post(lucy.form(order.ID, "approve")).is(http.StatusSeeOther)
	before := s.budget().Sequence
	require.Contains(t, lucy.results(form), "You approved 1 of 1")
	require.Equal(t, before, s.budget().Sequence)
}

func TestAnUnknownOrderWhoseApprovalExpiredCanBeRenewed(t *testing.T) {
	clock := testharness.NewClock()
	s := openShop(t, func(c *server.Config) { c.Now = clock.Now })
	s.changePolicy("protocol: receipt,", "protocol: receipt, idempotent: true,")
	s.supplier.SetFaults(testharness.Faults{LoseReply: true, NoLookup: true})
	lucy, order := s.signIn("lucy"), s.propose(vanilla("monday", 6))
	lucy.post(lucy.form(order.ID, "approve")).is(http.StatusSeeOther)
	require.Eventually(t, func() bool { return s.order(order.ID).Status == events.StatusUnknown }, time.Minute, time.Millisecond)
	clock.Advance(90 * time.Minute)
	require.Eventually(t, func() bool { return s.order(order.ID).Hold == "approval_expired" }, time.Minute, time.Millisecond)

	require.Regexp(t, `(?s)Outcome unknown.*>Approve<.*>Resolve<`, lucy.get("/").body)
	s.supplier.SetFaults(testharness.Faults{NoLookup: true})
	lucy.post(lucy.form(order.ID, "approve")).is(http.StatusSeeOther)
	require.Empty(t, s.order(order.ID).Hold)
}

func TestTwoServersOnOneHostKeepTheirOwnSignIns(t *testing.T) {
	first, second := openShop(t).signIn("lucy"), openShop(t).stranger()
	second.http = first.http
	second.post("/login", map[string][]string{"token": {second.Tokens["lucy"].Token}}).is(http.StatusSeeOther)
	first.get("/").is(http.StatusOK)
	second.get("/").is(http.StatusOK)
}
