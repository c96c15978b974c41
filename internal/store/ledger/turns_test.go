package ledger_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
)

func TestACommitEndsEarlyForAnUrgentCommand(t *testing.T) {
	r := newRig(t)
	l, slow := r.start(), newGate(r)
	release := r.hold(l)
	first := r.queue(l, ledger.Command{Decide: func(s *decide.State) ([]events.Event, error) { slow.pass(); return increment.Decide(s) }})
	var rest []<-chan answer
	for range 20 {
		rest = append(rest, r.queue(l, increment))
	}
	release()
	receive(r, slow.reached)
	urgent := r.queue(l, ledger.Command{Decide: increment.Decide, Urgent: true})
	slow.open()
	assert.Equal(t, answer{sequence: 2, count: 1}, receive(r, first))
	assert.Equal(t, answer{sequence: 3, count: 2}, receive(r, urgent))
	for i, answered := range rest {
		assert.Equal(t, answer{sequence: 3, count: i + 3}, receive(r, answered))
	}
}

func TestSendersTakeTurnsInABacklog(t *testing.T) {
	r := newRig(t)
	l := r.start(func(c *ledger.Config) { c.Slice = -1 }) // every command uses it up
	release := r.hold(l)
	var waiting []<-chan answer
	for _, sender := range append(slices.Repeat([]string{"flood"}, 10), "other") {
		ctx := ledger.WithSender(t.Context(), ledger.Sender{ID: sender})
		waiting = append(waiting, r.enqueue(l, func() answer { return do(ctx, l, increment) }))
	}
	release()
	var counts []int
	for _, answered := range waiting {
		counts = append(counts, receive(r, answered).count)
	}
	assert.LessOrEqual(t, counts[10], 3)
	assert.IsIncreasing(t, counts[:10], "a sender's own commands keep their order")
}

func TestAReadForAStopGoesFirst(t *testing.T) {
	r := newRig(t)
	l := r.start()
	release := r.hold(l)
	write := r.queue(l, increment)
	read := r.enqueue(l, func() (a answer) {
		ctx := ledger.WithSender(t.Context(), ledger.Sender{Priority: ledger.Stopping})
		_, a.err = l.Read(ctx, func(s *decide.State) error { a.count = countOf(s); return nil })
		return a
	})
	release()
	assert.Equal(t, answer{count: 0}, receive(r, read))
	assert.Equal(t, 1, receive(r, write).count)
}

// timed is a log that notes how long its last append was given.
type timed struct {
	ledger.Log
	deadline *time.Time
}

func (l timed) Append(ctx context.Context, id string, m events.Message) error {
	*l.deadline, _ = ctx.Deadline()
	return l.Log.Append(ctx, id, m)
}

func TestTimeSpentDecidingIsNotTheBrokers(t *testing.T) {
	r := newRig(t)
	var deadline, decided time.Time
	l := r.start(on(timed{r.log, &deadline}))
	require.NoError(t, r.do(l, ledger.Command{Decide: func(s *decide.State) ([]events.Event, error) {
		decided = time.Now()
		return increment.Decide(s)
	}}).err)
	assert.GreaterOrEqual(t, deadline.Sub(decided), patience)
}
