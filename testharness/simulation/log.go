package simulation

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/streams"
)

// tryTimeout is how long an append waits before it sends the same bytes again.
const tryTimeout = time.Second

var errNoAnswer = errors.New("the broker did not answer")

// store is the log. It never loses what it holds.
type store []entry

// entry is a message, and what every reader would make of it. Checking
// signatures would take most of a run, so a writer's own are checked only once,
// when the finished log is verified.
type entry struct {
	events.Message
	commit   events.Commit
	installs *policy.Policy
	err      error
}

func (s store) last() uint64 { return uint64(len(s)) }

// Append keeps the contract of [streams.Log.Append].
func (p *process) Append(ctx context.Context, _ string, m events.Message) error {
	if p.strikes(stray) {
		p.publishStray(m)
	}
	if ctx.Err() != nil || p.isCutOff() && p.oneIn(2) {
		p.sleep(time.Millisecond)
		return errNoAnswer
	}
	for ctx.Err() == nil {
		if verdict, answered := exchange(&p.scheduler, min(tryTimeout, p.timeLeft(ctx)), func(ack func(error)) { p.publish(m, ack) }); answered {
			return verdict
		}
	}
	p.count("log: append left in doubt")
	if p.oneIn(2) {
		p.after(p.upTo(pick(p.world, 5*time.Millisecond, longestDelay)), func() { p.landLate(m) })
	}
	return streams.ErrUnknown
}

func (p *process) isCutOff() bool { return p.elapsed < p.cutOffUntil }

func (p *process) publish(m events.Message, ack func(error)) {
	if p.isCutOff() || p.strikes(appendLost) {
		return
	}
	p.after(p.latency(appendLate), func() {
		if verdict := p.land(m); !p.isCutOff() && !p.strikes(ackLost) {
			p.after(p.latency(ackLate), func() { ack(verdict) })
		}
	})
}

func (p *process) landLate(m events.Message) {
	if m.Sequence > p.log.last() && p.land(m) == nil {
		p.count("log: append landed after its writer gave up")
	}
}

func (p *process) land(m events.Message) error {
	switch {
	case p.dead && !p.shared():
		return errNoAnswer
	case m.Sequence == p.log.last()+1:
		p.keep(p.decode(m))
		return nil
	case m.Sequence <= p.log.last() && bytes.Equal(p.log[m.Sequence-1].Data, m.Data):
		p.count("log: append repeated after it landed")
		return nil
	}
	p.count("log: conflict")
	return streams.ErrConflict
}

func (w *world) decode(m events.Message) entry {
	var stored struct {
		events.Header
		Events []struct {
			Type string      `json:"type"`
			Data events.JSON `json:"data"`
		} `json:"events"`
	}
	must(0, json.Unmarshal(m.Data, &stored))
	e := entry{Message: m, commit: events.Commit{Header: stored.Header, Format: events.Format}}
	for _, raw := range stored.Events {
		event := must(events.Decode(raw.Type, raw.Data))
		w.count("event: " + raw.Type)
		if set, ok := event.(events.PolicySet); ok {
			e.installs = w.staff.compiled[set.Source]
		}
		e.commit.Events = append(e.commit.Events, event)
	}
	return e
}

// publishStray publishes a commit without its signature, or an old one again.
func (w *world) publishStray(next events.Message) {
	m := pick(w, events.Message{Data: slices.Concat(next.Data, []byte(" ")), Signature: next.Signature}, pick(w, w.log...).Message)
	m.Sequence = w.log.last() + 1
	w.keepStray(m)
}

func (w *world) keepStray(m events.Message) {
	commit, err := events.ReadCommit(account, w.end().PublicKey, m)
	if !errors.Is(err, events.ErrStray) {
		violation("no authority: a stray passes for commit %d", m.Sequence)
	}
	w.keep(entry{Message: m, commit: commit, err: err})
}

func (w *world) keep(e entry) {
	w.log = append(w.log, e)
	w.note("message %d: %s", e.Sequence, e.Data)
	if e.err == nil {
		w.count("log: commit")
		w.model.follow(e.commit, w.now())
		w.sentBefore(e.commit)
	}
	for _, p := range w.processes {
		if w.shared() {
			p.feed(e.Message)
		}
	}
}

func (p *process) feed(m events.Message) {
	if p.strikes(feedTwice) {
		p.after(p.upTo(time.Second), func() { p.feed(m) })
	}
	p.after(max(p.latency(feedLate), p.cutOffUntil-p.elapsed), func() {
		if p.ledger != nil {
			p.ledger.Hear(m)
			p.kick()
		}
	})
}

func (p *process) Last(ctx context.Context) (uint64, error) {
	if err := p.reach(ctx); err != nil {
		return 0, err
	}
	last := p.log.last()
	p.sleep(p.upTo(2 * time.Millisecond))
	return last, nil
}

func (p *process) reach(ctx context.Context) error {
	if ctx.Err() != nil || p.isCutOff() || p.strikes(readFails) {
		p.Sleep(ctx, p.upTo(3*time.Second))
		return errNoAnswer
	}
	return nil
}

func (p *process) Read(ctx context.Context, after, through uint64) iter.Seq2[events.Message, error] {
	return func(yield func(events.Message, error) bool) {
		p.sleep(p.upTo(2 * time.Millisecond))
		if err := p.reach(ctx); err != nil {
			yield(events.Message{}, err)
			return
		}
		p.log[after:through].messages(yield)
	}
}

func (s store) messages(yield func(events.Message, error) bool) {
	for _, e := range s {
		if !yield(e.Message, nil) {
			return
		}
	}
}

// Follow has no caller, since a stepped ledger is fed.
func (p *process) Follow(context.Context, uint64) iter.Seq2[events.Message, error] {
	panic(fmt.Sprint(p.name, " followed the log by itself"))
}

func (p *process) ReadCommit(m events.Message) (events.Commit, *policy.Policy, error) {
	e := p.log[m.Sequence-1]
	return e.commit, e.installs, e.err
}
