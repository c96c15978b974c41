// Package importer brings records and orders in from a table. It first makes a
// plan, which checks the whole file and changes nothing, and then applies it.
package importer

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/countersign-ledger/countersign/client"
)

const patience = 30 * time.Second // how long a server may stay out of reach

// FileError is a fault of the file, and not of the server or the way to it.
type FileError struct{ error }

func (e FileError) Unwrap() error { return e.error }

// MayPass reports whether the same request might succeed later.
func MayPass(err error) bool {
	problem, refused := errors.AsType[*client.Problem](err)
	return !refused || problem.Status == http.StatusTooManyRequests || problem.Status >= http.StatusInternalServerError
}

// patiently repeats a request while its failure passes. A rate limit is waited
// out for as long as it takes, since the server is there and at work.
func patiently(ctx context.Context, try func() error, passes func(error) bool) error {
	pauses := &backoff.ExponentialBackOff{InitialInterval: 100 * time.Millisecond, MaxInterval: time.Second, Multiplier: 2, RandomizationFactor: 0.5}
	deadline := time.Now().Add(patience)
	_, err := backoff.Retry(ctx, func() (any, error) {
		err := try()
		if errors.Is(err, client.ErrTooMany) {
			deadline = time.Now().Add(patience)
		}
		if !passes(err) || time.Now().After(deadline) {
			return nil, backoff.Permanent(err)
		}
		return nil, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0))
	return err
}
