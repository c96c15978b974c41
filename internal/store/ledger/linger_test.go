package ledger_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
)

// forLong outlasts a test's patience.
const forLong = patience + 5*time.Second

// afterCommitOf is a loop that has just stored commit 2, of so many orders with a target.
func afterCommitOf(t *testing.T, orders int, target events.Target, linger time.Duration, options ...option) *pipeline {
	p := newPipeline(t, append(options, func(c *ledger.Config) { c.Linger = linger })...)
	close(p.proceed)
	var commands []ledger.Command
	for n := range orders {
		proposed := proposal(n + 1).(events.Proposed)
		proposed.Target = target
		commands = append(commands, ledger.Command{Decide: func(*decide.State) ([]events.Event, error) { return []events.Event{proposed}, nil }})
	}
	p.together(p.Ledger, commands...)
	require.Len(t, p.eventsAt(2), orders)
	return p
}

func (p *pipeline) proposeMany(count int) (last <-chan answer) {
	p.Helper()
	for range count {
		last, _ = p.propose()
	}
	return last
}

func (p *pipeline) stop() answer {
	p.Helper()
	return receive(p.rig, later(func() answer { return p.do(p.Ledger, ledger.Command{Urgent: true, Decide: increment.Decide}) }))
}

func TestALoopLingersForAsManyCallersAsItHad(t *testing.T) {
	p := afterCommitOf(t, 4, events.Target{}, forLong)
	third := p.proposeMany(3) // each is decided as it arrives
	assert.Empty(t, third)
	assert.EqualValues(t, 2, p.last())

	assert.Equal(t, answer{sequence: 3, count: 8}, receive(p.rig, p.proposeMany(1)))
	assert.Len(t, p.eventsAt(3), 4)
}

func TestALoopThatIsWokenForSeveralLingersOnlyUntilTheLast(t *testing.T) {
	p := afterCommitOf(t, 4, events.Target{}, forLong, func(c *ledger.Config) { c.BusyFrom = 64 })
	first := p.proposeMany(1)
	for range 3 {
		later(func() answer { return p.do(p.Ledger, increment) })
	}
	assert.Equal(t, answer{sequence: 3, count: 5}, receive(p.rig, first))
	assert.Len(t, p.eventsAt(3), 4)
}

func TestALoopLingersOnlyForAMoment(t *testing.T) {
	p := afterCommitOf(t, 4, events.Target{}, 100*time.Millisecond)
	assert.Equal(t, answer{sequence: 3, count: 5}, receive(p.rig, p.proposeMany(1)))
}

func TestALoopDoesNotLingerForAFew(t *testing.T) {
	p := afterCommitOf(t, 3, events.Target{}, forLong)
	assert.Equal(t, answer{sequence: 3, count: 4}, receive(p.rig, p.proposeMany(1)))
}

func TestALoopDoesNotLingerForAReceiver(t *testing.T) {
	p := afterCommitOf(t, 4, events.Target{Destination: "supplier"}, forLong)
	assert.Equal(t, answer{sequence: 3, count: 5}, receive(p.rig, p.proposeMany(1)))
}

func TestALoopDoesNotLingerOverAStop(t *testing.T) {
	p := afterCommitOf(t, 4, events.Target{}, forLong)
	assert.EqualValues(t, 3, p.stop().sequence)
}

func TestAStopPassesWhatALoopDecidedAsItLingered(t *testing.T) {
	p := afterCommitOf(t, 4, events.Target{}, forLong)
	first := p.proposeMany(1)
	require.NoError(t, p.stop().err)
	require.Equal(t, answer{sequence: 3, count: 5}, receive(p.rig, first))
	assert.Equal(t, setCount(1), p.eventsAt(3)[0])
}

func TestWhatALoopDecidedAsItLingeredYieldsToAnotherWriter(t *testing.T) {
	p := afterCommitOf(t, 4, events.Target{}, forLong)
	first := p.proposeMany(1)
	p.rival(proposal(5))
	p.proposeMany(3)
	assert.Equal(t, answer{sequence: 4, count: 6}, receive(p.rig, first))
	assert.Len(t, p.replayed().Account.Orders, 9)
}
