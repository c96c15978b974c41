package inbox_test

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"html"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/server"
)

// provider stands in for one that will sign anything: a code is the claims of its
// ID token. The browser's tests use a real provider.
type provider struct {
	*httptest.Server
	down atomic.Bool
}

type claims = map[string]any

func startProvider(t *testing.T) *provider {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	p := &provider{}
	discovery := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "k", Algorithm: oidc.ES256}}, Algorithms: []string{oidc.ES256}}
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case p.down.Load():
			panic(http.ErrAbortHandler)
		case r.Method != http.MethodPost:
			discovery.ServeHTTP(w, r)
		default:
			w.Header().Set("Content-Type", "application/json")
			assert.NoError(t, json.MarshalWrite(w, claims{"access_token": "unused", "id_token": oidctest.SignIDToken(key, "k", oidc.ES256, r.FormValue("code"))}))
		}
	}))
	discovery.SetIssuer(p.URL)
	t.Cleanup(p.Close)
	return p
}

func (p *provider) serves(c *server.Config) {
	c.OIDCIssuer, c.OIDCClient, c.OIDCSecret = p.URL, "inbox", "secret"
}

// answer begins a sign-on, and returns the path to which the provider sends the browser back.
func (p *provider) answer(v visitor, begin string, vouched claims) string {
	asked, err := url.Parse(v.get(cmp.Or(begin, "/login/sso")).is(http.StatusSeeOther).header.Get("Location"))
	require.NoError(v.t, err)
	all := claims{"iss": p.URL, "aud": "inbox", "exp": time.Now().Add(time.Hour).Unix(), "nonce": asked.Query().Get("nonce")}
	maps.Copy(all, vouched)
	code, err := json.Marshal(all)
	require.NoError(v.t, err)
	return "/login/sso/callback?" + url.Values{"state": {asked.Query().Get("state")}, "code": {string(code)}}.Encode()
}

var signOnLinks = regexp.MustCompile(`/login/sso\?[^"]+`)

func (a answer) signOnLink() string { return html.UnescapeString(signOnLinks.FindString(a.body)) }

func tie(t *testing.T, admin *client.Client, name string, role events.Role, subject string) client.Token {
	token, err := admin.CreateToken(t.Context(), client.TokenRequest{Name: name, Role: role, Identity: "oidc:" + subject})
	require.NoError(t, err)
	return token
}

func TestSignOnTakesOnlyWhatWasVouchedForHereAndNow(t *testing.T) {
	p := startProvider(t)
	s := openShop(t, p.serves)
	tie(t, s.Admin, "lucy", events.Operator, "u1")
	before := s.budget().Sequence
	for name, wrong := range map[string]claims{
		"issuer": {"iss": p.URL + "/other"}, "audience": {"aud": "other"}, "nonce": {"nonce": "other"}, "no nonce": {"nonce": ""},
		"party": {"azp": "other"}, "several audiences": {"aud": []string{"inbox", "other"}}, "expired": {"exp": 1},
	} {
		v := s.stranger()
		wrong["sub"] = "u1"
		assert.Equal(t, http.StatusUnauthorized, v.get(p.answer(v, "", wrong)).status, name)
		assert.Empty(t, *v.home, name)
	}
	v, other := s.stranger(), s.stranger()
	require.Contains(t, v.get(p.answer(v, "", claims{"sub": "U1", "email": "u1"})).is(http.StatusForbidden).text(), "oidc:U1")

	back := p.answer(v, v.get("/login?next=/budget").signOnLink(), claims{"sub": "u1"})
	other.get(back).is(http.StatusUnauthorized)
	p.answer(other, "", nil)
	other.get(back).is(http.StatusUnauthorized)
	for _, wrong := range []string{strings.Replace(back, "state=", "state=x", 1), back + "&iss=https://other.example", back + "&error=access_denied"} {
		v.get(wrong).is(http.StatusUnauthorized)
	}
	require.Equal(t, "/budget", v.get(back).is(http.StatusSeeOther).header.Get("Location"))
	require.Contains(t, v.get("/me").is(http.StatusOK).text(), "Single sign-on u1")
	require.Equal(t, before, s.budget().Sequence, "signing in writes nothing")

	s.Clock.Advance(12 * time.Hour)
	v.get("/").is(http.StatusSeeOther)
	*v.home = ""
	v.get(back).is(http.StatusUnauthorized)
}

func TestAnotherProvidersSubjectIsAnotherPerson(t *testing.T) {
	first, second := startProvider(t), startProvider(t)
	s := openShop(t)
	_, err := s.Admin.CreateToken(t.Context(), client.TokenRequest{Name: "lucy", Role: events.Operator, Identity: "oidc:u1"})
	require.ErrorContains(t, err, "no --oidc-issuer")
	s.stranger().get("/login/sso").is(http.StatusNotFound)

	s.Restart(first.serves)
	require.Equal(t, "oidc:"+first.URL+"#u1", tie(t, s.Admin, "omar", events.Admin, "u1").Identity)
	_, err = s.Admin.CreateToken(t.Context(), client.TokenRequest{Name: "bot", Role: events.Agent, Identity: "oidc:u2"})
	require.Error(t, err)
	s.Restart(second.serves)
	v := s.stranger()
	v.get(second.answer(v, "", claims{"sub": "u1"})).is(http.StatusForbidden)
}

func TestAnInvitationTiesOneIdentity(t *testing.T) {
	p := startProvider(t)
	s := openShop(t, p.serves)
	tie(t, s.Admin, "lucy", events.Operator, "lucy's")
	link := s.signIn("admin").invites("ana", "operator+decides")
	code := strings.TrimPrefix(link, "/login/invitation?code=")
	s.stranger().post("/login/invitation", url.Values{"code": {code}}).is(http.StatusForbidden)
	require.Equal(t, link, s.stranger().get("/login/sso?invitation="+code).header.Get("Location"), "another site's link leads to the invitation")

	lucy, ana, eve := s.stranger(), s.stranger(), s.stranger()
	require.Contains(t, lucy.get(p.answer(lucy, lucy.get(link).signOnLink(), claims{"sub": "lucy's"})).is(http.StatusConflict).text(), "is unused")
	late := p.answer(eve, eve.get(link).signOnLink(), claims{"sub": "eve's"})
	ana.get(p.answer(ana, ana.get(link).signOnLink(), claims{"sub": "ana's"})).is(http.StatusSeeOther)
	eve.get(late).is(http.StatusUnauthorized)

	ana = s.stranger()
	ana.get(p.answer(ana, "", claims{"sub": "ana's"})).is(http.StatusSeeOther)
	ana.post(ana.form(s.propose(vanilla("monday", 6)).ID, "approve")).is(http.StatusSeeOther)
	s.logVerifies()
}

func TestSomeoneInTwoAccountsChoosesOne(t *testing.T) {
	p := startProvider(t)
	s := openShop(t, p.serves)
	kiosk, err := s.Admin.CreateAccount(t.Context(), client.AccountRequest{Name: "kiosk"})
	require.NoError(t, err)
	tie(t, s.With(kiosk.Token), "ana", events.Auditor, "u1")
	signOn := func(begin string) (visitor, answer) {
		v := s.stranger()
		return v, v.get(p.answer(v, begin, claims{"sub": "u1"}))
	}
	v, _ := signOn("")
	require.Contains(t, v.get("/me").text(), "account kiosk")
	_, elsewhere := signOn("/login/sso?account=default")
	elsewhere.is(http.StatusForbidden)

	tie(t, s.Admin, "lucy", events.Operator, "u1")
	_, choice := signOn("")
	require.Regexp(t, `(?s)Choose an account.*default.*kiosk`, choice.text())
	v, _ = signOn(choice.signOnLink())
	require.Contains(t, v.get("/me").text(), "account default")
}

func TestAProviderThatIsDownHoldsUpNoStartAndNoOrder(t *testing.T) {
	p := startProvider(t)
	p.down.Store(true)
	s := openShop(t, p.serves)
	tie(t, s.Admin, "lucy", events.Operator, "u1")
	v := s.stranger()
	require.Contains(t, v.get("/login/sso").is(http.StatusServiceUnavailable).text(), "cannot be reached")

	p.down.Store(false)
	midway := s.stranger()
	back := p.answer(midway, "", claims{"sub": "u1"})
	v.get(p.answer(v, "", claims{"sub": "u1"})).is(http.StatusSeeOther)
	p.down.Store(true)
	midway.get(back).is(http.StatusServiceUnavailable)

	s.Restart()
	order := s.propose(vanilla("monday", 6))
	v.post(v.form(order.ID, "approve")).is(http.StatusSeeOther)
	require.Eventually(t, func() bool { return len(s.supplier.Orders()) == 1 }, time.Minute, 10*time.Millisecond)
}

func TestSignOnsSettingsAreChecked(t *testing.T) {
	for issuer, want := range map[string]string{
		"": "go together", "login.example": "give the provider's issuer", "http://login.example": "https://",
		"https://login.example/.well-known/openid-configuration": "without /.well-known",
	} {
		assert.ErrorContains(t, server.Config{Data: "unused", OIDCIssuer: issuer, OIDCClient: "inbox"}.Check(), want)
	}
}
