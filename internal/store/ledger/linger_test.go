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

func lingeringLong(c *ledger.Config) { c.Linger = 2 * patience }

// afterFour is a loop that has just stored commit 3, of four orders after one, and waits for four more.
// It lacks two of them when commit 2 lands, so it lingers however soon the first of those arrives.
func afterFour(t *testing.T) *pipeline {
	p := newPipeline(t, lingeringLong)
	release := p.hold(p.Ledger)
	first := p.queue(p.Ledger, ledger.Command{Decide: func(*decide.State) ([]events.Event, error) { return []events.Event{proposal(1)}, nil }})
	p.queue(p.Ledger, nothing)
	release()
	receive(p.rig, p.appending)
	p.proposeMany(2)
	close(p.proceed)
	receive(p.rig, first)
	require.Equal(t, answer{sequence: 3, count: 5}, receive(p.rig, p.proposeMany(2)))
	return p
}

func (p *pipeline) proposeMany(count int) (last <-chan answer) {
	p.Helper()
	for range count {
		last, _ = p.propose()
	}
	return last
}

func TestALoopLingersForAsManyCallersAsItHad(t *testing.T) {
	p := afterFour(t)
	third := p.proposeMany(3) // each is decided as it arrives
	assert.Empty(t, third)
	assert.EqualValues(t, 3, p.last())

	assert.Equal(t, answer{sequence: 4, count: 9}, receive(p.rig, p.proposeMany(1)))
	assert.Len(t, p.eventsAt(4), 4)
}

func TestALoopLingersOnlyForAMoment(t *testing.T) {
	p := newPipeline(t, func(c *ledger.Config) { c.Linger = 100 * time.Millisecond })
	p.two()
	last := p.proposeMany(2)
	close(p.proceed)
	assert.Equal(t, answer{sequence: 3, count: 4}, receive(p.rig, last))
}

func TestALoopDoesNotLingerForAFew(t *testing.T) {
	p := newPipeline(t, lingeringLong)
	_, second := p.two()
	close(p.proceed)
	receive(p.rig, second)
	assert.Equal(t, answer{sequence: 4, count: 3}, receive(p.rig, p.proposeMany(1)))
}

func TestALoopDoesNotLingerOverAStop(t *testing.T) {
	p := afterFour(t)
	stop := later(func() answer { return p.do(p.Ledger, ledger.Command{Urgent: true, Decide: increment.Decide}) })
	assert.EqualValues(t, 4, receive(p.rig, stop).sequence)
}

func TestAStopPassesWhatALoopDecidedAsItLingered(t *testing.T) {
	p := afterFour(t)
	first := p.proposeMany(1)
	stop := later(func() answer { return p.do(p.Ledger, ledger.Command{Urgent: true, Decide: increment.Decide}) })
	require.NoError(t, receive(p.rig, stop).err)
	require.Equal(t, answer{sequence: 4, count: 6}, receive(p.rig, first))
	assert.Equal(t, setCount(1), p.eventsAt(4)[0])
}

func TestWhatALoopDecidedAsItLingeredYieldsToAnotherWriter(t *testing.T) {
	p := afterFour(t)
	first := p.proposeMany(1)
	p.rival(proposal(6))
	p.proposeMany(3)
	assert.Equal(t, answer{sequence: 5, count: 7}, receive(p.rig, first))
	assert.Len(t, p.replayed().Account.Orders, 10)
}
