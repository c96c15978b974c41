package inbox

import (
	"bytes"
	"context"
	"crypto/subtle"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/service"
)

const (
	maxFormBytes   = 3<<20 + 4<<10 // an edit of 1 MiB, with every byte percent-encoded
	maxPublicBytes = 16 << 10
	formTimeout    = time.Minute
)

// visit is one request. On a public page it has no session.
type visit struct {
	*inbox
	w       http.ResponseWriter
	r       *http.Request
	session *service.Session
	me      service.Identity
	// home is the path beneath which the answer's links lead, if any.
	home string
}

// page is what the layout shows around a template's own data.
type page struct {
	Title string
	// Section is the path of the navigation's current link.
	Section string
	// Source is where a GET finds this page, which may be answering a POST.
	Source string
	// Live is how the script keeps the page current: "list", "swap", "offer" or not at all.
	Live    string
	Refusal *refusal.Error
	Data    any

	Me        service.Identity
	FormToken string
	Home      string
}

func (in *inbox) public(serve func(*visit) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := &visit{inbox: in, w: w, r: r}
		v.home, _ = r.Context().Value(homeKey{}).(string)
		if err := serve(v); err != nil {
			v.fail(err)
		}
	})
}

func (in *inbox) signedIn(serve func(*visit) error) http.Handler {
	return in.public(func(v *visit) error {
		if err := v.identify(); err != nil {
			return err
		}
		if v.r.Method == http.MethodPost {
			if err := v.readOwnForm(); err != nil {
				return err
			}
		}
		return serve(v)
	})
}

func (v *visit) ctx() context.Context { return v.r.Context() }

func (v *visit) query(name string) string { return v.r.URL.Query().Get(name) }

func (v *visit) posted(name string) string { return v.r.PostForm.Get(name) }

func (v *visit) pageNumber() int {
	number, _ := strconv.Atoi(v.query("page")) // anything else means the first
	return max(number, 1)
}

func (v *visit) readForm(limit int64) error {
	control := http.NewResponseController(v.w)
	_ = control.SetReadDeadline(time.Now().Add(formTimeout)) // a writer without deadlines is still bounded in size
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, limit)
	err := v.r.ParseForm()
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return refusal.New(refusal.TooLarge, "That form is too large, so nothing was done. Go back and shorten it.")
	}
	if err != nil {
		return refusal.New(refusal.InvalidRequest, "That form could not be read, so nothing was done. Go back and send it again.")
	}
	_ = control.SetReadDeadline(time.Time{})
	return nil
}

func (v *visit) readOwnForm() error {
	if err := v.readForm(maxFormBytes); err != nil {
		return err
	}
	if subtle.ConstantTimeCompare([]byte(v.posted("form_token")), []byte(v.session.FormToken)) != 1 {
		return refusal.New(refusal.Forbidden, "That form is not from this sign-in, so nothing was done. Go back, reload the page and try again.")
	}
	return nil
}

func (v *visit) redirect(path string) error {
	v.w.Header().Set("Location", v.home+path)
	v.w.WriteHeader(http.StatusSeeOther)
	return nil
}

// show renders the whole page before it writes any, so that no fault leaves half an order on screen.
func (v *visit) show(name string, p page) error {
	if v.session != nil {
		p.Me, p.FormToken, p.Home = v.me, v.session.FormToken, v.home
	}
	if p.Source == "" && v.r.Method != http.MethodPost {
		p.Source = v.r.URL.RequestURI()
	}
	var body bytes.Buffer
	if err := templates(v.me.Zone)[name].ExecuteTemplate(&body, "layout", p); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if p.Refusal != nil {
		v.w.WriteHeader(p.Refusal.Code.Status())
	}
	_, _ = v.w.Write(linksBeneath(v.home, body.Bytes())) // nobody is left to tell
	return nil
}

func (v *visit) fail(err error) {
	refused := v.explain(err)
	switch {
	case refused.Code != refusal.Unauthenticated:
		err = v.show("refused", page{Title: http.StatusText(refused.Code.Status()), Refusal: refused})
	case v.r.Method == http.MethodPost:
		err = v.showLogin(loginForm{Next: localPath(v.r.URL.Path)}, refusal.New(refusal.Unauthenticated, "You are signed out, so nothing was done. Sign in, and decide again."))
	default:
		v.home = ""
		err = v.redirect("/login?next=" + url.QueryEscape(v.r.URL.RequestURI()))
	}
	if err != nil {
		http.Error(v.w, v.explain(err).Detail, http.StatusInternalServerError)
	}
}

// explain keeps the words of a fault for the server's messages.
func (v *visit) explain(err error) *refusal.Error {
	if refused, ok := errors.AsType[*refusal.Error](err); ok {
		return withoutTerminal(refused)
	}
	if v.ctx().Err() == nil {
		v.log.Error("an inbox request failed", "route", v.r.Pattern, "error", err)
	}
	return refusal.New(refusal.Internal, "The service failed to answer. Reload to see where things stand; if this lasts, see the server's messages.")
}

// checkTheLink is what to do about anything that is not found.
const checkTheLink = "Check the link, or start from the inbox."

// withoutTerminal replaces the advice to look something up with a command. A refusal's advice is its last sentence.
func withoutTerminal(refused *refusal.Error) *refusal.Error {
	end := strings.LastIndex(refused.Detail, ". ")
	if refused.Code != refusal.NotFound || end < 0 || !strings.Contains(refused.Detail[end:], "`countersign ") {
		return refused
	}
	return refusal.New(refusal.NotFound, "%s. %s", refused.Detail[:end], checkTheLink)
}
