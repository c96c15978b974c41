package executor

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/concurrent"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/store/fetcher"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
)

// send is [sender.sendOnce], and again after fetching the live records that its admission wants.
func (s *sender) send(a attempt, arguments events.JSON, rule admissionRule) result {
	for range fetcher.MaxRounds {
		r := s.sendOnce(a.order, arguments, rule)
		if len(r.unread) == 0 {
			return r
		}
		for _, key := range r.unread {
			switch err := s.Fetcher.Fetch(s.running, key); {
			case errors.Is(err, fetcher.ErrBusy):
				return result{hold: decide.HoldRecordUnread, retryIn: retryPause}
			case err != nil:
				s.Logger.Warn("an order waits because a live record cannot be read", "order", a.order.ID, "error", err)
				return result{hold: decide.HoldRecordUnread, backedOff: true, retryIn: decide.Backoff(a.lookups, 0)}
			}
		}
	}
	return result{backedOff: true, retryIn: decide.Backoff(a.lookups, 0)}
}

// forgetter drops from memory the live records that nothing needs.
type forgetter struct {
	ledger  *ledger.Ledger
	mu      sync.Mutex
	timers  *timerQueue // by [events.RecordKey]
	planned chan struct{}
}

func newForgetter(ctx context.Context, l *ledger.Ledger, planned chan struct{}) *forgetter {
	f := &forgetter{ledger: l, timers: newTimerQueue(), planned: planned}
	l.Watch(func(s *decide.State, list []events.Event) {
		for _, event := range list {
			if e, ok := event.(events.RecordFetched); ok {
				f.plan(events.RecordKey(e.Kind, e.Name), s.Now.Add(decide.ForgetAfter))
			}
		}
	})
	firstPass(ctx, l, func(s *decide.State) {
		for key := range s.Fetched() {
			f.plan(key, s.LastFetch(key).AskedAt.Add(decide.ForgetAfter))
		}
	})
	return f
}

func (f *forgetter) plan(key string, due time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.timers.set(key, due)
	concurrent.Offer(f.planned, struct{}{})
}

func (f *forgetter) idle() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.timers.empty()
}

// forgetDue reports whether there may be more to do at once.
func (f *forgetter) forgetDue(ctx context.Context) bool {
	f.mu.Lock()
	keys := f.timers.take(f.ledger.Now(), maxSweptAtOnce)
	f.mu.Unlock()
	if len(keys) == 0 {
		return false
	}
	_, err := f.ledger.Do(ctx, ledger.Command{Decide: func(s *decide.State) ([]events.Event, error) { return f.decide(s, keys) }})
	if err == nil || errors.Is(err, errNothingToSweep) {
		return len(keys) == maxSweptAtOnce
	}
	for _, key := range keys {
		f.plan(key, f.ledger.Now().Add(retryPause))
	}
	return false
}

func (f *forgetter) decide(s *decide.State, keys []string) (list []events.Event, err error) {
	for _, key := range keys {
		forgotten, due := decide.Forget(s, key)
		if list = append(list, forgotten...); !due.IsZero() {
			f.plan(key, due)
		}
	}
	if len(list) == 0 {
		return nil, errNothingToSweep
	}
	return list, nil
}
