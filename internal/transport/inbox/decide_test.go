package inbox_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

func TestAPageLeftOpenAcrossARevisionApprovesNothing(t *testing.T) {
	s := openShop(t)
	lucy, six := s.signIn("lucy"), s.propose(vanilla("monday", 6))
	action, form := lucy.form(six.ID, "approve")
	seven := s.propose(vanilla("monday", 7))

	refused := lucy.post(action, form).is(http.StatusConflict)
	require.Contains(t, refused.text(), "revoked and replaced")
	require.Contains(t, refused.body, `href="/orders/`+seven.ID+`"`)
	require.NotContains(t, refused.body, ">Approve<")
	lucy.post("/orders/"+seven.ID+"/approve", form).is(http.StatusConflict)

	require.Equal(t, events.StatusDraft, s.order(seven.ID).Status)
	require.Empty(t, s.supplier.Orders())
	require.Contains(t, lucy.get("/orders/"+seven.ID).text(), "quantitywas6now7")
	require.Contains(t, lucy.get("/standing?order="+six.ID).body, "Replaced")
}

func TestAButtonOutlivesARestart(t *testing.T) {
	s := openShop(t)
	lucy, order := s.signIn("lucy"), s.propose(vanilla("monday", 6))
	action, form := lucy.form(order.ID, "approve")
	s.Restart()
	lucy.http.CloseIdleConnections()
	lucy.post(action, form).is(http.StatusSeeOther)
	order, err := s.lucy.Wait(t.Context(), order.ID, time.Minute)
	require.NoError(t, err)
	require.Equal(t, events.StatusConfirmed, order.Status)
	require.Len(t, s.supplier.Orders(), 1)
	require.Contains(t, lucy.get("/budget").body, "The most was 15.00 USD")
}

func TestABatchApprovesEachTickedOrderByItsDigest(t *testing.T) {
	s := openShop(t)
	lucy := s.signIn("lucy")
	lucy.post("/pause", lucy.get("/").form("/pause")).is(http.StatusSeeOther)
	ticked, stale, unticked := s.propose(vanilla("a", 1)), s.propose(vanilla("b", 2)), s.propose(vanilla("c", 3))
	page := lucy.get("/review")
	require.NotContains(t, page.body, `" checked>`+"Include")
	form := page.batch(stale, ticked)
	revised := s.propose(vanilla("b", 20))

	require.Regexp(t, `(?s)Order 2 ×.*replaced it.*Not approved.*Order 1 ×.*Approved`, lucy.results(form))
	require.Equal(t, "2.50", s.budget().Reserved)
	require.Equal(t, events.StatusDraft, s.order(unticked.ID).Status)
	require.Equal(t, events.StatusDraft, s.order(revised.ID).Status)

	lucy.post(lucy.form(ticked.ID, "revoke")).is(http.StatusSeeOther)
	lucy.post("/resume", lucy.get("/").form("/resume")).is(http.StatusSeeOther)
	require.False(t, s.budget().Paused)
	require.Equal(t, "0.00", s.budget().Reserved)
}

func TestARefusedEditKeepsWhatWasTyped(t *testing.T) {
	s := openShop(t)
	lucy, order := s.signIn("lucy"), s.propose(vanilla("monday", 6))
	action, form := lucy.form(order.ID, "edit")
	for _, typed := range [][]string{{"4", "SKU-<NONE>"}, {`4, "more": 1`, "SKU-VANILLA"}} {
		form["value"] = typed
		require.Equal(t, form, lucy.post(action, form).is(http.StatusUnprocessableEntity).form(action))
	}
	form["value"] = []string{"4", "SKU-VANILLA"}
	edited := s.order(strings.TrimPrefix(lucy.post(action, form).is(http.StatusSeeOther).header.Get("Location"), "/orders/"))
	require.Equal(t, "10.00", edited.Amount)
	require.Equal(t, events.StatusDraft, edited.Status)

	form["value"] = []string{"5", "SKU-VANILLA"}
	require.Contains(t, lucy.post(action, form).is(http.StatusConflict).body, `value="5"`)
}

func TestAnEditLeavesUntouchedValuesExact(t *testing.T) {
	s := openShop(t)
	lucy := s.signIn("lucy")
	order := s.propose(client.Intent{Work: "w", Tool: "post", Arguments: `{"text": " 6 ", "a\nb": "x\r\n\u202e\u0000", "deep": {"n": [1.5, null, {}]}, "": ""}`})
	for _, query := range []string{"", "?edit=json"} {
		action := "/orders/" + order.ID + "/edit"
		done := lucy.post(action, lucy.get("/orders/"+order.ID+query).form(action)).is(http.StatusSeeOther)
		edited := s.order(strings.TrimPrefix(done.header.Get("Location"), "/orders/"))
		require.Equal(t, order.Arguments, edited.Arguments)
		order = edited
	}
}

func TestDeclineResolveAndAdjust(t *testing.T) {
	s := openShop(t)
	lucy, unwanted := s.signIn("lucy"), s.propose(vanilla("monday", 6))
	action, form := lucy.form(unwanted.ID, "decline")
	form.Set("reason", "We have enough")
	lucy.post(action, form).is(http.StatusSeeOther)
	require.Equal(t, "We have enough", s.order(unwanted.ID).Reason)

	order := s.uncertain()
	require.Contains(t, lucy.get("/").body, ">Resolve<")
	action, form = lucy.form(order.ID, "resolve")
	form.Set("status", "CONFIRMED")
	form.Set("reference", "INV-7")
	require.Equal(t, "INV-7", lucy.post(action, form).is(http.StatusBadRequest).form(action).Get("reference"))
	form.Set("evidence", "The bank statement")
	lucy.post(action, form).is(http.StatusSeeOther)
	require.Equal(t, "9.00", s.budget().Spent)

	action, form = lucy.form(order.ID, "adjust")
	form.Set("amount", "7,50")
	form.Set("evidence", "A refund")
	lucy.post(action, form).is(http.StatusSeeOther)
	require.Equal(t, "7.50", s.budget().Spent)

	found := lucy.get("/history?q=vanilla&status=DECLINED").is(http.StatusOK).body
	require.Contains(t, found, unwanted.ID)
	require.NotContains(t, found, order.ID)
}

// uncertain makes an UNKNOWN order of 9.00.
func (s *shop) uncertain() client.Order {
	ctx, order := s.t.Context(), s.propose(client.Intent{Work: "bills", Tool: "pay", Arguments: `{"cents": 900}`})
	_, err := s.lucy.Approve(ctx, order.ID, client.ApproveRequest{Digest: order.Digest})
	require.NoError(s.t, err)
	const attempt = "an-attempt-at-the-bill"
	_, err = s.agent.Claim(ctx, order.ID, client.ClaimRequest{ClaimToken: order.ClaimToken, Attempt: attempt, Work: order.Work, Tool: order.Tool, Arguments: order.Arguments})
	require.NoError(s.t, err)
	order, err = s.agent.Report(ctx, order.ID, client.OutcomeRequest{Attempt: attempt, Status: events.StatusUnknown})
	require.NoError(s.t, err)
	return order
}
