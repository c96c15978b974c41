package ledger_test

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
	"github.com/countersign-ledger/countersign/testharness"
)

func TestWaitingCommandsLandAsOneCommit(t *testing.T) {
	r := newRig(t)
	for i, got := range r.together(r.start(), slices.Repeat([]ledger.Command{increment}, 100)...) {
		require.Equal(t, answer{sequence: 2, count: i + 1}, got)
	}
	assert.EqualValues(t, 2, r.last())
	assert.Len(t, r.eventsAt(2), 100)
}

func TestNobodyIsAnsweredBeforeTheAcknowledgement(t *testing.T) {
	r := newRig(t)
	proxy, log := r.proxied()
	l := r.start(on(log))
	heard, release := watch(l), r.hold(l)
	write, refused := r.queue(l, increment), r.queue(l, onlyAtZero)
	read := r.enqueue(l, func() answer { return r.read(l) })

	proxy.DropReplies()
	release()
	r.await("the commit is stored", func() bool { return r.last() == 2 })
	assert.Empty(t, write)
	assert.Empty(t, refused)
	assert.Empty(t, read)
	assert.Empty(t, heard)
	assert.EqualValues(t, 1, l.Head().Sequence)

	proxy.Heal()
	assert.Equal(t, answer{sequence: 2, count: 1}, receive(r, write))
	assert.Len(t, heard, 1, "watchers hear before callers")
	assert.Equal(t, answer{sequence: 2, err: errNo}, receive(r, refused))
	assert.Equal(t, answer{sequence: 2, count: 1}, receive(r, read))
}

// bulky increments, and also writes a record of about size bytes.
func bulky(size int) ledger.Command {
	return ledger.Command{Decide: func(s *decide.State) ([]events.Event, error) {
		bulk := events.RecordSet{Kind: "bulk", Name: strconv.Itoa(size), Value: events.JSON(`"` + strings.Repeat("x", size) + `"`)}
		return []events.Event{setCount(countOf(s) + 1), bulk}, nil
	}}
}

func TestBatchesAreCutBelowTheSizeLimit(t *testing.T) {
	r := newRig(t)
	got := r.together(r.start(), slices.Repeat([]ledger.Command{bulky(300 << 10)}, 5)...)
	assert.Equal(t, []answer{{2, 1, nil}, {2, 2, nil}, {3, 3, nil}, {3, 4, nil}, {4, 5, nil}}, got)
	assert.Equal(t, 5, countOf(r.replayed().Account))
}

func TestAnOversizedCommandIsRefusedAlone(t *testing.T) {
	r := newRig(t)
	l := r.start()
	got := r.together(l, increment, bulky(800<<10), increment)
	assert.Equal(t, answer{sequence: 2, count: 1}, got[0])
	assert.Equal(t, refusal.TooLarge, got[1].code())
	assert.Equal(t, answer{sequence: 3, count: 2}, got[2])
	assert.Empty(t, r.replayed().Account.Records["bulk"])
}

func TestAFaultyCommandHarmsNoOther(t *testing.T) {
	returning := func(event events.Event) ledger.Command {
		return ledger.Command{Decide: func(*decide.State) ([]events.Event, error) { return []events.Event{setCount(99), event}, nil }}
	}
	for name, faulty := range map[string]ledger.Command{
		"a panic in Decide":          {Decide: func(*decide.State) ([]events.Event, error) { panic("oops") }},
		"a panic in Then":            {Decide: increment.Decide, Then: func(*decide.State) { panic("oops") }},
		"an event that cannot apply": returning(events.Expired{Order: "never-proposed"}),
		"an unreadable policy":       returning(events.PolicySet{Version: 1, Source: "{"}),
		"an event that is not JSON":  returning(events.RecordSet{Kind: "k", Name: "n", Value: "{"}),
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			got := r.together(r.start(), increment, faulty, increment)
			assert.Equal(t, answer{sequence: 2, count: 1}, got[0])
			assert.Error(t, got[1].err)
			assert.Equal(t, answer{sequence: 2, count: 2}, got[2])
			assert.Equal(t, []events.Event{setCount(1), setCount(2)}, r.eventsAt(2))
		})
	}
}

func TestAFullQueueRefusesAtOnceWhileUrgentCommandsPass(t *testing.T) {
	r := newRig(t)
	l := r.start()
	release := r.hold(l)
	var waiting []<-chan answer
	for range ledger.MaxWaiting {
		waiting = append(waiting, later(func() answer { return r.do(l, increment) }))
	}
	r.await("the queue is full", func() bool { return l.Waiting() == ledger.MaxWaiting })

	assert.Equal(t, refusal.TooMany, r.do(l, increment).code())
	urgent := r.queue(l, ledger.Command{Decide: increment.Decide, Urgent: true})

	release()
	assert.Equal(t, answer{sequence: 2, count: 1}, receive(r, urgent), "it is decided first")
	for _, answered := range waiting {
		require.NoError(t, receive(r, answered).err)
	}
	assert.Equal(t, ledger.MaxWaiting+1, countOf(r.replayed().Account))
}

func TestACommandAbandonedInTheQueueIsDropped(t *testing.T) {
	r := newRig(t)
	l := r.start()
	release := r.hold(l)
	ctx, abandon := context.WithCancel(t.Context())
	abandoned := r.enqueue(l, func() answer { return do(ctx, l, increment) })
	kept := r.queue(l, increment)
	abandon()
	release()
	assert.Equal(t, refusal.Unavailable, receive(r, abandoned).code())
	assert.Equal(t, answer{sequence: 2, count: 1}, receive(r, kept))
}

func TestCloseFinishesTheCommitUnderWay(t *testing.T) {
	r := newRig(t)
	appending := newGate(r)
	l := r.start(on(tapped{r.log, func(string, events.Message) { appending.pass() }}))
	underWay := later(func() answer { return r.do(l, increment) })
	receive(r, appending.reached)
	waiting := r.queue(l, increment)

	l.BeginClosing()
	appending.open()
	assert.Equal(t, answer{sequence: 2, count: 1}, receive(r, underWay))
	assert.Equal(t, refusal.Unavailable, receive(r, waiting).code())
	assert.Equal(t, refusal.Unavailable, r.do(l, increment).code())
	assert.EqualValues(t, 2, r.last())
}

func TestCommitsAreNeverDatedBeforeTheLast(t *testing.T) {
	r := newRig(t)
	clock := testharness.NewClock()
	l := r.start(func(c *ledger.Config) { c.Now = clock.Now })
	require.NoError(t, r.do(l, increment).err)
	first := r.replayed().Chain.Time

	clock.Advance(-time.Hour)
	require.NoError(t, r.do(l, increment).err)
	assert.WithinDuration(t, first, r.replayed().Chain.Time, 0)
	assert.WithinDuration(t, first, l.Now(), 0)
}
