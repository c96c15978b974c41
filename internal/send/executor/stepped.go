package executor

import "context"

// Stepped is [Run] and [Sweep] with no goroutine or ticker of their own, so that
// a run can be repeated exactly.
type Stepped struct {
	scheduler *scheduler
	sweeper   *sweeper
}

// NewStepped returns once it has seen the open orders. Each try at an order is
// handed to spawn, which must run it later.
func NewStepped(ctx context.Context, config Config, name string, spawn func(func())) *Stepped {
	s := newScheduler(ctx, config.Ledger, newSender(ctx, ctx, config, name).try, spawn)
	return &Stepped{scheduler: s, sweeper: newSweeper(ctx, config.Ledger)}
}

// Tick starts what has come due, and what a lifted hold may have freed.
func (s *Stepped) Tick() {
	s.scheduler.retryLifted()
	s.scheduler.dispatch()
}

// Wake starts the work that does not wait for a tick.
func (s *Stepped) Wake() {
	select {
	case <-s.scheduler.wake:
		s.scheduler.dispatch()
	default:
	}
}

// Sweep is one tick of the sweeper.
func (s *Stepped) Sweep(ctx context.Context) {
	for s.sweeper.sweepDue(ctx) {
	}
}
