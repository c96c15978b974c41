package client

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/countersign-ledger/countersign/internal/concurrent"
	"github.com/countersign-ledger/countersign/internal/text/retryafter"
)

const (
	defaultRetries = 3
	firstBackoff   = 75 * time.Millisecond // so that a server which is down is reported within a second
	maxBackoff     = 1500 * time.Millisecond
	retryWindow    = 15 * time.Second // no retry starts later, so a hung server costs one timeout
)

// WithRetries sets how many times a request is repeated after a lost reply or
// a 429, 502, 503 or 504: 3 by default, and 0 for never. Only reads, proposals,
// claims, reports, [Client.Heard], imports and logins are repeated, since those have no second
// effect. Unless it is 0, a report is repeated until its context's deadline, if
// there is one.
func WithRetries(most int) Option {
	return func(c *Client) { c.retries = max(most, 0) }
}

// passingError is a failure that a repeat of the request may not meet. It
// stays inside this package: callers get the error that it holds.
type passingError struct {
	error
	after time.Duration
}

func (e passingError) Unwrap() error { return e.error }

// lost marks a failure of the network as passing. A bad certificate is not.
func lost(err error) error {
	if errors.As(err, new(*tls.CertificateVerificationError)) {
		return err
	}
	return passingError{error: err}
}

// busy marks the error of an answer as passing, if its status says so.
func busy(response *http.Response, err error) error {
	switch response.StatusCode {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return passingError{err, retryafter.Of(response.Header)}
	}
	return err
}

// retry calls try until it succeeds, fails for good, or may not be repeated.
// A later "nothing was changed" never hides that an earlier try may have landed.
func (c *Client) retry(ctx context.Context, r request, try func() error) error {
	last := time.Now().Add(retryWindow + r.wait)
	if deadline, ok := ctx.Deadline(); ok && r.isReport() {
		r.persistUntil = deadline // nobody else knows the outcome
	}
	var worst error
	pauses := newPauses()
	for failures := 0; ; failures++ {
		err := try()
		passing, ok := errors.AsType[passingError](err)
		if !ok {
			return err
		}
		if worst == nil || !mayHaveLanded(worst) {
			worst = passing.error
		}
		if r.method != http.MethodGet && !r.repeatable || c.retries == 0 {
			return worst
		}
		delay := passing.after + pauses.NextBackOff()
		if time.Now().Before(r.persistUntil) {
			delay = min(delay, time.Until(r.persistUntil))
		} else if ctx.Err() == nil && (failures >= c.retries || time.Now().Add(delay).After(last)) {
			return worst
		}
		if !concurrent.Sleep(ctx, delay) {
			return interrupted(ctx, worst)
		}
	}
}

func (r request) isReport() bool {
	last := r.path[len(r.path)-1]
	return r.repeatable && (last == "outcome" || last == "heard")
}

// interrupted makes an error match the context's too.
func interrupted(ctx context.Context, err error) error {
	if ctx.Err() == nil || errors.Is(err, ctx.Err()) {
		return err
	}
	return errors.Join(ctx.Err(), err)
}

func mayHaveLanded(err error) bool {
	if network, ok := errors.AsType[*net.OpError](err); ok && network.Op == "dial" {
		return false
	}
	return errors.Is(err, ErrCommitUnknown) || !errors.As(err, new(*Problem))
}

// newPauses doubles with each failure, and is jittered so that callers part.
func newPauses() backoff.ExponentialBackOff {
	return backoff.ExponentialBackOff{InitialInterval: firstBackoff, MaxInterval: maxBackoff, Multiplier: 2, RandomizationFactor: 1. / 3}
}

// openStream retries a request until its answer begins. The caller closes the body.
func (c *Client) openStream(ctx context.Context, r request) (response *http.Response, err error) {
	err = c.retry(ctx, r, func() (err error) {
		response, err = c.open(ctx, r) //nolint:bodyclose // the caller closes it
		return err
	})
	return response, err
}
