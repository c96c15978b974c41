package ledger_test

import (
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/concurrent"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
	"github.com/countersign-ledger/countersign/projections"
)

// Only orders are decided ahead, so these tests count in open orders.
func proposal(n int) events.Event {
	return events.Proposed{Order: strconv.Itoa(n), Agent: "buyer", Intent: "{}"}
}

// pipeline is a loop whose appends each wait to be let through.
type pipeline struct {
	*rig
	*ledger.Ledger
	appending, proceed chan struct{}
	// decided has the count that each run of a command saw, and watched the one that a watcher saw.
	decided, watched chan int
	skew             atomic.Int64
}

func newPipeline(t *testing.T, options ...option) *pipeline {
	p := &pipeline{rig: newRig(t), appending: make(chan struct{}, 16), proceed: make(chan struct{}, 16), decided: make(chan int, 16), watched: make(chan int, 16)}
	start := time.Now()
	options = append([]option{func(c *ledger.Config) { c.BusyFrom = 1 }}, options...)
	p.Ledger = p.start(append(options, on(tapped{p.log, func(string, events.Message) {
		p.appending <- struct{}{}
		select {
		case <-p.proceed:
		case <-t.Context().Done():
		}
	}}), func(c *ledger.Config) {
		c.Now = func() time.Time { return start.Add(time.Duration(p.skew.Load())) }
	})...)
	p.Watch(func(s *decide.State, _ []events.Event) { p.watched <- s.OpenCount("buyer") })
	return p
}

// propose returns once the command has been decided, and says what count it saw.
func (p *pipeline) propose() (<-chan answer, int) {
	p.Helper()
	answered := later(func() (a answer) {
		a.sequence, a.err = p.Do(p.Context(), ledger.Command{Decide: func(s *decide.State) ([]events.Event, error) {
			a.count = s.OpenCount("buyer") + 1
			p.decided <- a.count - 1
			return []events.Event{proposal(a.count)}, nil
		}})
		return a
	})
	return answered, receive(p.rig, p.decided)
}

// two leaves one commit with the broker, and the next decided.
func (p *pipeline) two() (first, second <-chan answer) {
	p.Helper()
	first, _ = p.propose()
	receive(p.rig, p.appending)
	second, saw := p.propose()
	require.Equal(p, 1, saw)
	return first, second
}

// rival appends as another writer.
func (p *pipeline) rival(event events.Event) { p.store(p.seal(p.nextHeader(), event)) }

// next lets an append through, and waits for the one after it.
func (p *pipeline) next() {
	p.Helper()
	p.proceed <- struct{}{}
	receive(p.rig, p.appending)
}

func TestWhatIsDecidedAheadIsSeenByNobodyUntilItLands(t *testing.T) {
	p := newPipeline(t)
	first, second := p.two()
	read := p.enqueue(p.Ledger, func() answer { return p.read(p.Ledger) })
	assert.Empty(t, first)

	p.next()
	assert.Equal(t, answer{sequence: 2, count: 1}, receive(p.rig, first))
	assert.EqualValues(t, 2, p.Head().Sequence)
	assert.Empty(t, second)
	assert.Empty(t, read)
	assert.Empty(t, p.watched, "the state holds an order that is not in the log")

	p.proceed <- struct{}{}
	assert.Equal(t, answer{sequence: 3, count: 2}, receive(p.rig, second))
	assert.EqualValues(t, 3, receive(p.rig, read).sequence)
	assert.Equal(t, []int{2, 2}, []int{receive(p.rig, p.watched), receive(p.rig, p.watched)})
	assert.Empty(t, p.decided, "nothing was decided twice")
}

func TestWhatIsDecidedAheadOfAFailureIsDecidedAgain(t *testing.T) {
	p := newPipeline(t)
	first, second := p.two()
	p.rival(proposal(1))
	close(p.proceed)
	assert.Equal(t, answer{sequence: 3, count: 2}, receive(p.rig, first))
	assert.Equal(t, answer{sequence: 4, count: 3}, receive(p.rig, second))
	assert.Len(t, p.replayed().Account.Orders, 3)
}

func TestAFailureUndoesNothingThatLandedAheadOfIt(t *testing.T) {
	p := newPipeline(t)
	first, second := p.two()
	p.next()
	require.Equal(t, answer{sequence: 2, count: 1}, receive(p.rig, first))
	p.rival(proposal(2))
	close(p.proceed)
	assert.Equal(t, answer{sequence: 4, count: 3}, receive(p.rig, second))
	assert.Equal(t, []int{1, 2, 3}, []int{receive(p.rig, p.watched), receive(p.rig, p.watched), receive(p.rig, p.watched)})
}

func TestAStopPassesWhatWasDecidedAhead(t *testing.T) {
	p := newPipeline(t)
	_, second := p.two()
	stop := p.queue(p.Ledger, ledger.Command{Urgent: true, Decide: increment.Decide})
	close(p.proceed)
	require.NoError(t, receive(p.rig, stop).err)
	require.Equal(t, answer{sequence: 3, count: 2}, receive(p.rig, second))
	assert.Equal(t, setCount(1), p.eventsAt(3)[0])
}

func TestWhatWasDecidedAheadOfASlowCommitIsDecidedAgain(t *testing.T) {
	p := newPipeline(t)
	_, second := p.two()
	p.skew.Store(int64(time.Minute))
	close(p.proceed)
	require.Equal(t, answer{sequence: 3, count: 2}, receive(p.rig, second))
	assert.Equal(t, p.Now(), p.Chain().Time)
}

func TestWatchersAreNeverFarBehindWhatIsDecidedAhead(t *testing.T) {
	p := newPipeline(t)
	p.two()
	for range 11 {
		p.next()
		p.propose()
	}
	p.next()
	p.queue(p.Ledger, increment)
	p.next()
	assert.Len(t, p.watched, 13)
	close(p.proceed)
}

func TestWatchersAreNeverLongBehindWhatIsDecidedAhead(t *testing.T) {
	p := newPipeline(t)
	p.two()
	p.next()
	p.skew.Store(int64(60 * time.Millisecond))
	p.propose()
	p.next()
	p.queue(p.Ledger, increment)
	p.next()
	assert.Len(t, p.watched, 3)
	close(p.proceed)
}

func TestNothingIsDecidedAheadOfAChangeToTheAccount(t *testing.T) {
	p := newPipeline(t)
	changed := later(func() answer { return p.do(p.Ledger, increment) })
	receive(p.rig, p.appending)
	p.queue(p.Ledger, increment)
	p.next()
	require.NoError(t, receive(p.rig, changed).err)
	assert.Len(t, p.watched, 1)
	close(p.proceed)
}

func TestAnOrderThatChangesAheadOfItsWatchersIsToldOfOnce(t *testing.T) {
	p := newPipeline(t)
	told := make(chan *projections.Order, 16)
	p.WatchOrders(func(_ *decide.State, order *projections.Order) { told <- order })
	p.two()
	decided := make(chan struct{}, 1)
	later(func() answer {
		return p.do(p.Ledger, ledger.Command{Decide: func(*decide.State) ([]events.Event, error) {
			defer concurrent.Offer(decided, struct{}{})
			return []events.Event{events.Declined{Order: "1"}}, nil
		}})
	})
	receive(p.rig, decided)
	close(p.proceed)
	first, second := receive(p.rig, told), receive(p.rig, told)
	assert.Equal(t, []any{"1", events.StatusDeclined, "2"}, []any{first.ID, first.Status, second.ID})
	require.NoError(t, p.read(p.Ledger).err)
	assert.Empty(t, told)
}
