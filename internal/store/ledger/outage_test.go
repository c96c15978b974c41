package ledger_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
	"github.com/countersign-ledger/countersign/streams"
)

// shortPatience is for a loop that must give up on a silent broker.
const shortPatience = time.Second

func TestALostAcknowledgementLandsOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	proxy, log := r.proxied()
	l := r.start(on(log))

	proxy.DropReplies()
	answered := later(func() answer { return r.do(l, increment) })
	r.await("the commit is stored", func() bool { return r.last() == 2 })
	proxy.Heal()

	assert.Equal(t, answer{sequence: 2, count: 1}, receive(r, answered))
	assert.Equal(t, answer{sequence: 3, count: 2}, r.do(l, increment))
	assert.Equal(t, 2, countOf(r.replayed().Account))
}

func TestAnUnknownCommitThatLandedIsFoundUnasked(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	proxy, log := r.proxied()
	l := r.start(on(log), givingUpIn(shortPatience))
	heard := watch(l)

	proxy.DropReplies()
	require.Equal(t, refusal.CommitUnknown, r.do(l, onlyAtZero).code())
	r.await("the commit is stored", func() bool { return r.last() == 2 })
	proxy.Heal()

	assert.Equal(t, 1, receive(r, heard))
	assert.ErrorIs(t, r.persist(l, onlyAtZero).err, errNo, "the repeat meets its first try")
	assert.Equal(t, 1, countOf(r.replayed().Account))
}

// inLimbo leaves a ledger with an increment that the broker never saw, and
// returns ways to deliver that late and to mend the network.
func (r *rig) inLimbo() (l *ledger.Ledger, deliver func() error, heal func()) {
	r.Helper()
	proxy, log := r.proxied()
	var first sync.Once
	l = r.start(givingUpIn(shortPatience), on(tapped{log, func(id string, m events.Message) {
		first.Do(func() { deliver = func() error { return r.log.Append(r.Context(), id, m) } })
	}}))
	proxy.BlackHole()
	require.Equal(r, refusal.CommitUnknown, r.do(l, increment).code())
	return l, deliver, proxy.Heal
}

func TestAnUnknownCommitThatDidNotLandIsShutOut(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	l, deliver, heal := r.inLimbo()
	heal()

	r.await("the loop has filled the place in doubt", func() bool { return l.Head().Sequence == 2 })
	assert.Empty(t, r.eventsAt(2))
	assert.ErrorIs(t, deliver(), streams.ErrConflict)
	assert.Equal(t, answer{sequence: 3, count: 1}, r.persist(l, onlyAtZero))
}

func TestAnUnknownCommitThatLandsLateIsCounted(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	l, deliver, heal := r.inLimbo()
	require.NoError(t, deliver())
	heal()

	assert.ErrorIs(t, r.persist(l, onlyAtZero).err, errNo)
	assert.Equal(t, 1, r.read(l).count)
}

func TestNoAnswerRestsOnEventsThatMayNotHaveLanded(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	proxy, log := r.proxied()
	appending := newGate(r)
	l := r.start(givingUpIn(shortPatience), on(tapped{log, func(string, events.Message) { appending.pass() }}))
	release := r.hold(l)
	write, refused := r.queue(l, increment), r.queue(l, onlyAtZero)
	read := r.enqueue(l, func() answer { return r.read(l) })
	proxy.BlackHole()
	release()
	receive(r, appending.reached)
	behind := r.queue(l, increment)
	appending.open()

	assert.Equal(t, refusal.CommitUnknown, receive(r, write).code())
	assert.Equal(t, refusal.Unavailable, receive(r, refused).code())
	assert.Equal(t, refusal.Unavailable, receive(r, read).code())
	assert.Equal(t, refusal.Unavailable, receive(r, behind).code(), "it was never sent")
	assert.EqualValues(t, 1, r.last())
}

func TestAnUnreachableLogChangesNothingAndIsReportedOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	proxy, log := r.proxied()
	l := r.start(shared, on(log))
	proxy.Cut()
	r.await("the client sees that it is cut off", func() bool { return r.read(l).err != nil })

	assert.Equal(t, refusal.Unavailable, r.do(l, increment).code())
	assert.Equal(t, refusal.Unavailable, r.do(l, nothing).code())
	assert.Equal(t, refusal.Unavailable, r.read(l).code())
	assert.Equal(t, 1, strings.Count(r.output.String(), "the log cannot be reached"))

	proxy.Heal()
	assert.Equal(t, answer{sequence: 2, count: 1}, r.persist(l, onlyAtZero))
}

// persist repeats a command until the log gives an answer.
func (r *rig) persist(l *ledger.Ledger, command ledger.Command) (got answer) {
	r.Helper()
	r.await("the log is back", func() bool {
		got = r.do(l, command)
		return got.code() != refusal.Unavailable && got.code() != refusal.CommitUnknown
	})
	return got
}
