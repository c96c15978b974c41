package httpapi

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/service"
	"github.com/countersign-ledger/countersign/internal/transport/wire"
)

// Quotas keeps three kinds of caller apart, so that none can crowd out another.
type Quotas struct {
	// Operators have the role operator or admin, by token or by session.
	Operators Quota
	// Programs have any other live credential.
	Programs Quota
	// Anonymous have none: health checks, signing in, and bad tokens.
	Anonymous Quota
}

// DefaultQuotas leave a quarter of an account's queue free of all but operators.
var DefaultQuotas = Quotas{
	Operators: Quota{Requests: 512, Waits: 512, Bytes: 32 << 20},
	Programs:  Quota{Requests: 768, Waits: 2048, Bytes: 64 << 20},
	Anonymous: Quota{Requests: 256, Waits: 64, Bytes: 8 << 20},
}

const (
	// smallBytes need no quota of their own, since requests are counted too. So
	// no large body or answer stands in the way of a revocation.
	smallBytes = 16 << 10
	// largestBody is the inbox's largest form. Anything longer is refused unread.
	largestBody = 4 << 20
	// refusedBodyTimeout keeps the connection for a body that has arrived, and no other.
	refusedBodyTimeout = 100 * time.Millisecond
	// pageTimeout bounds a visit to the inbox, from its body to its answer.
	pageTimeout = 2 * time.Minute
)

type shareKey struct{}

// limiter lets in what there is room for, and refuses the rest at once.
type limiter struct {
	service                        *service.Service
	operators, programs, anonymous *pool
	// stops is as large as the operators' quota, and only for what withdraws authority.
	stops *pool
	next  http.Handler
}

// Limiter bounds what a handler of the API and the inbox has under way.
func Limiter(quotas Quotas, s *service.Service, next http.Handler) http.Handler {
	return &limiter{s, newPool(quotas.Operators), newPool(quotas.Programs), newPool(quotas.Anonymous), newPool(quotas.Operators), next}
}

func (l *limiter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/healthz" && r.ContentLength == 0 {
		l.next.ServeHTTP(w, r)
		return
	}
	forAPI := Owns(r.URL.Path)
	who := l.recognize(r, forAPI)
	priority, pool := service.Ordinary, l.poolOf(who)
	if who.Decides && stops(r) {
		priority, pool = service.Stopping, l.stops
	}
	p, refused := pool.enter(who.ID, needs(r))
	if refused != nil {
		refuseAtOnce(w, r, refused, forAPI)
		return
	}
	defer p.leave()
	if !forAPI && who.ID != "" && r.Method == http.MethodGet && p.taken.Waits == 0 {
		done, err := p.awaitListing(r.Context())
		if err != nil {
			refuseAtOnce(w, r, errRequests, forAPI)
			return
		}
		defer done()
	}
	if pool == l.operators && p.taken.Waits == 0 {
		priority = service.Reserved
	}
	r = r.WithContext(service.WithPriority(context.WithValue(r.Context(), shareKey{}, p), cmp.Or(who.ID, "anonymous"), priority))
	if r.ContentLength < 0 {
		r.Body = &meteredBody{ReadCloser: r.Body, share: p}
	}
	switch {
	case !forAPI && who.ID == "":
		setDeadlines(w, r, anonymousTimeout, pageTimeout)
	case !forAPI:
		setDeadlines(w, r, pageTimeout, pageTimeout)
	}
	l.next.ServeHTTP(w, r)
}

func (l *limiter) recognize(r *http.Request, forAPI bool) service.CachedCredential {
	if forAPI {
		token, _ := wire.Bearer(r.Header.Get("Authorization")) // without one, it is anonymous
		return l.service.CachedByToken(token)
	}
	for _, cookie := range r.Cookies() { // a browser sends those of the host's other ports too
		if who := l.service.CachedBySession(r.Context(), cookie.Value); who.ID != "" {
			return who
		}
	}
	return service.CachedCredential{}
}

func (l *limiter) poolOf(who service.CachedCredential) *pool {
	switch {
	case who.Decides:
		return l.operators
	case who.ID != "":
		return l.programs
	}
	return l.anonymous
}

// stops reports whether a request to the API or the inbox withdraws authority.
func stops(r *http.Request) bool {
	if r.Method == http.MethodDelete {
		return strings.HasPrefix(r.URL.Path, "/v1/tokens")
	}
	verb := path.Base(r.URL.Path)
	return r.Method == http.MethodPost && (verb == "pause" || verb == "revoke" || verb == "cancel")
}

func needs(r *http.Request) Quota {
	size := int(min(max(r.ContentLength, 0), largestBody))
	asked := r.URL.Path
	waits := asked == "/v1/events" || path.Base(asked) == "changes" || strings.HasPrefix(asked, "/v1/orders/") && r.URL.RawQuery != ""
	if waits && r.Method == http.MethodGet {
		return Quota{Waits: 1, Bytes: size}
	}
	return Quota{Requests: 1, Bytes: size}
}

func refuseAtOnce(w http.ResponseWriter, r *http.Request, refused *refusal.Error, forAPI bool) {
	setDeadlines(w, r, refusedBodyTimeout, writeTimeout)
	setCommonHeaders(w)
	if forAPI {
		writeRefusal(w, refused)
		return
	}
	w.Header().Set(refusalHeader(refused.Code.Status()))
	http.Error(w, refused.Detail, refused.Code.Status())
}

// setDeadlines leaves a request with no body alone, where a read deadline would end its context.
func setDeadlines(w http.ResponseWriter, r *http.Request, read, write time.Duration) {
	control, now := http.NewResponseController(w), time.Now()
	_ = control.SetWriteDeadline(now.Add(write))
	if r.ContentLength != 0 {
		_ = control.SetReadDeadline(now.Add(read))
	}
}

// meteredBody is a body of unknown length. Once it is not small, it counts as the largest.
type meteredBody struct {
	io.ReadCloser
	share *share
	read  int
}

func (b *meteredBody) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	wasSmall := b.read <= smallBytes
	if b.read += n; wasSmall && b.read > smallBytes {
		if refused := b.share.takeBytes(wire.MaxBodyBytes); refused != nil {
			return n, refused
		}
	}
	return n, err
}

// reserveToDecode counts a body by what it becomes.
func (x *exchange) reserveToDecode(body []byte) error {
	weight := wire.Weight(body)
	if weight > wire.MaxWeight {
		return wire.ErrTooHeavy
	}
	if p := shareOf(x.ctx); p != nil && weight > smallBytes {
		return p.takeBytes(weight - len(body))
	}
	return nil
}

// reserveToAnswer refuses only a read, since a change must be told of.
func (x *exchange) reserveToAnswer(size int) error {
	if p := shareOf(x.ctx); p != nil && size > smallBytes {
		if err := p.takeBytes(size); x.r.Method == http.MethodGet {
			return err
		}
	}
	return nil
}

// inTurn makes a call wait for its credential's turn, which it holds until the answer is made.
func inTurn[In, Out any](call func(*exchange, In) (Out, error)) func(*exchange, In) (Out, error) {
	return func(x *exchange, in In) (out Out, err error) {
		if p := shareOf(x.ctx); p != nil {
			if x.listed, err = p.awaitListing(x.ctx); err != nil {
				return out, err
			}
		}
		return call(x, in)
	}
}

func (x *exchange) doneListing() {
	if x.listed != nil {
		x.listed()
	}
}

func shareOf(ctx context.Context) *share {
	p, _ := ctx.Value(shareKey{}).(*share)
	return p
}

// anonymousTimeout is ample for a sign-in form, and keeps stalled ones from
// holding the quota that an operator needs in order to sign in.
const anonymousTimeout = 3 * time.Second
