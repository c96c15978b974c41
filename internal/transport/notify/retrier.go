package notify

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/service"
)

const (
	// A refusal is tried again at once, in case it was a passing one.
	maxRefusals = 3
	alarmAfter  = 5 * time.Minute
	giveUpAfter = 24 * time.Hour
	// alarmEvery bounds what a dead channel adds to the log. It also keeps the
	// alarm, which that channel fails to take too, from raising another.
	alarmEvery = time.Hour
)

// retrier tries a channel's requests, and tells of those that keep failing.
type retrier struct {
	source  *service.Notifications
	log     *slog.Logger
	channel string

	mu     sync.Mutex
	raised time.Time
}

// deliver tries one message until it is taken, is refused, or has failed for a
// day. It returns the failure in the last two cases, and err only when ctx ends.
func (t *retrier) deliver(ctx context.Context, try func() error) (failed *failure, err error) {
	err = retry(ctx, t.log, try, t.judge(ctx))
	if failed, ok := errors.AsType[*failure](err); ok {
		return failed, nil
	}
	return nil, err
}

// deliverOrDrop is deliver for a message that is not kept if it fails.
func (t *retrier) deliverOrDrop(ctx context.Context, try func() error) (dropped bool, err error) {
	failed, err := t.deliver(ctx, try)
	if failed != nil {
		t.log.Error("a notification was given up", "error", failed)
	}
	return failed != nil, err
}

// persist tries until it succeeds or ctx ends.
func (t *retrier) persist(ctx context.Context, try func() error) {
	judge := t.judge(ctx)
	_ = retry(ctx, t.log, try, func(f *failure) bool { judge(f); return false }) // fails only when ctx ends
}

// judge returns a function that takes each failure of one request, raises the
// alarm when that is due, and says whether to stop trying.
func (t *retrier) judge(ctx context.Context) func(*failure) bool {
	began, refusals := time.Now(), 0
	return func(f *failure) bool {
		if f.refused {
			refusals++
		}
		if refusals >= maxRefusals || time.Since(began) > alarmAfter {
			t.raise(ctx, f)
		}
		return refusals >= maxRefusals || time.Since(began) > giveUpAfter
	}
}

func (t *retrier) raise(ctx context.Context, f *failure) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.raised.IsZero() && time.Since(t.raised) < alarmEvery {
		return
	}
	t.log.Error("ALARM: a channel does not take its notifications", "error", f)
	if err := t.source.Undelivered(ctx, events.Undelivered{Channel: t.channel, Reason: f.text}); err == nil {
		t.raised = time.Now()
	}
}
