package inbox

import (
	"bytes"
	"context"
	"net/http"
	"regexp"
	"strings"

	"github.com/countersign-ledger/countersign/internal/service"
)

// A browser sends a host's cookies to all of its ports, but only for the
// cookie's path. So each sign-in has a home: a path that nobody can guess,
// beneath which its pages are served and to which its cookie is scoped.
// Handlers and templates write plain paths, and this file moves them.

const cookieName = "countersign_session"

var homeStart = regexp.MustCompile(`\A/s/[0-9a-f]{32}/`)

type homeKey struct{}

func homeOf(session *service.Session) string { return "/s/" + session.PathSecret }

// homeIn returns the home with which a path begins, if any.
func homeIn(path string) string { return strings.TrimSuffix(homeStart.FindString(path), "/") }

// beneathHome takes the home out of a request's path, and keeps it in the context.
func beneathHome(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		home := homeIn(r.URL.Path)
		http.StripPrefix(home, next).ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), homeKey{}, home)))
	})
}

// linksBeneath moves a page's links and forms beneath a home. It can match no
// text of the page, in which every quotation mark is escaped.
func linksBeneath(home string, page []byte) []byte {
	for _, attribute := range []string{` href="`, ` action="`, ` formaction="`} {
		page = bytes.ReplaceAll(page, []byte(attribute+"/"), []byte(attribute+home+"/"))
	}
	return page
}

func (v *visit) cookie(home, value string) *http.Cookie {
	secure := v.r.TLS != nil || strings.HasPrefix(v.service.PublicURL, "https://")
	return &http.Cookie{Name: cookieName, Value: value, Path: home + "/", HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: secure}
}

func (v *visit) dropCookie(home string) {
	cookie := v.cookie(home, "")
	cookie.MaxAge = -1
	http.SetCookie(v.w, cookie)
}
