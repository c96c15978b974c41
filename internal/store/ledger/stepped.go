package ledger

import (
	"context"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/concurrent"
	"github.com/countersign-ledger/countersign/internal/core/policy"
)

// Driver is a [Host] that also takes the place of the loop's goroutines.
type Driver interface {
	Host
	// Await returns once done is closed, which takes calls of [Stepped.Step].
	Await(done <-chan struct{})
	// ReadCommit is [events.ReadCommit], with the policy that the commit installs,
	// if any. It lets the writers of one log share that work.
	ReadCommit(events.Message) (events.Commit, *policy.Policy, error)
}

// Stepped is a ledger whose loop turns only when it is told to, so that a run
// can be repeated exactly. It is for one goroutine at a time, and is not closed.
type Stepped struct {
	*Ledger
	batch []*request
}

// Load is [Start] for a [Stepped] ledger.
func Load(ctx context.Context, config Config, driver Driver) (*Stepped, error) {
	w := newWriter(config)
	w.host, w.driver = driver, driver
	return &Stepped{Ledger: newLedger(w)}, w.load(ctx)
}

// Step turns the loop once, and reports whether more is waiting.
func (s *Stepped) Step() bool {
	s.batch = s.step(s.batch)
	return len(s.batch)+len(s.queue)+len(s.urgent)+len(s.writer.feed) > 0
}

// Hear puts a message in the feed, if there is room.
func (s *Stepped) Hear(message events.Message) { concurrent.Offer(s.writer.feed, message) }

// Settle has an idle loop's next step learn the fate of an unanswered append,
// and reports whether there is one.
func (s *Stepped) Settle(ctx context.Context) bool {
	if s.writer.inDoubt {
		s.batch = append(s.batch, settling(ctx))
	}
	return s.writer.inDoubt
}

// read checks the log's next message, and moves the chain past it.
func (w *writer) read(message events.Message) (events.Commit, error) {
	if w.driver == nil || w.chain.Hash == "" {
		return w.chain.Read(message)
	}
	commit, installed, err := w.driver.ReadCommit(message)
	w.state.Offer(installed)
	return commit, w.chain.Follow(message, commit, err)
}
