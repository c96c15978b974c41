package inbox

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/service"
)

type loginForm struct{ Code, Next string }

func (v *visit) identify() error {
	cookie, err := v.r.Cookie(v.cookieName())
	if err != nil {
		return refusal.New(refusal.Unauthenticated, "Sign in first.")
	}
	session, err := v.service.Session(v.ctx(), cookie.Value)
	if err != nil {
		return err
	}
	if v.me, err = session.Identity(v.ctx()); err == nil {
		v.session = session
	}
	return err
}

// loginPage only offers a link's code, since chat apps and mail scanners open links too.
func (v *visit) loginPage() error {
	return v.showLogin(loginForm{Code: v.query("code"), Next: localPath(v.query("next"))}, nil)
}

func (v *visit) showLogin(form loginForm, refused *refusal.Error) error {
	v.session = nil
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
	cookie := v.cookie(session.Cookie)
	cookie.Expires = session.ExpiresAt
	http.SetCookie(v.w, cookie)
	return v.redirect(next)
}

func (v *visit) startSession() (*service.Session, error) {
	if code := v.posted("code"); code != "" {
		return v.service.Redeem(v.ctx(), code)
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
	cookie := v.cookie("")
	cookie.MaxAge = -1
	http.SetCookie(v.w, cookie)
	return v.redirect("/login")
}

// cookieName has the public port in it, since a browser keeps one set of cookies for all of a host's ports.
func (v *visit) cookieName() string {
	const name = "countersign_session"
	if public, err := url.Parse(v.service.PublicURL); err == nil && public.Port() != "" {
		return name + "_" + public.Port()
	}
	return name
}

func (v *visit) cookie(value string) *http.Cookie {
	secure := v.r.TLS != nil || strings.HasPrefix(v.service.PublicURL, "https://")
	return &http.Cookie{Name: v.cookieName(), Value: value, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: secure}
}

// returnPages are those that a form may lead back to, besides an order's.
var returnPages = []string{"/", "/review", "/budget", "/history", "/policy", "/records", "/alarms", "/trust"}

// localPath returns an address if it is a page of the inbox, and else the first page.
func localPath(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "" || u.Host != "" || strings.Contains(u.Path, "//") || strings.Contains(u.Path, "..") {
		return "/"
	}
	if !slices.Contains(returnPages, u.Path) && !strings.HasPrefix(u.Path, "/orders/") {
		return "/"
	}
	return (&url.URL{Path: u.Path, RawQuery: u.Query().Encode()}).String()
}
