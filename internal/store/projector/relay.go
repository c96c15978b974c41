package projector

import (
	"context"
	"sync"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/concurrent"
	"github.com/countersign-ledger/countersign/projections"
)

// maxRelayedBytes bounds the commits that wait, as stored. Older ones are read from the log.
const maxRelayedBytes = 8 << 20

const gatherFor = 20 * time.Millisecond

// checked is a commit that is known to be in the log.
type checked struct {
	events.Commit
	// chain is the place just after it.
	chain events.Chain
	size  int
	// orders, unless it is empty, has each event's order as the loop holds it.
	orders []*projections.Order
}

// relay carries commits from a loop in the same process, which has made or
// checked them, so that they are not fetched, verified and decoded again.
type relay struct {
	// wake is told of each message, and hurry of each reader that has to wait.
	wake, hurry chan struct{}

	mu      sync.Mutex
	waiting []*checked
	bytes   int
	// reached is where the loop last said that the log ends.
	reached uint64
}

// Relay has the views follow a loop in place of the broker. Call it before
// [Views.Run], and from then on tell the function of each message in turn: the
// place after it, and unless it is a stray its commit, its size and perhaps its orders. It never blocks.
func (v *Views) Relay() func(events.Chain, *events.Commit, int, []*projections.Order) {
	v.relay = &relay{wake: make(chan struct{}, 1), hurry: v.gate.hurry}
	return v.relay.put
}

func (r *relay) put(chain events.Chain, commit *events.Commit, size int, orders []*projections.Order) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.reached = max(r.reached, chain.Sequence); commit != nil {
		r.waiting, r.bytes = append(r.waiting, &checked{*commit, chain, size, orders}), r.bytes+size
	}
	for r.bytes > maxRelayedBytes {
		r.dropFirst()
	}
	concurrent.Offer(r.wake, struct{}{})
}

func (r *relay) dropFirst() {
	r.bytes -= r.waiting[0].size
	r.waiting[0], r.waiting = nil, r.waiting[1:]
}

// next returns the commit that follows a sequence, or else how far the log must be read.
func (r *relay) next(after uint64) (_ *checked, readThrough uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for len(r.waiting) > 0 {
		first := r.waiting[0]
		if first.Sequence > after+1 {
			return nil, first.Sequence - 1
		}
		if first.Sequence > after {
			return first, 0
		}
		r.dropFirst()
	}
	return nil, r.reached
}

// feedRelayed goes to the broker only for what the relay lacks.
func (f *follower) feedRelayed(ctx context.Context, after uint64, to chan<- delivery) {
	if after < f.end {
		after = f.feed(ctx, after, f.end, to)
	}
	for ctx.Err() == nil {
		switch commit, through := f.relay.next(after); {
		case commit != nil:
			if concurrent.Send(ctx, to, delivery{checked: commit}) {
				after++
			}
		case through > after:
			after = f.feed(ctx, after, through, to)
		default:
			f.relay.await(ctx)
		}
	}
}

// takeRelayed folds the commits that still wait, so that a clean stop leaves none out of the views.
func (f *follower) takeRelayed() error {
	for f.relay != nil {
		commit, _ := f.relay.next(f.folder.chain.Sequence)
		if commit == nil {
			break
		}
		if err := f.take(delivery{checked: commit}); err != nil {
			return err
		}
	}
	return nil
}

// await returns when there may be more. Unless a reader waits it first lets some commits
// gather, so that the loop need not wake a thread before each of its answers.
func (r *relay) await(ctx context.Context) {
	select {
	case <-time.After(gatherFor):
	case <-r.hurry:
	case <-ctx.Done():
	}
	select {
	case <-r.wake:
	case <-ctx.Done():
	}
}
