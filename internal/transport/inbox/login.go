package inbox

import (
	"crypto/subtle"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/service"
)

type loginForm struct {
	Code, Next string
	// Holder is whom the code signs in, and Press its form's secret.
	Holder, Press string
	// SignOn is where single sign-on begins, if the server has it.
	SignOn string
	// Resume lets the script go on to Next in a sign-in that the browser already has.
	Resume bool
}

// identify takes a cookie only beneath its own home. Any port of the host can
// set others of its name, but a browser sends the one with the longest path first.
func (v *visit) identify() error {
	signedOut := refusal.New(refusal.Unauthenticated, "Sign in first.")
	cookie, err := v.r.Cookie(cookieName)
	if err != nil || v.home == "" {
		return signedOut
	}
	session, err := v.service.Session(v.ctx(), cookie.Value)
	if err != nil {
		return err
	}
	if subtle.ConstantTimeCompare([]byte(homeOf(session)), []byte(v.home)) != 1 {
		return signedOut
	}
	if v.me, err = session.Identity(v.ctx()); err == nil {
		v.session = session
	}
	return err
}

// loginPage only offers a link's code, since chat apps and mail scanners open links too.
func (v *visit) loginPage() error {
	code, next := v.query("code"), v.query("next")
	form := loginForm{Next: localPath(next), Resume: code == "" && next != ""}
	if code == "" {
		return v.showLogin(form, nil)
	}
	holder, err := v.service.LinkHolder(v.ctx(), code)
	if err != nil {
		return v.showLogin(form, v.explain(err))
	}
	form.Code, form.Holder, form.Press = code, holder, v.newPress()
	return v.showLogin(form, nil)
}

func (v *visit) showLogin(form loginForm, refused *refusal.Error) error {
	v.session, v.home = nil, ""
	form.SignOn = v.signOnLink(url.Values{"next": {form.Next}})
	return v.show("login", page{Title: "Sign in", Refusal: refused, Data: form})
}

func (v *visit) login() error {
	if err := v.readForm(maxPublicBytes); err != nil {
		return err
	}
	next := localPath(v.posted("next"))
	session, err := v.startSession()
	if err != nil {
		return v.showLogin(loginForm{Next: next}, v.explain(err))
	}
	v.keep(session)
	return v.redirect(next)
}

// keep gives the browser a new session, in place of any that the form says it had.
func (v *visit) keep(session *service.Session) {
	v.home = homeOf(session)
	cookie := v.cookie(v.home, session.Cookie)
	cookie.Expires = session.ExpiresAt
	http.SetCookie(v.w, cookie)
	if earlier := homeIn(v.posted("replaces")); earlier != "" && earlier != v.home {
		v.dropCookie(earlier)
	}
}

func (v *visit) startSession() (*service.Session, error) {
	if code := v.posted("code"); code != "" {
		return v.service.Redeem(v.ctx(), code, v.browser())
	}
	session, err := v.service.SignIn(v.ctx(), strings.TrimSpace(v.posted("token")))
	if refusal.CodeOf(err) == refusal.Unauthenticated {
		err = refusal.New(refusal.Unauthenticated, "That token is unknown or was revoked. Paste all of it, starting with cs_, or ask an admin for a new one.")
	}
	return session, err
}

func (v *visit) logoutPage() error { return v.show("logout", page{Title: "Sign out"}) }

func (v *visit) logout() error {
	if err := v.session.SignOut(v.ctx()); err != nil {
		return err
	}
	v.dropCookie(v.home)
	v.home = ""
	return v.redirect("/login")
}

// returnPages are those that a form may lead back to, besides an order's and a mandate's.
var returnPages = []string{"/", "/review", "/review/results", "/next", "/mandates", "/budget", "/history", "/policy", "/policy/changes", "/policy/history", "/policy/rollback", "/records", "/alarms", "/trust", "/pending", "/me", "/people", "/people/invite", "/people/token", "/people/link", "/people/revoke", "/start"}

// localPath returns an address if it is a page of the inbox, and else the first page.
func localPath(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "" || u.Host != "" || strings.Contains(u.Path, "//") || strings.Contains(u.Path, "..") {
		return "/"
	}
	if !slices.Contains(returnPages, u.Path) && !strings.HasPrefix(u.Path, "/orders/") && !strings.HasPrefix(u.Path, "/mandates/") && !strings.HasPrefix(u.Path, "/pending/") {
		return "/"
	}
	return (&url.URL{Path: u.Path, RawQuery: u.Query().Encode()}).String()
}
