package notify

import (
	"context"
	"sync"

	"github.com/countersign-ledger/countersign/internal/concurrent"
)

// outdated has the orders whose messages an audience must read again. What a
// button would do can change with no event of its order's, as with a pause or a
// new policy, and the button is refused until its message says so.
type outdated struct {
	mu     sync.Mutex
	orders map[string]bool
	added  signal
}

func (o *outdated) add(order string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.orders == nil {
		o.orders = map[string]bool{}
	}
	o.orders[order] = true
	o.added.raise()
}

func (o *outdated) take() map[string]bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	orders := o.orders
	o.orders = nil
	return orders
}

// markOutdated has every operator's message about an order brought up to date.
func (n *Notifier) markOutdated(order string) {
	for o := range n.outdated.Range {
		o.(*outdated).add(order)
	}
}

// endWhenWoken calls end if the follower is woken before stop.
func (f *follower) endWhenWoken(ctx context.Context, end func()) (stop func()) {
	return concurrent.Spawn(ctx, func(ctx context.Context) {
		if f.wake.wait(ctx) {
			end()
		}
	})
}
