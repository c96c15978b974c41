package client

import (
	"context"
	"errors"
	"time"

	"github.com/countersign-ledger/countersign/events"
)

const claimGrace = 2 * time.Second // for a request under way to finish, and again to undo it

// ErrDetached, as the cause of a cancelled context, ends a wait and leaves its
// order standing, as a deadline does. Any other cancellation withdraws the order.
var ErrDetached = errors.New("the caller has stopped waiting")

// leave gives back a claim that is not handed over, and withdraws a call that is cancelled.
func (f *follower) leave(ctx context.Context) {
	if won(f.order) {
		f.giveBack(ctx, f.order.ID)
		return
	}
	if !errors.Is(ctx.Err(), context.Canceled) || errors.Is(context.Cause(ctx), ErrDetached) {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), claimGrace)
	defer cancel()
	for f.order.Next == NextFollow || !f.order.Revoked && (f.order.Next == NextWait || f.order.Next == NextClaim) {
		id := f.order.ID
		if f.order.Next == NextFollow {
			id = f.order.SupersededBy
		}
		order, err := f.client.Revoke(ctx, id, ReasonRequest{Reason: "Its caller cancelled the call."})
		if err != nil {
			return
		}
		f.order = order
	}
}

// giveBack says that the call did not run. Even a refusal can follow a win whose
// reply was lost, and the server ignores an attempt that did not win.
func (f *follower) giveBack(ctx context.Context, id string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), claimGrace)
	defer cancel()
	_, _ = f.client.Report(ctx, id, OutcomeRequest{Attempt: f.attempt, Status: events.StatusRejected})
}

// outliving returns a context that ends some time after its parent.
func outliving(parent context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(grace, cancel) })
	return ctx, func() { stop(); cancel() }
}
