//go:build browser

package browser

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/dev/servertest"
)

func TestEveryPageIsAccessibleAndFitsItsScreen(t *testing.T) {
	t.Parallel()
	for name, visit := range map[string]func(*testing.T){
		"deciding": decidingPages, "oversight": oversightPages, "calls": callPages,
		"mandates": mandatePages, "access": accessPages, "signing": signingPages,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			visit(t)
		})
	}
}

func decidingPages(t *testing.T) {
	s := openBusyShop(t)
	b := s.lucysTab()
	b.inspect("waiting")
	for name, id := range map[string]string{
		"draft": s.draft.ID, "replaced": s.draft.Supersedes, "held": s.held.ID, "unknown": s.unknown.ID, "confirmed": s.confirmed.ID,
	} {
		b.audit("order-"+name, "/orders/"+id)
	}
	_, err := s.lucy.Pause(t.Context())
	require.NoError(t, err)
	b.visit("/review")
	b.tick(s.draft)
	b.inspect("review")
	b.press("Approve")
	b.inspect("results")
	require.EqualValues(t, 404, run(b, chromedp.NavigateResponse(b.origin+b.home+"/orders/none")).Status)
	b.inspect("not-found")
}

func oversightPages(t *testing.T) {
	s := openBusyShop(t)
	s.edit("ceiling: 2500.00", "ceiling: 2000.00")
	history, err := s.Admin.PolicyHistory(t.Context(), "", 1)
	require.NoError(t, err)
	b := s.tabOf("admin")
	for _, path := range []string{"budget", "history", "alarms", "trust", "records", "policy/history", "policy/changes"} {
		b.audit(strings.ReplaceAll(path, "/", "-"), "/"+path)
	}
	b.audit("policy", fmt.Sprint("/policy?rule=stock&version=", history.Installed-1))
	b.audit("policy-rollback", fmt.Sprint("/policy/rollback?version=", history.Installed-1))
}

func callPages(t *testing.T) {
	s := openShop(t)
	s.edit("tools:\n", letterTool)
	edit, _ := s.proposeCode()
	letter := s.propose(client.Intent{Work: "thanks", Tool: "letter", Arguments: `{"to": {"name": "Ann", "floor": 2}, "body": "Dear Ann,\nthank you.", "grams": 20, "post": "second", "copies": ["Bo"]}`})
	b := s.lucysTab()
	b.inspect("calls")
	b.audit("order-diff", "/orders/"+edit.ID)
	b.visit("/orders/" + letter.ID)
	b.fill("floor", "51")
	require.Equal(t, 422, b.follow(buttons, "Edit"))
	b.inspect("order-edit")
}

func mandatePages(t *testing.T) {
	s := openShopWithMandates(t)
	b, kiosk := s.lucysTab(), s.Enrol("kiosk", events.Agent)
	m, draft := s.mandate(restocking), s.propose(tubs("monday", 2, vanilla))
	b.audit("mandate-waiting", "/")
	b.audit("mandate-draft", "/mandates/"+m.ID)
	b.audit("mandate-new", "/orders/"+draft.ID+"/mandate")
	_, err := s.lucy.ApproveMandate(t.Context(), m.ID, client.ApproveMandateRequest{Digest: m.Digest})
	require.NoError(t, err)
	s.mandate(client.MandateRequest{Parent: m.ID, Agent: "kiosk", Tools: m.Tools, Total: "15.00"})
	order, err := kiosk.Propose(t.Context(), tubs("saturday", 3, vanilla))
	require.NoError(t, err)
	s.reaches(draft, "CONFIRMED")
	s.reaches(order, "CONFIRMED MANDATE")
	b.audit("mandates", "/mandates")
	b.audit("mandate-active", "/mandates/"+m.ID)
	b.sees("1 order: 7.50 spent")
	b.show(screen{width: 1200, height: 1250}, "light")
	b.photograph("mandate.png")
}

func accessPages(t *testing.T) {
	s := servertest.Start(t, "")
	b := openTab(t, s.URL())
	b.audit("sign-in", "/login")
	b.signIn(s.Tokens["admin"].Token)
	b.inspect("first-run")
	b.audit("connect", "/start")
	b.press("Make its token")
	b.inspect("connected")
	s.Enrol("lucy", events.Operator)
	link := b.invite("ana@a-long-name.shop.example")
	b.inspect("invitation")
	b.audit("people", "/people")
	b.audit("invite", "/people/invite")
	b.audit("token", "/people/token")
	b.audit("link", "/people/link?name=lucy")
	b.audit("revoke", "/people/revoke?name=lucy")
	b.audit("sign-out", "/logout")
	b.forget()
	b.audit("invited", link)
	b.press("Accept and sign in")
	b.inspect("welcome")
	b.follow(links, "ana@")
	b.press("Add a device")
	b.inspect("device")
}

func signingPages(t *testing.T) {
	s := openShopWithMandates(t)
	s.colleague("ana")
	b := s.signer(s.lucyToken)
	s.edit("\nrules:\n", "\nrules:\n"+signedRule)
	s.Clock.Advance(time.Minute)
	order := s.propose(tubs("large", 4, vanilla))
	_, err := s.Admin.PutPolicy(t.Context(), []byte(strings.Replace(s.policy, signedRule, "", 1)), client.PolicyOptions{Raise: true})
	require.NoError(t, err)
	b.audit("order-signed", "/orders/"+order.ID)
	b.audit("pending", "/pending")
	b.audit("pending-policy", "/pending/1")
	b.audit("me", "/me")
	b.show(smallPhone, "light")
	b.click(buttons, "More")
	b.inspect("menu")
}

func TestAPhoneReachesEverySectionWithoutScripts(t *testing.T) {
	t.Parallel()
	b := openShopWithMandates(t).lucysTab()
	b.allowScripts(false)
	b.show(smallPhone, "light")
	for _, section := range []string{"Budget", "History", "Alarms", "Waiting"} {
		b.follow(links, section)
		require.Equal(t, section, b.textOf("h1"))
	}
	for _, section := range []string{"Mandates", "Trust", "Policy", "Records", "People", "lucy"} {
		b.click(buttons, "More")
		b.follow(".more-sections a", section)
		require.Equal(t, section, b.textOf("h1"))
	}
}
