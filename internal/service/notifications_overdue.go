package service

import (
	"context"
	"time"

	"github.com/countersign-ledger/countersign/internal/concurrent"
	"github.com/countersign-ledger/countersign/internal/core/policy"
)

// Overdue says what the installed policy owes a question that was asked at a time, if it is still unanswered.
func (n *Notifications) Overdue(asked time.Time) policy.Overdue {
	return n.tenant.rules.Load().Reminders.At(n.Now().Sub(asked))
}

// Round returns a context that ends when it is time to look again for what no event
// announces: a minute after the last look began, on the account's clock, or sooner if reminders come soon.
func (n *Notifications) Round(ctx context.Context, began time.Time) (context.Context, context.CancelFunc) {
	length := time.Minute
	if first := n.tenant.rules.Load().Reminders.First(); first > 0 {
		length = min(length, max(first/10, recheckExpiryEvery))
	}
	ctx, cancel := context.WithTimeout(ctx, length) // the clock may be set back
	go func() {
		defer cancel()
		for concurrent.Sleep(ctx, recheckExpiryEvery) {
			if n.Now().Sub(began) >= length {
				return
			}
		}
	}()
	return ctx, cancel
}
