package executor

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/concurrent"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
	"github.com/countersign-ledger/countersign/projections"
)

const maxSweptAtOnce = 256 // keeps one command well within one commit

// errNothingToSweep is a refusal, so that finding nothing appends nothing.
var errNothingToSweep = errors.New("nothing to sweep")

// sweeper records what time and cancellations have done to orders.
type sweeper struct {
	ledger  *ledger.Ledger
	mu      sync.Mutex
	timers  *timerQueue
	records *forgetter
	// planned is told of each timer that it or its forgetter sets.
	planned chan struct{}
}

// Sweep marks expired drafts, ended leases and the orders of cancelled work,
// until ctx ends. It sends nothing, so every server runs it.
func Sweep(ctx context.Context, l *ledger.Ledger) {
	for t := newSweeper(ctx, l); concurrent.Sleep(ctx, tick); {
		for t.sweepDue(ctx) {
		}
		if t.idle() {
			select {
			case <-t.planned:
			case <-ctx.Done():
			}
		}
	}
}

func (t *sweeper) idle() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.timers.empty() && t.records.idle()
}

func newSweeper(ctx context.Context, l *ledger.Ledger) *sweeper {
	planned := make(chan struct{}, 1)
	t := &sweeper{ledger: l, timers: newTimerQueue(), records: newForgetter(ctx, l, planned), planned: planned}
	l.Watch(t.noticeAffected)
	watchOrders(ctx, l, t.notice)
	return t
}

func (t *sweeper) notice(s *decide.State, order *projections.Order) {
	due, ever := decide.SweepNoSooner(s, order)
	t.plan(order.ID, due, ever)
}

func (t *sweeper) plan(id string, due time.Time, ever bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if ever {
		t.timers.set(id, due)
		concurrent.Offer(t.planned, struct{}{})
	} else {
		t.timers.drop(id)
	}
}

func (t *sweeper) noticeAffected(s *decide.State, list []events.Event) {
	for _, event := range list {
		for _, order := range decide.SweepAffected(s, event) {
			t.notice(s, order)
		}
	}
}

// sweepDue reports whether there may be more to do at once.
func (t *sweeper) sweepDue(ctx context.Context) bool {
	t.mu.Lock()
	due := t.timers.take(t.ledger.Now(), maxSweptAtOnce)
	t.mu.Unlock()
	return len(due) > 0 && t.sweep(ctx, due) || t.records.forgetDue(ctx)
}

func (t *sweeper) sweep(ctx context.Context, due []string) (more bool) {
	_, err := t.ledger.Do(ctx, ledger.Command{Decide: func(s *decide.State) ([]events.Event, error) { return t.decide(s, due) }})
	if err == nil || errors.Is(err, errNothingToSweep) {
		return len(due) == maxSweptAtOnce
	}
	if half := len(due) / 2; half > 0 && refusal.CodeOf(err) == refusal.TooLarge { // one order must not hold up the rest
		t.sweep(ctx, due[:half])
		return t.sweep(ctx, due[half:])
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, id := range due {
		t.timers.set(id, t.ledger.Now().Add(retryPause))
	}
	return false
}

func (t *sweeper) decide(s *decide.State, ids []string) ([]events.Event, error) {
	var list []events.Event
	for _, id := range ids {
		order := s.Order(id)
		if order == nil {
			continue // seen in a batch that never landed
		}
		swept := decide.Sweep(s, order)
		if len(swept) == 0 {
			due, ever := decide.SweepDue(s, order)
			t.plan(id, due, ever)
		}
		list = append(list, swept...)
	}
	if len(list) == 0 {
		return nil, errNothingToSweep
	}
	return list, nil
}
