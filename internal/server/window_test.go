package server_test

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
)

func TestAnAdmissionAcknowledgedTooLateSendsNothing(t *testing.T) {
	s := startInbox(t)
	var first sync.Once
	s.DefaultLedger().Watch(func(_ *decide.State, list []events.Event) {
		for _, event := range list {
			if admitted, ok := event.(events.Admitted); ok {
				first.Do(func() { s.Clock.Advance(admitted.SendBy.Sub(s.Clock.Now()) + 10*time.Millisecond) })
			}
		}
	})
	order := s.await(s.approve(s.propose(buying("late", 100))), events.StatusConfirmed)
	assert.Contains(t, s.history(order), events.NothingSent{}.Type())
	s.boughtOnce(order)
}
