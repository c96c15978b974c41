//go:build browser

package browser

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
)

// neighbour is another server on the inbox's host, which keeps what it is sent.
type neighbour struct {
	*httptest.Server
	mu       sync.Mutex
	received []string
}

func (b *tab) startNeighbour() *neighbour {
	n := &neighbour{}
	n.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, _ := httputil.DumpRequest(r, true)
		n.mu.Lock()
		defer n.mu.Unlock()
		n.received = append(n.received, string(request))
		_, _ = fmt.Fprint(w, "<!doctype html><p>A development server")
	}))
	b.t.Cleanup(n.Close)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.neighbour = n.URL
	return n
}

func (n *neighbour) all() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return strings.Join(n.received, "")
}

// leaveFor goes to an address as a link on the page would, with a referrer.
func (b *tab) leaveFor(address string) { evaluate[string](b, "location.href = %q", address) }

func TestAnotherPortReceivesNothing(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	order := s.propose(tubs("monday", 2, vanilla))
	b := s.lucysTab()
	other, home := b.startNeighbour(), b.home

	b.leaveFor(other.URL + "/")
	b.sees("A development server")
	for _, path := range []string{"/s/", "/login", "/orders/" + order.ID} {
		run(b, chromedp.Navigate(other.URL+path))
	}
	require.Contains(t, other.all(), "Referer: "+b.origin+"/\r\n")
	require.NotContains(t, other.all(), "Cookie:")
	assert.NotContains(t, other.all(), home)
	assert.Equal(t, "0", evaluate[string](b, "document.cookie + localStorage.length"))

	// A cookie that it sets under our name displaces nothing, and a link from elsewhere finds the sign-in.
	evaluate[string](b, `document.cookie = "countersign_session=theirs; path=/"`)
	b.leaveFor(order.URL + "#main")
	b.await(`location.href === %q && document.readyState === "complete"`, b.origin+home+"/orders/"+order.ID+"#main")
	b.press("Approve")
	s.reaches(order, "CONFIRMED")
}

func TestAPlainLinkAsksForASignInWhereNoneIsFound(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	order := s.propose(tubs("monday", 2, vanilla))
	b := s.lucysTab()

	b.allowScripts(false)
	run(b, chromedp.Navigate(order.URL))
	b.fill("Token", s.lucyToken)
	b.press("Sign in")
	b.sees(order.Description)
	b.allowScripts(true)

	// A sign-in takes the place of the one before, so signing out leaves none in the browser's history.
	first := b.home
	s.Enrol("ada", events.Auditor)
	b.signIn(s.Tokens["ada"].Token)
	b.visit("/logout")
	b.press("Sign out")
	for _, address := range []string{b.origin + first + "/", order.URL} {
		run(b, chromedp.Navigate(address))
		b.sees("Paste your token")
	}
}
