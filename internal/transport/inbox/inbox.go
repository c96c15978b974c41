// Package inbox is the operators' inbox: pages rendered on the server from what
// the service answers, whole without JavaScript and kept current with it. It
// holds no rule. A form carries the digest that its page showed, and whatever
// an agent wrote reaches a page only as visible text.
package inbox

import (
	"embed"
	"log/slog"
	"net/http"
	"net/url"
	"sync"

	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/service"
	"github.com/countersign-ledger/countersign/internal/transport/signon"
)

//go:embed static templates
var files embed.FS

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

type inbox struct {
	service *service.Service
	log     *slog.Logger
	// provider is nil without single sign-on.
	provider *signon.Provider
	// listening holds the sessions that have a request waiting for a change.
	listening sync.Map
}

// New returns the inbox, to be mounted on every path outside the API.
func New(s *service.Service, provider *signon.Provider, log *slog.Logger) http.Handler {
	in := &inbox{service: s, provider: provider, log: log}
	return withHeaders(beneathHome(in.sameOrigin(in.routes())))
}

func (in *inbox) routes() http.Handler {
	mux := http.NewServeMux()
	for pattern, page := range map[string]func(*visit) error{
		"GET /{$}":                   (*visit).waiting,
		"GET /review":                (*visit).review,
		"POST /review":               (*visit).submitReview,
		"GET /review/results":        (*visit).results,
		"GET /next":                  (*visit).next,
		"GET /orders/{id}":           (*visit).order,
		"GET /orders/{id}/{verb}":    (*visit).backToOrder,
		"POST /orders/{id}/{verb}":   (*visit).decide,
		"POST /orders/{id}/document": (*visit).showAsDocument,
		"GET /orders/{id}/mandate":   (*visit).newMandate,
		"POST /orders/{id}/mandate":  (*visit).newMandate,
		"GET /mandates":              (*visit).mandates,
		"GET /mandates/{id}":         (*visit).mandate,
		"GET /mandates/{id}/{verb}":  (*visit).backToMandate,
		"POST /mandates/{id}/{verb}": (*visit).decideMandate,
		"GET /budget":                (*visit).budget,
		"GET /history.csv":           (*visit).download,
		"GET /history":               (*visit).history,
		"GET /policy":                (*visit).policy,
		"GET /policy/changes":        (*visit).policyChanges,
		"GET /policy/history":        (*visit).policyHistory,
		"GET /policy/rollback":       (*visit).rollbackPreview,
		"POST /policy/rollback":      (*visit).rollBack,
		"GET /records":               (*visit).records,
		"GET /alarms":                (*visit).alarms,
		"POST /alarms":               (*visit).acknowledge,
		"GET /trust":                 (*visit).trust,
		"POST /trust/reset":          (*visit).resetTrust,
		"POST /pause":                (*visit).pause,
		"POST /resume":               (*visit).resume,
		"GET /logout":                (*visit).logoutPage,
		"POST /logout":               (*visit).logout,
		"GET /changes":               (*visit).changes,
		"GET /frame":                 (*visit).frame,
		"GET /standing":              (*visit).standing,
	} {
		mux.Handle(pattern, in.signedIn(page))
	}
	in.peopleRoutes(mux)
	mux.Handle("GET /login", in.public((*visit).loginPage))
	mux.Handle("POST /login", in.public((*visit).login))
	in.passkeyRoutes(mux)
	serveStatic(mux)
	mux.Handle("/", in.refusing(refusal.New(refusal.NotFound, "There is no page at this address. %s", checkTheLink)))
	return mux
}

func (in *inbox) refusing(err error) http.Handler {
	return in.public(func(*visit) error { return err })
}

// sameOrigin trusts the public address too, since a proxy may rewrite Host.
func (in *inbox) sameOrigin(next http.Handler) http.Handler {
	protection := http.NewCrossOriginProtection()
	if public, err := url.Parse(in.service.PublicURL); err == nil {
		_ = protection.AddTrustedOrigin(public.Scheme + "://" + public.Host) // without a public address there is none to trust
	}
	protection.SetDenyHandler(in.refusing(refusal.New(refusal.Forbidden, "That request came from another site, so nothing was done. Open the inbox and decide there.")))
	return protection.Handler(next)
}

func withHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Frame-Options", "DENY")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		// A referrer must not show the sign-in's home.
		// Not no-referrer: that blanks Origin, which is all that vouches for a form over plain HTTP.
		header.Set("Referrer-Policy", "strict-origin")
		next.ServeHTTP(w, r)
	})
}
