package ledger_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
)

func proposing(n int, also func()) ledger.Command {
	return ledger.Command{Decide: func(*decide.State) ([]events.Event, error) { also(); return []events.Event{proposal(n)}, nil }}
}

// startBusy returns a loop that has just made a routine commit, and takes four commands for a full one.
func startBusy(r *rig, options ...option) *ledger.Ledger {
	l := r.start(append(options, func(c *ledger.Config) { c.BusyFrom = 4 })...)
	r.together(l, proposing(-1, func() {}))
	return l
}

func TestPartOfAQueueGoesAheadOfTheRest(t *testing.T) {
	r := newRig(t)
	l := startBusy(r, func(c *ledger.Config) { c.Slice = time.Minute })
	var commands []ledger.Command
	for n := range 8 {
		commands = append(commands, proposing(n, func() {}))
	}
	answers := r.together(l, commands...)
	assert.Equal(t, answers[0].sequence, answers[3].sequence)
	assert.Less(t, answers[3].sequence, answers[4].sequence)
	assert.Len(t, r.replayed().Account.Orders, 9)
}

func TestASlowQueueIsNotDecidedAheadOfAnotherSender(t *testing.T) {
	r := newRig(t)
	l := startBusy(r, func(c *ledger.Config) { c.Slice = 80 * time.Millisecond })
	queueAs := func(sender string, command ledger.Command) <-chan answer {
		return r.enqueue(l, func() (a answer) {
			a.sequence, a.err = l.Do(ledger.WithSender(r.Context(), ledger.Sender{ID: sender}), command)
			return a
		})
	}
	release := r.hold(l)
	var last <-chan answer
	for n := range 100 {
		last = queueAs("flood", proposing(n, func() { time.Sleep(4 * time.Millisecond) }))
	}
	other := queueAs("other", proposing(100, func() {}))
	release()
	assert.Less(t, receive(r, other).sequence, receive(r, last).sequence)
}

// countedLog counts the questions about where it ends.
type countedLog struct {
	ledger.Log
	asked *atomic.Int64
}

func (l countedLog) Last(ctx context.Context) (uint64, error) {
	l.asked.Add(1)
	return l.Log.Last(ctx)
}

func TestReadsAheadOfNoCommitShareOneQuestionToTheBroker(t *testing.T) {
	r := newRig(t)
	var asked atomic.Int64
	l := startBusy(r, shared, on(countedLog{r.log, &asked}), func(c *ledger.Config) { c.Slice = time.Minute })
	release := r.hold(l)
	var reads []<-chan answer
	for range 40 {
		reads = append(reads, r.enqueue(l, func() answer { return r.read(l) }))
	}
	asked.Store(0)
	release()
	for _, read := range reads {
		assert.NoError(t, receive(r, read).err)
	}
	assert.EqualValues(t, 2, asked.Load(), "one for the read that held the loop, and one for the rest")
}
