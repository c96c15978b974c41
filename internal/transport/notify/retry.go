package notify

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/countersign-ledger/countersign/internal/concurrent"
)

const (
	firstPause, longestPause = 150 * time.Millisecond, 22 * time.Second
	// longestRetryAfter bounds what a receiver can ask for.
	longestRetryAfter = time.Hour
)

// failure is a receiver's trouble. Its text holds no secret.
type failure struct {
	text string
	// refused says that the same message is likely to fail again.
	refused    bool
	retryAfter time.Duration
}

func (f *failure) Error() string { return f.text }

func refused(err error) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && f.refused
}

// misconfigured is the failure of a channel whose secret is missing or unfit. It
// is no refusal, so the message waits for the secret to be put right.
func misconfigured(err error) error { return &failure{text: err.Error()} }

// persist tries until it succeeds, and fails only when ctx ends.
func persist(ctx context.Context, log *slog.Logger, try func() error) error {
	return retry(ctx, log, try, func(*failure) bool { return false })
}

func retry(ctx context.Context, log *slog.Logger, try func() error, hopeless func(*failure) bool) error {
	logged := ""
	pauses := backoff.ExponentialBackOff{InitialInterval: firstPause, MaxInterval: longestPause, Multiplier: 2, RandomizationFactor: 1. / 3}
	for {
		err := try()
		if err == nil || ctx.Err() != nil {
			return ctx.Err()
		}
		wait := pauses.NextBackOff()
		if f, ok := errors.AsType[*failure](err); ok {
			if hopeless(f) {
				return err
			}
			wait = max(wait, min(f.retryAfter, longestRetryAfter))
		}
		if err.Error() != logged {
			logged = err.Error()
			log.Warn("notifications are delayed, and will be tried again", "error", err)
		}
		if !concurrent.Sleep(ctx, wait) {
			return ctx.Err()
		}
	}
}
