//go:build browser

package browser

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/webauthn"
	"github.com/chromedp/chromedp"
	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/dev/servertest"
	"github.com/countersign-ledger/countersign/internal/server"
	"github.com/countersign-ledger/countersign/replay"
)

const signedRule = "  - {name: large, effect: ask, over: 5.00, approvers: 2, signed: true}\n"

// withAuthenticator gives a browser a device that holds passkeys, and whose user always unlocks it.
func (b *tab) withAuthenticator() webauthn.AuthenticatorID {
	_, err := chromedp.Call(b.ctx, webauthn.Enable, webauthn.EnableParams{})
	require.NoError(b.t, err)
	added, err := chromedp.Call(b.ctx, webauthn.AddVirtualAuthenticator, webauthn.AddVirtualAuthenticatorParams{Options: &webauthn.VirtualAuthenticatorOptions{
		Protocol: "ctap2", Transport: "internal", HasResidentKey: true, HasUserVerification: true, IsUserVerified: true, AutomaticPresenceSimulation: true,
	}})
	require.NoError(b.t, err)
	return added.AuthenticatorID
}

// usePasskey presses a button, and waits for the page that follows.
func (b *tab) usePasskey(button, text string) {
	b.t.Helper()
	b.await(`document.readyState === "complete" && !document.querySelector("[data-settling]")`)
	evaluate[bool](b, "window.pressed = true")
	b.click(buttons, button)
	b.await(`!window.pressed && document.readyState === "complete"`)
	b.sees(text)
	b.home = evaluate[string](b, `document.body.dataset.home ?? ""`)
}

func (s *shop) onLocalhost() string { return strings.Replace(s.URL(), "127.0.0.1", "localhost", 1) }

// signer is a browser on localhost in which a token's holder has added a passkey.
func (s *shop) signer(token string) *tab {
	b := openTab(s.t, s.onLocalhost())
	b.withAuthenticator()
	b.signIn(token)
	b.visit("/me")
	b.usePasskey("Add a passkey", "Made in this browser")
	return b
}

// listen has the policy name a webhook, and yields the address in each notice that it gets.
func (s *shop) listen() <-chan string {
	notices := make(chan string, 16)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var got struct {
			Type string `json:"type"`
			Data struct {
				URL string `json:"url"`
			} `json:"data"`
		}
		if json.UnmarshalRead(r.Body, &got) == nil && strings.HasPrefix(got.Type, "notice.") {
			notices <- got.Data.URL
		}
	}))
	s.t.Cleanup(hook.Close)
	s.edit("\nrules:\n", "\nnotify: [{webhook: "+hook.URL+", secret: \"${HOOK_SECRET}\"}]\nrules:\n")
	return notices
}

func (s *shop) told(notices <-chan string) (path string) {
	select {
	case address := <-notices:
		return strings.TrimPrefix(address, s.URL())
	case <-time.After(patience):
		require.FailNow(s.t, "nobody was told")
		return ""
	}
}

func (s *shop) audited() replay.Report {
	var log bytes.Buffer
	require.NoError(s.t, s.Admin.Export(s.t.Context(), &log))
	report, err := replay.Verify(replay.Lines(&log), replay.Options{})
	require.NoError(s.t, err)
	return report
}

func TestTwoPeopleSignALargeOrderAndAMandate(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.colleague("ana")
	s.edit("ceiling: 25.00", "mandates: {up_to: 20.00, ttl: 1d}\nceiling: 50.00")
	lucy, ana := s.signer(s.lucyToken), s.signer(s.Tokens["ana"].Token)
	s.edit("\nrules:\n", "\nrules:\n"+signedRule)

	order := s.propose(tubs("first", 4, vanilla))
	_, err := s.lucy.Approve(t.Context(), order.ID, client.ApproveRequest{Digest: order.Digest})
	require.ErrorContains(t, err, order.URL)
	lucy.visit("/")
	lucy.sees("Review and sign")
	lucy.visit("/orders/" + order.ID)
	lucy.usePasskey("Sign and approve", "lucy, signed")
	s.has("0.00", "0.00", 0)

	ana.visit("/logout")
	ana.press("Sign out")
	ana.home = ""
	ana.visit("/login?next=/orders/" + order.ID)
	ana.usePasskey("Sign in with a passkey", "1 of 2 approvals")
	ana.usePasskey("Sign and approve", "ana, signed")
	s.reaches(order, "CONFIRMED OPERATOR")

	waiting := s.propose(tubs("second", 3, vanilla))
	mandate, err := s.buyer.ProposeMandate(t.Context(), client.MandateRequest{Tools: []string{"order_stock"}, Total: "15", TTL: "1h"})
	require.NoError(t, err)
	lucy.visit("/mandates/" + mandate.ID)
	lucy.usePasskey("Sign and approve", "lucy, signed")
	s.reaches(waiting, "DRAFT")
	ana.visit("/mandates/" + mandate.ID)
	ana.usePasskey("Sign and approve", "ana, signed")
	s.reaches(waiting, "CONFIRMED MANDATE")
	s.has("0.00", "17.50", 2)
	assert.Equal(t, 4, s.audited().SignedApprovals)
}

func TestAnAdminAloneGetsNoLargeOrderSent(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.colleague("ana")
	s.edit("operators: [lucy", "operators: [lucy, max")
	s.Enrol("max", events.Admin)
	notices := s.listen()
	ana, admin := s.signer(s.Tokens["ana"].Token), s.signer(s.Tokens["max"].Token)
	s.edit("\nrules:\n", "\nrules:\n"+signedRule)
	order := s.propose(tubs("large", 4, vanilla))
	admin.open(order)
	admin.usePasskey("Sign and approve", "max, signed")

	// He makes a token in Ana's name, revokes what she has, and enrols a key of his own as hers.
	_, err := s.Admin.RevokeTokens(t.Context(), "ana")
	require.NoError(t, err)
	token, err := s.Admin.CreateToken(t.Context(), client.TokenRequest{Name: "ana", Role: events.Operator})
	require.NoError(t, err)
	_, err = s.With(token.Token).Approve(t.Context(), order.ID, client.ApproveRequest{Digest: order.Digest})
	require.ErrorContains(t, err, "signed with a passkey")
	impostor := s.signer(token.Token)
	impostor.inspect("me-uncounted")
	impostor.open(order)
	impostor.click(buttons, "Sign and approve")
	impostor.sees("You have no passkey for localhost that counts")
	admin.visit("/pending/1")
	admin.usePasskey("Sign for it", "Signed so far: max")

	// Ana cannot sign in, and can refuse all the same.
	link := s.told(notices)
	ana.home = ""
	ana.visit("/login")
	ana.usePasskey("Sign in with a passkey", "Your passkey has ended")
	assert.Equal(t, link, evaluate[string](ana, `document.querySelector(".rows a").getAttribute("href")`))
	ana.audit("refuse", link)
	ana.press("Refuse")
	ana.sees("refused it")

	// A policy without the rule waits too, and so does a lower price.
	version, err := s.Admin.PutPolicy(t.Context(), []byte(strings.Replace(s.policy, signedRule, "", 1)), client.PolicyOptions{Raise: true})
	require.NoError(t, err)
	require.NotNil(t, version.Pending)
	s.told(notices)
	s.stock(strawberry, `{"name": "Strawberry", "price_cents": 1, "on_hand": 1, "reorder_point": 5}`)
	cheap := s.propose(tubs("cheap", 4, strawberry))
	_, err = s.As("max").Approve(t.Context(), cheap.ID, client.ApproveRequest{Digest: cheap.Digest})
	require.ErrorContains(t, err, "signed with a passkey")
	s.told(notices)
	lucy := s.lucysTab()
	lucy.sees("2 changes that could get round a signed rule are waiting")
	lucy.audit("pending-records", "/pending/3")
	lucy.sees("products / " + strawberry)
	assert.Equal(t, `+ "price_cents": 1,`, lucy.textOf(".listing .added"))
	lucy.visit("/pending/2")
	lucy.press("Refuse")
	lucy.sees("lucy refused it")

	s.Clock.Advance(events.ChangeWait)
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		list, err := s.lucy.Changes(s.t.Context())
		require.NoError(t, err)
		var statuses []string
		for _, change := range list.Changes {
			statuses = append(statuses, change.Kind+" "+change.Status)
		}
		assert.Equal(t, []string{"records accepted", "policy dropped", "passkey dropped"}, statuses)
	}, patience, 50*time.Millisecond)
	s.has("0.00", "0.00", 0)
	assert.Empty(t, s.audited().Passkeys[2].Counts)
}

func TestAPasskeyOnLoopbackLeadsToLocalhostAndNeedsAVerifiedUser(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	b := s.lucysTab()
	device := b.withAuthenticator()
	b.mu.Lock()
	b.neighbour = s.onLocalhost()
	b.mu.Unlock()
	b.visit("/me")
	b.usePasskey("Add a passkey", "This link signs you in as lucy")
	b.press("Sign in")
	b.usePasskey("Add a passkey", "Made in this browser")

	// The device leaves the flag unset, as one that a page did not ask to verify would.
	_, err := chromedp.Call(b.ctx, webauthn.SetResponseOverrideBits, webauthn.SetResponseOverrideBitsParams{AuthenticatorID: device, IsBadUV: new(true)})
	require.NoError(t, err)
	s.edit("\nrules:\n", "\nrules:\n  - {name: all, effect: ask, signed: true}\n")
	order := s.propose(tubs("one", 1, vanilla))
	run(b, chromedp.NavigateResponse(s.onLocalhost()+b.home+"/orders/"+order.ID))
	b.usePasskey("Sign and approve", "did not verify its user")
	s.reaches(order, "DRAFT")
}

func TestPasskeysWorkOnANameWithHTTPSAndNotOnABareAddress(t *testing.T) {
	t.Parallel()
	front := httptest.NewUnstartedServer(nil)
	public := "https://" + strings.Replace(front.Listener.Addr().String(), "127.0.0.1", "approvals.test", 1)
	s := servertest.Start(t, "operators: [lucy]", func(c *server.Config) { c.PublicURL = public })
	behind, err := url.Parse(s.URL())
	require.NoError(t, err)
	front.Config.Handler = httputil.NewSingleHostReverseProxy(behind)
	front.StartTLS()
	t.Cleanup(front.Close)
	s.Enrol("lucy", events.Operator)

	b := openTab(t, public, chromedp.IgnoreCertErrors, chromedp.Flag("host-resolver-rules", "MAP approvals.test 127.0.0.1, MAP * ~NOTFOUND"))
	b.withAuthenticator()
	b.signIn(s.Tokens["lucy"].Token)
	b.visit("/me")
	b.usePasskey("Add a passkey", "For approvals.test")
	b.visit("/logout")
	b.press("Sign out")
	b.usePasskey("Sign in with a passkey", "Waiting")

	s.Restart(func(c *server.Config) { c.PublicURL = "https://192.0.2.7" })
	b.visit("/me")
	b.sees("--public-url https://NAME")
}
