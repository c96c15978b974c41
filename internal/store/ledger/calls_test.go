package ledger_test

import (
	"context"
	"sync"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
)

// answer is what a caller was told, and the count that its command left.
type answer struct {
	sequence uint64
	count    int
	err      error
}

func (a answer) code() refusal.Code { return refusal.CodeOf(a.err) }

func do(ctx context.Context, l *ledger.Ledger, command ledger.Command) (a answer) {
	if command.Then == nil {
		command.Then = func(s *decide.State) { a.count = countOf(s) }
	}
	a.sequence, a.err = l.Do(ctx, command)
	return a
}

func (r *rig) do(l *ledger.Ledger, command ledger.Command) answer { return do(r.Context(), l, command) }

func (r *rig) read(l *ledger.Ledger) (a answer) {
	a.sequence, a.err = l.Read(r.Context(), func(s *decide.State) error { a.count = countOf(s); return nil })
	return a
}

func later(call func() answer) <-chan answer {
	answered := make(chan answer, 1)
	go func() { answered <- call() }()
	return answered
}

// enqueue makes a call to a loop that is held, and returns once it is in line.
func (r *rig) enqueue(l *ledger.Ledger, call func() answer) <-chan answer {
	r.Helper()
	before := l.Waiting()
	answered := later(call)
	r.await("the command is in line", func() bool { return l.Waiting() > before })
	return answered
}

func (r *rig) queue(l *ledger.Ledger, command ledger.Command) <-chan answer {
	r.Helper()
	return r.enqueue(l, func() answer { return r.do(l, command) })
}

// together has the loop find all of the commands waiting, in this order.
func (r *rig) together(l *ledger.Ledger, commands ...ledger.Command) []answer {
	r.Helper()
	release := r.hold(l)
	var waiting []<-chan answer
	for _, command := range commands {
		waiting = append(waiting, r.queue(l, command))
	}
	release()
	answers := make([]answer, len(commands))
	for i, answered := range waiting {
		answers[i] = receive(r, answered)
	}
	return answers
}

// hold keeps the loop inside a read until release is called.
func (r *rig) hold(l *ledger.Ledger) (release func()) {
	r.Helper()
	g := newGate(r)
	go func() { _, _ = l.Read(r.Context(), func(*decide.State) error { g.pass(); return nil }) }()
	receive(r, g.reached)
	return g.open
}

// gate stops whoever passes it until it is opened, or the test ends.
type gate struct {
	reached    <-chan struct{}
	pass, open func()
}

func newGate(r *rig) gate {
	reached := make(chan struct{})
	opened, open := context.WithCancel(r.Context())
	return gate{reached: reached, open: open, pass: sync.OnceFunc(func() {
		close(reached)
		<-opened.Done()
	})}
}

func receive[T any](r *rig, from <-chan T) (value T) {
	r.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		require.FailNow(r, "gave up waiting")
	}
	return value
}

// watch yields the count after each commit that a watcher hears of.
func watch(l *ledger.Ledger) <-chan int {
	counts := make(chan int, 16)
	l.Watch(func(s *decide.State, list []events.Event) {
		if len(list) > 0 {
			counts <- countOf(s)
		}
	})
	return counts
}

var errNo = refusal.New(refusal.NotEligible, "The count is not zero.")

// onlyAtZero increments, unless something already has.
var onlyAtZero = ledger.Command{Decide: func(s *decide.State) ([]events.Event, error) {
	if countOf(s) > 0 {
		return nil, errNo
	}
	return increment.Decide(s)
}}
