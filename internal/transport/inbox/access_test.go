package inbox_test

import (
	"html"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/server"
)

func TestOnlyAnOperatorsOwnFormApproves(t *testing.T) {
	s := openShop(t)
	order := s.propose(vanilla("monday", 6))
	lucy, elsewhere := s.signIn("lucy"), s.signIn("lucy")
	action, form := lucy.form(order.ID, "approve")

	lucy.post(action, form, "Sec-Fetch-Site", "cross-site").is(http.StatusForbidden)
	lucy.post(action, form, "Sec-Fetch-Site", "same-site").is(http.StatusForbidden)
	lucy.post(action, form, "Origin", "https://other.example").is(http.StatusForbidden)
	lucy.post(action, url.Values{"digest": {order.Digest}}).is(http.StatusForbidden)
	elsewhere.post(action, form).is(http.StatusForbidden)
	s.stranger().post(action, form, "Authorization", "Bearer "+s.Tokens["buyer"].Token).is(http.StatusUnauthorized)
	_, cookie := s.cookieOf("lucy")
	s.stranger().send(http.MethodPost, "/v1"+action, nil, "Cookie", cookie).is(http.StatusUnauthorized)
	s.stranger().send(http.MethodGet, "/v1/budget", nil, "Cookie", cookie).is(http.StatusUnauthorized)
	lucy.post(action, url.Values{"digest": {strings.Repeat("a", 3<<20+8<<10)}}).is(http.StatusRequestEntityTooLarge)

	_, err := s.Admin.RevokeToken(t.Context(), s.Tokens["lucy"].ID)
	require.NoError(t, err)
	require.Contains(t, lucy.post(action, form).is(http.StatusUnauthorized).text(), "nothing was done")
	lucy.get("/").is(http.StatusSeeOther)
	require.Equal(t, events.StatusDraft, s.order(order.ID).Status)
	require.Empty(t, s.supplier.Orders())
}

func TestAgentsFeedsAndOtherSitesCannotSignIn(t *testing.T) {
	s := openShop(t)
	s.Enrol("prices", events.Feed)
	for token, status := range map[string]int{s.Tokens["buyer"].Token: 403, s.Tokens["prices"].Token: 403, "cs_nonsense": 401} {
		refused := s.stranger().post("/login", url.Values{"token": {token}}).is(status)
		require.Empty(t, refused.header.Get("Set-Cookie"))
		require.NotContains(t, refused.body, token)
	}
	s.stranger().post("/login", url.Values{"token": {s.Tokens["lucy"].Token}}, "Sec-Fetch-Site", "cross-site").is(http.StatusForbidden)
}

func TestReadersGetNoButtons(t *testing.T) {
	s := openShop(t)
	s.Enrol("ada", events.Auditor)
	order := s.propose(vanilla("monday", 6))
	for _, name := range []string{"ada", "admin"} {
		reader := s.signIn(name)
		for _, path := range everyPage(order.ID) {
			require.NotRegexp(t, `>(Approve|Decline|Edit|Revoke|Resolve|Adjust|Pause|Resume)<`, reader.get(path).is(http.StatusOK).body)
		}
		form := reader.get("/logout").form("/logout")
		form.Set("digest", order.Digest)
		reader.post("/orders/"+order.ID+"/approve", form).is(http.StatusForbidden)
		reader.post("/pause", form).is(http.StatusForbidden)
	}
	require.Equal(t, events.StatusDraft, s.order(order.ID).Status)
}

func TestALinkSignsInOnceAndNoGetChangesAnything(t *testing.T) {
	s := openShop(t)
	order := s.propose(vanilla("monday", 6))
	login, err := s.lucy.Login(t.Context())
	require.NoError(t, err)
	link, lucy, before := strings.TrimPrefix(login.URL, s.URL()), s.signIn("lucy"), s.budget().Sequence

	action, approval := lucy.form(order.ID, "approve")
	for _, path := range append(everyPage(order.ID), link, "/changes?after=0", "/standing?order="+order.ID, "/static/inbox.js") {
		page := lucy.get(path).is(http.StatusOK)
		require.Equal(t, "no-store", page.header.Get("Cache-Control"))
		require.Equal(t, "strict-origin", page.header.Get("Referrer-Policy"))
		require.Contains(t, page.header.Get("Content-Security-Policy"), "frame-ancestors 'none'")
		require.NotRegexp(t, `<style|<script>| style=| on\w+="`, page.body)
	}
	lucy.get(action + "?" + approval.Encode()).is(http.StatusSeeOther)
	lucy.get("/pause?" + approval.Encode()).is(http.StatusNotFound)
	require.Equal(t, before, s.budget().Sequence)

	first := s.stranger()
	form := first.get(link).form("/login")
	first.post("/login", form).is(http.StatusSeeOther)
	first.get("/").is(http.StatusOK)
	require.Contains(t, s.stranger().post("/login", form).is(http.StatusUnauthorized).text(), "already used")
}

func TestSigningInReturnsOnlyToTheInbox(t *testing.T) {
	s := openShop(t)
	v := s.stranger()
	form := v.get(v.get("/history?q=mint").is(http.StatusSeeOther).header.Get("Location")).form("/login")
	form.Set("token", s.Tokens["lucy"].Token)
	require.Equal(t, "/history?q=mint", v.post("/login", form).header.Get("Location"))
	for _, next := range []string{"https://other.example", "//other.example", "///other.example", `/\other.example`, "/\t/other.example", "/%2fother.example", "/orders/..//other.example", "javascript:x", "/v1/events", "/trust/reset"} {
		form.Set("next", next)
		require.Equal(t, "/", v.post("/login", form).header.Get("Location"), next)
	}
}

func TestPausingReturnsToTheSamePage(t *testing.T) {
	s := openShop(t)
	lucy := s.signIn("lucy")
	for _, path := range everyPage(s.propose(vanilla("monday", 6)).ID) {
		if path != "/logout" {
			require.Equal(t, path, lucy.post("/pause", lucy.get(path).form("/pause")).header.Get("Location"))
			lucy.post("/resume", lucy.get(path).form("/resume")).is(http.StatusSeeOther)
		}
	}
}

func TestTheCookieIsGuarded(t *testing.T) {
	for public, secure := range map[string]bool{"": false, "https://approvals.example": true} {
		s := openShop(t, func(c *server.Config) { c.PublicURL = public })
		cookie, err := http.ParseSetCookie(s.stranger().post("/login", url.Values{"token": {s.Tokens["lucy"].Token}}).header.Get("Set-Cookie"))
		require.NoError(t, err)
		require.True(t, cookie.HttpOnly)
		require.Equal(t, http.SameSiteLaxMode, cookie.SameSite)
		require.Equal(t, secure, cookie.Secure)
	}
}

func TestSigningOutEndsCopiesOfTheCookie(t *testing.T) {
	s := openShop(t)
	lucy, cookie := s.cookieOf("lucy")
	s.stranger().send(http.MethodGet, *lucy.home+"/", nil, "Cookie", cookie).is(http.StatusOK)
	lucy.post("/logout", lucy.get("/logout").form("/logout")).is(http.StatusSeeOther)
	s.stranger().send(http.MethodGet, *lucy.home+"/", nil, "Cookie", cookie).is(http.StatusSeeOther)
}

// cookieOf signs a person in, and returns their cookie as a browser sends it.
func (s *shop) cookieOf(name string) (visitor, string) {
	v := s.stranger()
	cookie, _, _ := strings.Cut(v.post("/login", url.Values{"token": {s.Tokens[name].Token}}).header.Get("Set-Cookie"), ";")
	return v, cookie
}

func TestACookieCountsOnlyBeneathItsHome(t *testing.T) {
	s := openShop(t)
	lucy, hers := s.cookieOf("lucy")
	admin, his := s.cookieOf("admin")
	require.Regexp(t, `^/s/[0-9a-f]{32}$`, *lucy.home)
	for _, home := range []string{"", *admin.home} {
		sent := s.stranger().send(http.MethodGet, home+"/budget", nil, "Cookie", hers).is(http.StatusSeeOther)
		require.Equal(t, "/login?next=%2Fbudget", sent.header.Get("Location"))
	}
	require.Contains(t, s.stranger().send(http.MethodGet, *lucy.home+"/", nil, "Cookie", hers+"; "+his).is(http.StatusOK).text(), "lucy")
}

func TestEveryLinkStaysBeneathTheHomeAndTextStaysAsItIs(t *testing.T) {
	s := openShop(t)
	intent := vanilla("monday", 6)
	intent.Note = `<a href="/elsewhere">`
	order, lucy := s.propose(intent), s.signIn("lucy")
	for _, path := range append(everyPage(order.ID), "/missing") {
		page := lucy.get(path).raw
		require.Contains(t, page, ` href="`+*lucy.home+`/"`)
		require.NotRegexp(t, `(href|action)="/`, strings.ReplaceAll(page, `="`+*lucy.home, ""), path)
	}
	require.Contains(t, html.UnescapeString(lucy.get("/orders/"+order.ID).raw), intent.Note)
}

func TestAPageThatIsNotFoundAsksForNoTerminal(t *testing.T) {
	lucy := openShop(t).signIn("lucy")
	for path, missing := range map[string]string{
		"/orders/none":         `There is no order "none".`,
		"/orders/none/mandate": `There is no order "none".`,
		"/orders/a.%20b":       `There is no order "a. b".`,
		"/mandates/none":       `There is no mandate "none".`,
		"/pending/4":           "There is no change 4, or it ended long ago.",
		"/pending/four":        `There is no change "four".`,
	} {
		page := lucy.get(path).is(http.StatusNotFound).text()
		require.Contains(t, page, missing+" Check the link, or start from the inbox.")
		require.NotContains(t, page, "`countersign")
	}
}
