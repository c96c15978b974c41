package server

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/streams"
)

// electionPatience outlasts several elections. A broker that is silent for longer
// more likely denies this user the JetStream API.
const electionPatience = time.Minute

// outlastElection repeats a start while an outside broker has no leader to
// answer it. A start that fails must leave nothing running.
func outlastElection(ctx context.Context, config Config, start func() error) error {
	_, err := backoff.Retry(ctx, func() (any, error) {
		err := blameFullDisk(config.Data, start())
		passing := errors.Is(err, streams.ErrUnavailable) || refusal.CodeOf(err) == refusal.Unavailable
		if !passing || config.NATS == "" {
			return nil, backoff.Permanent(err)
		}
		return nil, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(lookAgain)), backoff.WithMaxElapsedTime(electionPatience), backoff.WithNotify(func(err error, _ time.Duration) {
		config.withDefaults().Log.Warn("the broker is not ready; trying again", "error", err)
	}))
	return err
}
