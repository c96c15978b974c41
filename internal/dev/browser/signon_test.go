//go:build browser

package browser

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/server"
)

// signOnShop is a shop whose people sign in through a real provider, which knows lucy as u-lucy.
type signOnShop struct {
	*shop
	issuer   string
	messages string // the file that takes the server's
}

func openSignOnShop(t *testing.T) signOnShop {
	s := signOnShop{shop: openShop(t), messages: filepath.Join(t.TempDir(), "messages")}
	require.DirExists(t, os.Getenv("OIDC_PROVIDER"), "OIDC_PROVIDER must name where oidc-provider is installed; `make test-browser` fetches it")
	provider := openTerminal(t, ".")
	provider.start(fmt.Sprintf("node testdata/provider.mjs \"$OIDC_PROVIDER\" %s/login/sso/callback\n", s.URL()))
	s.issuer = strings.TrimSpace(provider.prints(`http://localhost:\d+\n`))
	messages, err := os.Create(s.messages)
	require.NoError(t, err)
	t.Cleanup(func() { _ = messages.Close() })
	s.Restart(func(c *server.Config) {
		c.OIDCIssuer, c.OIDCClient, c.OIDCSecret = s.issuer, "countersign", "a secret/with+signs"
		c.Log = slog.New(slog.NewTextHandler(messages, nil))
	})
	_, err = s.Admin.CreateToken(t.Context(), client.TokenRequest{Name: "lucy", Role: events.Operator, Identity: "oidc:u-lucy"})
	require.NoError(t, err)
	return s
}

func (s signOnShop) tab() *tab {
	b := openTab(s.t, s.URL())
	b.mu.Lock()
	defer b.mu.Unlock()
	b.neighbour = s.issuer
	return b
}

// forget signs the browser out of the inbox and of the provider.
func (b *tab) forget() {
	_, err := chromedp.Call(b.ctx, network.ClearBrowserCookies, cdp.Empty{})
	require.NoError(b.t, err)
	b.home = ""
}

// logIn fills in the provider's page, and returns the status of the page that it leads to.
func (b *tab) logIn(login, fault string) int {
	b.t.Helper()
	b.fill("Login", login)
	b.fill("Fault", fault)
	return b.follow(buttons, "Log in")
}

func TestANotificationsLinkLeadsThroughSignOnToItsOrder(t *testing.T) {
	t.Parallel()
	notified := make(chan string, 16)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var message struct {
			Data struct {
				Order client.Order `json:"order"`
			} `json:"data"`
		}
		if json.UnmarshalRead(r.Body, &message) == nil {
			notified <- message.Data.Order.URL
		}
	}))
	t.Cleanup(hook.Close)
	s := openSignOnShop(t)
	s.edit("operators:", fmt.Sprintf("notify: [{webhook: %q, secret: \"${HOOK_SECRET}\"}]\noperators:", hook.URL))
	order, b := s.propose(tubs("monday", 6, vanilla)), s.tab()
	select {
	case link := <-notified:
		b.visit(strings.TrimPrefix(link, s.URL()))
	case <-time.After(patience):
		require.FailNow(t, "no notification came")
	}
	require.Equal(t, 200, b.follow(links, "Continue with single sign-on"))
	require.Equal(t, 200, b.logIn("u-lucy", "none"), b.text())
	b.await("location.pathname.endsWith(%q)", "/orders/"+order.ID)
	b.press("Approve")
	require.Equal(t, "lucy", s.reaches(order, "CONFIRMED").Approvals[0].By)
	require.Equal(t, 1, s.supplier.Posts())

	// An invitation ties a colleague to whoever they are at the provider.
	b.forget()
	b.signIn(s.Tokens["admin"].Token)
	link := b.invite("ana")
	b.forget()
	b.audit("invited-sign-on", link)
	b.follow(links, "Accept with single sign-on")
	require.Equal(t, 200, b.logIn("u-ana", "none"), b.text())
	b.follow(links, "ana")
	b.sees("Single sign-on u-ana")

	_, err := s.Admin.RevokeTokens(t.Context(), "ana")
	require.NoError(t, err)
	b.follow(links, "Waiting")
	require.Equal(t, 403, b.follow(links, "Continue with single sign-on"), "the provider still knows her")
	b.sees("you have no access here")
}

func TestASignOnThatIsWrongGetsNowhere(t *testing.T) {
	t.Parallel()
	s := openSignOnShop(t)
	b := s.tab()
	begin := func() {
		b.forget()
		b.visit("/login")
		b.follow(links, "Continue with single sign-on")
	}
	cookies := func(path string) []*network.Cookie {
		got, err := chromedp.Call(b.ctx, network.GetCookies, network.GetCookiesParams{URLs: []string{s.URL() + path}})
		require.NoError(t, err)
		return got.Cookies
	}
	begin()
	require.Len(t, cookies("/login"), 1)
	require.Equal(t, 200, b.logIn("u-lucy", "none"), b.text())
	require.Empty(t, cookies("/login"), "a sign-on is finished once")

	for fault, cause := range map[string]string{
		"issuer": "issued by a different provider", "audience": "expected audience", "nonce": "nonce is not",
		"signature": "failed to verify signature", "state": "state is not", "code": "invalid_grant",
	} {
		begin()
		require.Equal(t, 401, b.logIn("u-lucy", fault), fault)
		b.sees("you are not signed in")
		messages, err := os.ReadFile(s.messages)
		require.NoError(t, err)
		require.Contains(t, string(messages), cause)
		require.NotContains(t, string(messages), "with+signs")
	}
	begin()
	require.Equal(t, 403, b.logIn("u-stranger", "none"))
	b.sees("oidc:u-stranger")
	b.visit("/budget")
	b.sees("Continue with single sign-on")
}
