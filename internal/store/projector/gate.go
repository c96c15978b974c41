package projector

import (
	"context"
	"fmt"
	"math"
	"sync"

	"github.com/countersign-ledger/countersign/internal/concurrent"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

// gate holds each reader back until the views are fresh enough for it.
type gate struct {
	// nudge tells the follower that a reader has begun to wait, and hurry tells the relay.
	nudge, hurry chan struct{}

	mu sync.Mutex
	// store is nil while there is none fit to read.
	store   *store
	reached uint64
	// wanted is the lowest sequence that a reader waits for.
	wanted  uint64
	stopped bool
	failed  error
	changed chan struct{}
}

func newGate() *gate {
	return &gate{nudge: make(chan struct{}, 1), hurry: make(chan struct{}, 1), wanted: math.MaxUint64, changed: make(chan struct{})}
}

// change wakes every reader. Those that must wait on say again what for.
func (g *gate) change(apply func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	apply()
	close(g.changed)
	g.wanted, g.changed = math.MaxUint64, make(chan struct{})
}

func (g *gate) publish(s *store, reached uint64) {
	g.change(func() { g.store, g.reached = s, reached })
}

func (g *gate) withdraw() { g.publish(nil, 0) }

func (g *gate) start() { g.change(func() { g.stopped = false }) }

// stop ends all waiting. With a failure, it ends all reading too.
func (g *gate) stop(failure error) { g.change(func() { g.stopped, g.failed = true, failure }) }

func (g *gate) failure() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.failed
}

// awaited reports whether reaching a sequence would let a reader through.
func (g *gate) awaited(sequence uint64) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.wanted <= sequence
}

// await returns a store, other than spoiled, that has reached a sequence.
func (g *gate) await(ctx context.Context, atLeast uint64, spoiled *store) (*store, error) {
	for {
		s, changed, err := g.try(atLeast, spoiled)
		if changed == nil {
			return s, err
		}
		concurrent.Offer(g.nudge, struct{}{})
		concurrent.Offer(g.hurry, struct{}{})
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, unavailable("The views are still catching up with the log. Try again shortly.", ctx.Err())
		}
	}
}

// try returns a store, an error, or a channel to wait on before trying again.
func (g *gate) try(atLeast uint64, spoiled *store) (*store, <-chan struct{}, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case g.failed != nil:
		return nil, nil, unavailable("The views have stopped. See the server's log for the reason.", g.failed)
	case g.store != nil && g.store != spoiled && g.reached >= atLeast:
		return g.store, nil, nil
	case g.stopped:
		return nil, nil, refusal.New(refusal.Unavailable, "The views no longer follow the log. Try again once the server has restarted.")
	}
	g.wanted = min(g.wanted, atLeast)
	return nil, g.changed, nil
}

func unavailable(detail string, cause error) error {
	return fmt.Errorf("%w (%w)", refusal.New(refusal.Unavailable, "%s", detail), cause)
}
