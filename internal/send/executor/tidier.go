package executor

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
	"github.com/countersign-ledger/countersign/projections"
)

const maxTidiedAtOnce = 256 // keeps one command well within one commit

// errNothingToTidy is a refusal, so that finding nothing appends nothing.
var errNothingToTidy = errors.New("nothing to tidy")

// tidier records what time and cancellations have done to orders.
type tidier struct {
	ledger *ledger.Ledger
	mu     sync.Mutex
	agenda *agenda
}

// Tidy marks expired drafts, ended leases and the orders of cancelled work,
// until ctx ends. It sends nothing, so every server runs it.
func Tidy(ctx context.Context, l *ledger.Ledger) {
	t := newTidier(ctx, l)
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			for t.tidyDue(ctx) {
			}
		case <-ctx.Done():
			return
		}
	}
}

func newTidier(ctx context.Context, l *ledger.Ledger) *tidier {
	t := &tidier{ledger: l, agenda: newAgenda()}
	l.Watch(t.noticeUnsettled)
	watchOrders(ctx, l, t.notice)
	return t
}

func (t *tidier) notice(s *decide.State, order *projections.Order) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if due, ever := decide.TidyDue(s, order); ever {
		t.agenda.set(order.ID, due)
	} else {
		t.agenda.drop(order.ID)
	}
}

func (t *tidier) noticeUnsettled(s *decide.State, list []events.Event) {
	for _, event := range list {
		for _, order := range decide.Unsettled(s, event) {
			t.notice(s, order)
		}
	}
}

// tidyDue reports whether there may be more to do at once.
func (t *tidier) tidyDue(ctx context.Context) bool {
	t.mu.Lock()
	due := t.agenda.take(t.ledger.Now(), maxTidiedAtOnce)
	t.mu.Unlock()
	if len(due) == 0 {
		return false
	}
	_, err := t.ledger.Do(ctx, ledger.Command{Decide: func(s *decide.State) ([]events.Event, error) { return t.decide(s, due) }})
	if err == nil || errors.Is(err, errNothingToTidy) {
		return len(due) == maxTidiedAtOnce
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, id := range due {
		t.agenda.set(id, t.ledger.Now().Add(retryPause))
	}
	return false
}

func (t *tidier) decide(s *decide.State, ids []string) ([]events.Event, error) {
	var list []events.Event
	for _, id := range ids {
		order := s.Order(id)
		if order == nil {
			continue // seen in a batch that never landed
		}
		tidied := decide.Tidy(s, order)
		if len(tidied) == 0 {
			t.notice(s, order)
		}
		list = append(list, tidied...)
	}
	if len(list) == 0 {
		return nil, errNothingToTidy
	}
	return list, nil
}
