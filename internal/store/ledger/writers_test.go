package ledger_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
)

func TestAConflictRollsBackAndDecidesAgain(t *testing.T) {
	r := newRig(t)
	rival, behind := r.start(shared), r.start(shared, on(deaf{r.log}))
	heard := watch(behind)
	require.NoError(t, r.do(rival, increment).err)

	var saw []int
	got := r.do(behind, ledger.Command{Decide: func(s *decide.State) ([]events.Event, error) {
		saw = append(saw, countOf(s))
		return increment.Decide(s)
	}})
	assert.Equal(t, answer{sequence: 3, count: 2}, got)
	assert.Equal(t, []int{0, 1}, saw)
	assert.Equal(t, []int{1, 2}, []int{receive(r, heard), receive(r, heard)})
}

func TestAConflictCanTurnYesIntoNoAndLeavesNoTrace(t *testing.T) {
	r := newRig(t)
	rival, behind := r.start(shared), r.start(shared, on(deaf{r.log}))
	require.NoError(t, r.do(rival, increment).err)

	got := r.do(behind, ledger.Command{Decide: func(s *decide.State) ([]events.Event, error) {
		list, err := onlyAtZero.Decide(s)
		return append(list, events.Paused{}), err
	}})
	assert.ErrorIs(t, got.err, errNo)
	assert.EqualValues(t, 2, r.last())
	_, err := behind.Read(t.Context(), func(s *decide.State) error { assert.False(t, s.Paused); return nil })
	assert.NoError(t, err)
}

func TestAStaleRefusalIsDecidedAgain(t *testing.T) {
	r := newRig(t)
	r.store(r.seal(r.nextHeader(), setCount(1)))
	behind := r.start(shared, on(deaf{r.log}))
	r.store(r.seal(r.nextHeader(), setCount(0)))
	assert.Equal(t, answer{sequence: 4, count: 1}, r.do(behind, onlyAtZero))
}

func TestSuccessWithoutEventsAppendsOnlyToASharedLog(t *testing.T) {
	r := newRig(t)
	assert.Equal(t, answer{sequence: 1}, r.do(r.start(), nothing))
	assert.EqualValues(t, 1, r.last())

	assert.Equal(t, answer{sequence: 2}, r.do(r.start(shared), nothing))
	assert.Empty(t, r.eventsAt(2))
}

func TestReadsAndRefusalsAppendNothing(t *testing.T) {
	r := newRig(t)
	l := r.start(shared)
	require.NoError(t, r.do(l, increment).err)
	assert.Equal(t, answer{sequence: 2, count: 1}, r.read(l))
	assert.Equal(t, answer{sequence: 2, err: errNo}, r.do(l, onlyAtZero))
	assert.EqualValues(t, 2, r.last())
}

func TestReadsSeeAnotherWritersAcknowledgedWrite(t *testing.T) {
	r := newRig(t)
	writer, following, behind := r.start(shared), r.start(shared), r.start(shared, on(deaf{r.log}))
	for range 20 {
		written := r.do(writer, increment)
		require.NoError(t, written.err)
		require.Equal(t, written, r.read(following))
		require.Equal(t, written, r.read(behind))
	}
}

func TestAnIdleLoopHearsOfAnotherWritersCommit(t *testing.T) {
	r := newRig(t)
	heard := watch(r.start(shared))
	require.NoError(t, r.do(r.start(shared), increment).err)
	assert.Equal(t, 1, receive(r, heard))
}

func TestLosingEveryConflictIsNotCalledAnOutage(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	rival := r.start(shared)
	beaten := tapped{r.log, func(string, events.Message) { assert.NoError(t, r.do(rival, nothing).err) }}
	got := r.do(r.start(shared, on(unhurried{beaten}), givingUpIn(shortPatience)), increment)
	assert.ErrorContains(t, got.err, "Other writers kept the log busy")
	assert.NotContains(t, r.output.String(), "cannot be reached")
	assert.Zero(t, countOf(r.replayed().Account))
}

// unhurried is a log that sees through any append that it has begun.
type unhurried struct{ ledger.Log }

func (l unhurried) Append(ctx context.Context, id string, m events.Message) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return l.Log.Append(context.WithoutCancel(ctx), id, m)
}

// Neither writer lets up until the log has changed hands many times, so one
// that starved the other would see it refused, or never finish.
func TestTwoSaturatedWritersBothMakeProgress(t *testing.T) {
	const callers, handovers, defaultPatience = 16, 30, 0
	r := newRig(t)
	busy, stop := context.WithCancel(t.Context())
	var calling sync.WaitGroup
	var acknowledged, latestWriter, changes atomic.Int64
	defer calling.Wait()
	defer stop()
	for id := range int64(2) {
		l := r.start(shared, givingUpIn(defaultPatience))
		var own atomic.Uint64
		for range callers {
			calling.Go(func() {
				for busy.Err() == nil {
					got := r.do(l, increment)
					if !assert.NoError(t, got.err) {
						return
					}
					acknowledged.Add(1)
					if own.Swap(got.sequence) < got.sequence && latestWriter.Swap(id) != id {
						changes.Add(1)
					}
				}
			})
		}
	}
	r.await("the writers have taken turns", func() bool { return changes.Load() >= handovers })
	stop()
	calling.Wait()
	assert.EqualValues(t, acknowledged.Load(), countOf(r.replayed().Account))
}
