package inbox

import (
	"crypto/rand"
	"net/http"
	"time"
)

// A second click on a button drops the answer to the first. So the forms that
// spend a link or an invitation say which browser they are from, and the service
// gives that browser the same answer again. It is known by two secrets. One is in
// a cookie, so that a copied form is of no use. One is in the form, since the host's
// other ports can ask for the cookie.

const (
	browserCookie = "countersign_browser"
	browserLife   = 24 * time.Hour
)

// browserSecret returns the cookie's secret, and gives the browser one if it has none.
func (v *visit) browserSecret() string {
	if cookie, err := v.r.Cookie(browserCookie); err == nil {
		return cookie.Value
	}
	secret := rand.Text()
	v.setLoginCookie(browserCookie, secret, browserLife)
	return secret
}

// newPress returns the secret for a form's field "press".
func (v *visit) newPress() string {
	v.browserSecret()
	return rand.Text()
}

// browser is both secrets of a posted form, or empty if either is missing.
func (v *visit) browser() string {
	cookie, err := v.r.Cookie(browserCookie)
	if err != nil || v.posted("press") == "" {
		return ""
	}
	return cookie.Value + " " + v.posted("press")
}

// setLoginCookie sets a cookie that only the sign-in pages are sent. A negative life drops it.
func (v *visit) setLoginCookie(name, value string, life time.Duration) {
	cookie := v.cookie("", value)
	cookie.Name, cookie.Path, cookie.MaxAge = name, "/login", int(life.Seconds())
	http.SetCookie(v.w, cookie)
}
