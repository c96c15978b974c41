package inbox_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

// pressTwice sends a form again, as a double click or a reload does, and requires that to succeed and do nothing.
func (v visitor) pressTwice(order client.Order, verb string, typed ...string) {
	v.t.Helper()
	action, form := v.form(order.ID, verb)
	for i := 0; i < len(typed); i += 2 {
		form.Set(typed[i], typed[i+1])
	}
	first, before := v.post(action, form).is(http.StatusSeeOther), v.budget().Sequence
	require.Equal(v.t, first.header.Get("Location"), v.post(action, form).is(http.StatusSeeOther).header.Get("Location"), verb)
	require.Equal(v.t, before, v.budget().Sequence, verb)
	if len(typed) > 0 {
		form.Set(typed[0], "Other words")
		require.Contains(v.t, v.post(action, form).is(http.StatusConflict).body, "Other words", verb)
	}
}

func TestEveryButtonActsOnceAndDropsNoOtherWords(t *testing.T) {
	s := openShop(t)
	lucy, lost := s.signIn("lucy"), s.uncertain()
	lucy.pressTwice(lost, "resolve", "evidence", "No record", "status", "REJECTED")
	lucy.pressTwice(lost, "resolve", "evidence", "The invoice", "status", "CONFIRMED")
	lucy.pressTwice(lost, "adjust", "evidence", "A refund", "amount", "1")
	lucy.pressTwice(lost, "flag", "wrong", "Too dear")
	lucy.pressTwice(s.propose(vanilla("monday", 1)), "decline", "reason", "No")
	lucy.pressTwice(s.propose(vanilla("tuesday", 1)), "edit")
	order := s.propose(client.Intent{Work: "w", Tool: "pay", Arguments: `{"cents": 5}`})
	lucy.pressTwice(order, "approve", "reason", "Yes")
	lucy.pressTwice(order, "revoke", "reason", "No after all")
}

func TestAnUntouchedFormIsNoChange(t *testing.T) {
	s := openShop(t)
	lucy := s.signIn("lucy")
	for _, intent := range []client.Intent{
		{Work: "w", Tool: "post", Arguments: `{"text": " 6 ", "a\nb": "x\r\n\u202e\u0000", "lines": "a\n\nb\n", "deep": {"n": [1.5, 1.234, 1e21, null, {}, []]}, "": ""}`},
		{Work: "w", Tool: "write_file", Arguments: `{"content": "my diary"}`},
		{Work: "w", Tool: "write_file", Arguments: `{}`},
	} {
		order := s.propose(intent)
		lucy.post(lucy.form(order.ID, "approve")).is(http.StatusSeeOther)
		require.Equal(t, events.BasisOperator, s.order(order.ID).Basis)
	}
}

func TestApprovingOthersLikeItTwiceMakesOneMandate(t *testing.T) {
	s := openShop(t)
	s.changePolicy("ceiling:", "mandates: {up_to: 50.00, ttl: 7d}\nceiling:")
	lucy, order := s.signIn("lucy"), s.propose(vanilla("monday", 2))
	action := "/orders/" + order.ID + "/mandate"
	page := lucy.get(action).is(http.StatusOK)
	form := page.form(action)
	_, rest, _ := strings.Cut(page.body, `name="approve" value="`)
	form.Set("approve", rest[:len(order.Digest)])
	for range 2 {
		require.Equal(t, lucy.post(action, form).is(http.StatusSeeOther).header.Get("Location"), "/mandates/"+s.order(order.ID).Mandate)
	}
}
