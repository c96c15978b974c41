package service

import (
	"context"

	"github.com/countersign-ledger/countersign/internal/store/ledger"
)

// The priorities of a request, as [ledger.Priority] describes them.
const Ordinary, Reserved, Stopping = ledger.Ordinary, ledger.Reserved, ledger.Stopping

// WithPriority marks all that is asked under a context. Requests with the same sender share their turns.
func WithPriority(ctx context.Context, sender string, priority ledger.Priority) context.Context {
	return ledger.WithSender(ctx, ledger.Sender{ID: sender, Priority: priority})
}

// WhenQueued has a function called whenever something asked under a context is in line for the loop.
func WhenQueued(ctx context.Context, queued func()) context.Context {
	sender := ledger.SenderOf(ctx)
	sender.Queued = queued
	return ledger.WithSender(ctx, sender)
}
