// Package httpapi serves the service over HTTP. It only translates: a request
// becomes a call on the authenticated caller, and a refusal becomes RFC 9457
// problem JSON. One table of routes gives both the handlers and the OpenAPI
// document, so a new route is one entry in that table.
package httpapi

import (
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"path"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/countersign-ledger/countersign/internal/concurrent"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/service"
	"github.com/countersign-ledger/countersign/internal/transport/metrics"
	"github.com/countersign-ledger/countersign/internal/transport/wire"
)

// These bound how long a stalled peer can hold a connection.
const (
	readTimeout  = 30 * time.Second
	writeTimeout = 10 * time.Second
)

type handler struct {
	service *service.Service
	metrics *metrics.Metrics
	log     *slog.Logger
	mux     *http.ServeMux
	// workers serve the requests of batches.
	workers concurrent.Pool
}

// New returns the handler of every route. It sets its own deadlines for bodies
// and answers; a server's WriteTimeout would cut short waits and event streams.
func New(s *service.Service, m *metrics.Metrics, log *slog.Logger) http.Handler {
	h := &handler{service: s, metrics: m, log: log, mux: http.NewServeMux(), workers: make(concurrent.Pool)}
	for pattern, methods := range byPath(routes()) {
		h.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if err := h.dispatch(w, r, methods); err != nil {
				h.refuse(w, r, err)
			}
		})
	}
	h.mux.HandleFunc("/", h.refuseUnknownRoute)
	return h
}

// Owns reports whether a path is the API's to answer, be it only with a refusal.
func Owns(urlPath string) bool {
	first, _, _ := strings.Cut(strings.TrimLeft(urlPath, "/"), "/")
	return roots()[first]
}

// roots is the first segment of every route.
var roots = sync.OnceValue(func() map[string]bool {
	set := map[string]bool{}
	for _, rt := range routes() {
		set[strings.Split(rt.path, "/")[1]] = true
	}
	return set
})

func byPath(table []route) map[string]map[string]*route {
	paths := map[string]map[string]*route{}
	for _, rt := range table {
		if paths[rt.path] == nil {
			paths[rt.path] = map[string]*route{}
		}
		paths[rt.path][rt.method] = &rt
		if rt.method == http.MethodGet {
			paths[rt.path][http.MethodHead] = &rt
		}
	}
	return paths
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	setCommonHeaders(w)
	if r.ContentLength != 0 {
		// Set before authenticating, since net/http drains a refused body.
		// It lifts the deadline itself at the body's end.
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(readTimeout))
	}
	h.route(w, r)
}

func (h *handler) route(w http.ResponseWriter, r *http.Request) {
	defer h.recoverPanic(w, r)
	// The mux would redirect such a path, and so change what it names.
	if escaped := r.URL.EscapedPath(); path.Clean(escaped) != escaped || escaped[0] != '/' {
		h.refuseUnknownRoute(w, r)
		return
	}
	h.mux.ServeHTTP(w, r)
}

var noStore, noSniff = []string{"no-store"}, []string{"nosniff"}

func setCommonHeaders(w http.ResponseWriter) {
	header := w.Header()
	header["Cache-Control"], header["X-Content-Type-Options"] = noStore, noSniff
}

func (h *handler) recoverPanic(w http.ResponseWriter, r *http.Request) {
	if cause := recover(); cause != nil {
		h.refuse(w, r, fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
	}
}

func (h *handler) refuseUnknownRoute(w http.ResponseWriter, r *http.Request) {
	h.refuse(w, r, refusal.New(refusal.NotFound,
		"There is no route %s. /openapi.json lists the routes; in a name, write a slash as %%2F and a dot as %%2E.",
		wire.Quote(r.URL.EscapedPath())))
}

func (h *handler) dispatch(w http.ResponseWriter, r *http.Request, methods map[string]*route) (err error) {
	rt := methods[r.Method]
	if rt == nil {
		allowed := strings.Join(slices.Sorted(maps.Keys(methods)), ", ")
		w.Header().Set("Allow", allowed)
		return refusal.New(methodNotAllowed, "This route does not take the method %s. Use %s.", wire.Quote(r.Method), allowed)
	}
	x := &exchange{handler: h, w: w, r: r, ctx: r.Context(), status: rt.successes()[0].status}
	defer x.doneListing()
	if !rt.public {
		if x.caller, err = h.authenticate(w, r, rt); err != nil {
			return err
		}
		if x.query, err = readQuery(r, rt.params); err != nil {
			return err
		}
	}
	return rt.action.run(x)
}

func (h *handler) authenticate(w http.ResponseWriter, r *http.Request, rt *route) (*service.Caller, error) {
	if p, batched := w.(*part); batched {
		return p.admit(rt, r)
	}
	token, err := wire.Bearer(r.Header.Get("Authorization"))
	if err != nil {
		return nil, err
	}
	return h.service.Authenticate(r.Context(), token)
}
