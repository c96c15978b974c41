package notify_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

func TestARevocationInFlightIsNotToldAsREVOKEDHoweverLate(t *testing.T) {
	hook := receive(t, "HOOK")
	for range cap(hook.got) {
		hook.got <- delivery{} // so that the receiver answers nothing yet
	}
	s := open(t, withHook)
	hook.statuses <- http.StatusOK
	order := s.propose("pay", `{}`)
	s.await(func() bool { return len(hook.statuses) == 0 }) // a channel that starts later would begin with a later draft
	s.approve(order)
	s.claim(order)
	must(s.Admin.Revoke(t.Context(), order.ID, client.ReasonRequest{}))
	s.report(order, events.StatusConfirmed)
	// These are more than the ledger keeps whole, so it trims the order.
	for range 40 {
		large := s.propose("note", `{"text":"`+strings.Repeat("x", 120<<10)+`"}`)
		must(s.Admin.Decline(t.Context(), large.ID, client.ReasonRequest{}))
	}

	for range cap(hook.got) {
		hook.next()
	}
	hook.expect(order, "draft", "approved", "sending", "confirmed")
}
