package policy

import (
	"net/textproto"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/text/pattern"
)

const (
	defaultMethod      = "POST"
	defaultTimeout     = 10 * time.Second
	maxTimeout         = time.Hour      // a send's deadline is later still, and nobody can touch the order meanwhile
	defaultKeysLastFor = 23 * time.Hour // just inside the day for which receivers commonly keep keys
	defaultPendingFor  = 24 * time.Hour
	defaultKeepResult  = time.Hour
)

// MaxKeepResult is the longest that a result may be kept.
const MaxKeepResult = 30 * 24 * time.Hour

// Timing is the part of a destination that no approval depends on.
type Timing struct {
	// Timeout bounds one request.
	Timeout time.Duration
	// KeysLastFor is how long the receiver recognises a repeated order. It is
	// zero unless the destination is idempotent.
	KeysLastFor time.Duration
	// PendingFor is how long an order may be pending before an operator is told.
	PendingFor time.Duration
	// KeepResult is how long the receiver's answer is kept. Zero keeps none.
	KeepResult time.Duration
	// KeepPrivateResult is the same for an order with private values, which an
	// answer may repeat. It is zero unless the policy gives a keep_result.
	KeepPrivateResult time.Duration
}

type destination struct {
	target events.Target
	timing Timing
	// The rest read an answer, and may be nil.
	confirms, rejects, pends, retries, reference *expression
}

// Timing returns a destination's timing, and whether the policy has it.
func (p *Policy) Timing(destination string) (Timing, bool) {
	d, found := p.destinations[destination]
	return d.timing, found
}

func (r *reader) destinations(n *node) {
	for _, entry := range r.entries(n) {
		r.policy.destinations[entry.key] = r.destination(entry)
	}
}

func (r *reader) destination(n *node) destination {
	d := destination{
		target: events.Target{Destination: r.name(n, n.key)},
		timing: Timing{Timeout: defaultTimeout, KeysLastFor: defaultKeysLastFor, PendingFor: defaultPendingFor, KeepResult: defaultKeepResult},
	}
	idempotent, unencrypted, encoding := false, false, encodingJSON
	r.fields(n, "a destination", fields{
		{"protocol", func(v *node) { d.target.Protocol = r.choice(v, events.ProtocolHTTP, events.ProtocolReceipt) }},
		{"url", func(v *node) { d.target.URL = r.address(v, d.target.Protocol) }},
		{"encoding", func(v *node) { encoding = r.choice(v, encodingJSON, encodingForm) }},
		{"headers", func(v *node) { d.target.Headers = r.headers(v) }},
		{"oauth2", func(v *node) {
			if d.target.OAuth2 = r.oauth2(v); d.target.Headers["Authorization"] != "" {
				r.fail(v, "oauth2 sets the Authorization header itself; remove one of them")
			}
		}},
		{"confirmed_when", func(v *node) { d.confirms = r.expression(v, asCondition) }},
		{"rejected_when", func(v *node) { d.rejects = r.expression(v, asCondition) }},
		{"pending_when", func(v *node) { d.pends = r.expression(v, asCondition) }},
		{"pending_for", func(v *node) { d.timing.PendingFor = r.duration(v) }},
		{"retry_when", func(v *node) { d.retries = r.expression(v, asCondition) }},
		{"keep_result", func(v *node) {
			d.timing.KeepResult = r.keepResult(v)
			d.timing.KeepPrivateResult = d.timing.KeepResult
		}},
		{"reference", func(v *node) { d.reference = r.expression(v, asReference) }},
		{"timeout", func(v *node) { d.timing.Timeout = r.durationUpTo(v, maxTimeout) }},
		{"idempotent", func(v *node) { idempotent = r.boolean(v) }},
		{"idempotent_for", func(v *node) {
			d.timing.KeysLastFor = r.duration(v)
			r.require(n, "a destination with idempotent_for", "idempotent", "true")
		}},
		{"unencrypted", func(v *node) { unencrypted = r.boolean(v) }},
	})
	r.require(n, n.key, "protocol", events.ProtocolHTTP)
	r.require(n, n.key, "url", "https://supplier.example/orders/"+orderPlaceholder)
	if d.target.Protocol == events.ProtocolHTTP {
		d.target.Method, d.target.Encoding = defaultMethod, encoding
	} else {
		d.timing.PendingFor, d.timing.KeepResult = 0, 0
		r.forbid(n, "belongs to the http protocol only; remove it, or write protocol: http",
			"encoding", "confirmed_when", "rejected_when", "pending_when", "pending_for", "retry_when", "keep_result", "reference")
	}
	if !unencrypted {
		r.checkSecretsTravelSafely(n, d.target)
	}
	if !idempotent {
		d.timing.KeysLastFor = 0
	}
	return d
}

var noTime = regexp.MustCompile(`^0(s|m|h|d)?$`)

func (r *reader) keepResult(n *node) time.Duration {
	if noTime.MatchString(r.text(n)) {
		return 0
	}
	return r.durationUpTo(n, MaxKeepResult)
}

// maxHeaderBytes bounds a destination's headers, which every order repeats.
const maxHeaderBytes = 8 << 10

var (
	httpToken      = pattern.Lazy("^[-!#$%&'*+.^_`|~0-9A-Za-z]{1,128}$")
	sendersHeaders = []string{"Connection", "Content-Length", "Host", "Idempotency-Key", "If-Match", "Transfer-Encoding"}
)

func (r *reader) headers(n *node) map[string]string {
	headers, size := map[string]string{}, 0
	for _, entry := range r.entries(n) {
		name := r.headerName(entry)
		if _, repeated := headers[name]; repeated {
			r.fail(entry, "the header %s is already given, in another letter case; keep one of them", name)
		}
		headers[name] = r.headerValue(entry)
		if size += len(name) + len(headers[name]); size > maxHeaderBytes {
			r.fail(entry, "the headers are too long; keep them within %d KiB", maxHeaderBytes>>10)
		}
	}
	if len(headers) == 0 {
		return nil
	}
	return headers
}

func (r *reader) headerName(n *node) string {
	name := textproto.CanonicalMIMEHeaderKey(n.key)
	switch {
	case !httpToken(name):
		r.fail(n, "this is not a header's name; use letters, digits and hyphens, with a colon and a space before the value")
	case slices.Contains(sendersHeaders, name):
		r.fail(n, "the service sets %s itself; remove it", name)
	}
	return name
}

// headerValue never quotes the value, which may be a secret.
func (r *reader) headerValue(n *node) string {
	value := r.text(n)
	if strings.ContainsFunc(value, unicode.IsControl) {
		r.fail(n, "%s holds a line break or another control character; write it on one line", n.key)
	}
	if !strings.Contains(value, orderPlaceholder) {
		r.checkCredential(n, "header", n.key, value)
	}
	r.failOn(n, checkSecrets(value))
	return value
}
