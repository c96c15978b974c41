// Package ledger is the commit loop. One goroutine an account takes the
// waiting commands, decides each against the state that the ones before it
// leave, appends their events as one signed commit, and only then answers.
// Any number of processes may run the loop on one log.
package ledger

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

const (
	maxWaiting       = 4096 // commands in the queue; more are refused at once
	maxUrgentWaiting = 1024
	maxBatch         = 1024 // commands decided for one commit
)

// Log is an account's stream. See [streams.Log] for the contract.
type Log interface {
	Append(ctx context.Context, id string, m events.Message) error
	Last(ctx context.Context) (uint64, error)
	Read(ctx context.Context, after, through uint64) iter.Seq2[events.Message, error]
	Follow(ctx context.Context, after uint64) iter.Seq2[events.Message, error]
}

// Config describes one account's loop.
type Config struct {
	Account string
	Log     Log
	Key     ed25519.PrivateKey
	// Shared says that other processes may write to the log.
	Shared bool
	// Head is a place that the log is known to have reached.
	Head Head
	// Cache is a directory for snapshots and closed orders. Without one, the whole
	// log is read at each start, and something of every order stays in memory.
	Cache string
	// CheckRoom, if set, may refuse a command's events for want of space. It runs in the loop.
	CheckRoom func([]events.Event) error
	// SnapshotEvery, BusyFrom and Linger are 0 but in tests.
	SnapshotEvery, BusyFrom int
	Linger                  time.Duration

	MaxOpen int
	// Patience is how long a batch waits for the broker. The default is 5 seconds.
	Patience time.Duration
	// Slice is how long commands are decided for one commit, before the rest wait
	// for the next. The default is 25 milliseconds.
	Slice  time.Duration
	Now    func() time.Time
	Logger *slog.Logger
}

// Head is a sequence of the log, and the hash of the last commit up to it.
type Head struct {
	Sequence uint64
	Hash     string
}

// Command is one change. Its functions run in the loop, and run again after a
// conflict or after judging that was deferred (see [decide.Turn]), so they may do nothing but compute and assign.
type Command struct {
	Decide func(*decide.State) ([]events.Event, error)
	// Then, if set, sees the state just as the command's events leave it. If it
	// defers some judging, the command stands, and Then sees a later state as well.
	Then func(*decide.State)
	// Urgent commands withdraw authority, so they pass those that wait.
	Urgent bool
}

type request struct {
	Command
	ctx      context.Context
	readOnly bool
	sender   Sender
	// place is how many of its sender's requests wait, up to this one.
	place    int
	turn     decide.Turn
	sequence uint64
	err      error
	done     chan struct{}
}

// Ledger is one account's running loop. It is safe for concurrent use.
type Ledger struct {
	writer        *writer
	queue, urgent chan *request
	stop          context.CancelFunc
	// damaged carries what reread finds to the loop.
	damaged    chan error
	closing    atomic.Bool
	stopped    chan struct{}
	processors *processors
}

// Start reads the log to its end and starts the loop.
func Start(ctx context.Context, config Config) (*Ledger, error) {
	w, err := loadWriter(ctx, config)
	if errors.Is(err, errArchiveDamaged) {
		w, err = loadWriter(ctx, config) // the snapshot is gone, so this reads the whole log
	}
	if err != nil {
		return nil, fmt.Errorf("account %s: %w", config.Account, err)
	}
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	l := newLedger(w)
	l.stop, l.damaged = stop, make(chan error, 1)
	go l.run(running)
	return l, nil
}

func loadWriter(ctx context.Context, config Config) (*writer, error) {
	w := newWriter(config)
	if err := w.load(ctx); err != nil {
		w.broken = err
		w.closeCache()
		return nil, err
	}
	return w, nil
}

func newLedger(w *writer) *Ledger {
	return &Ledger{writer: w, stopped: make(chan struct{}), processors: newProcessors(), queue: w.queue, urgent: w.urgent}
}

// Close lets the commit under way finish, and refuses what still waits.
func (l *Ledger) Close() {
	l.stop()
	<-l.stopped
}

// Do decides a command and returns once the log has acknowledged it, with the
// log's sequence at that point. A command whose ctx ends while it waits is dropped.
func (l *Ledger) Do(ctx context.Context, command Command) (uint64, error) {
	r := &request{Command: command, ctx: ctx, sender: SenderOf(ctx)}
	sequence, err := l.complete(r)
	if err == nil && r.turn.Deferred() {
		r.Decide = func(s *decide.State) ([]events.Event, error) { command.Then(s); return nil, nil }
		r.Then, r.readOnly = nil, true
		_, _ = l.complete(r) // the change has landed, and what Then saw says that it is not judged yet
	}
	return sequence, err
}

// Read runs look, under the terms of a [Command], on a state that holds every
// write acknowledged before the call.
func (l *Ledger) Read(ctx context.Context, look func(*decide.State) error) (uint64, error) {
	decideNothing := func(s *decide.State) ([]events.Event, error) { return nil, look(s) }
	sender := SenderOf(ctx)
	return l.complete(&request{Command: Command{Decide: decideNothing, Urgent: sender.Priority == Stopping}, ctx: ctx, sender: sender, readOnly: true})
}

// Get is [Ledger.Read] for a look that cannot fail, and returns what that saw.
func Get[T any](ctx context.Context, l *Ledger, look func(*decide.State) T) (seen T, err error) {
	_, err = l.Read(ctx, func(s *decide.State) error {
		seen = look(s)
		return nil
	})
	return seen, err
}

// Ready fails if the log cannot be reached, or has no room for any change.
func (l *Ledger) Ready(ctx context.Context) error {
	_, err := l.Read(ctx, func(*decide.State) error {
		if l.writer.CheckRoom == nil {
			return nil
		}
		return l.writer.CheckRoom(nil)
	})
	return err
}

// Head is the latest place that the loop knows to be in the log.
func (l *Ledger) Head() Head {
	chain := l.writer.published.Load()
	return Head{Sequence: chain.Sequence, Hash: chain.Hash}
}

// Chain is [Ledger.Head] with the log's keys.
func (l *Ledger) Chain() events.Chain { return *l.writer.published.Load() }

// Now is the time that a commit would have: never earlier than the last one's.
func (l *Ledger) Now() time.Time { return l.writer.now() }

var (
	errQueueFull = refusal.New(refusal.TooMany, "The queue of waiting commands is full (%d). Nothing was changed. Try again in a moment.", maxWaiting)
	errClosed    = refusal.New(refusal.Unavailable, "The service is shutting down. Nothing was changed. Try again in a moment.")
	errAbandoned = refusal.New(refusal.Unavailable, "The request was cancelled before its turn. Nothing was changed. Try again.")
)

// errDeferred sends a command back to its caller, with judging to do.
var errDeferred = errors.New("deferred")

// complete submits a request until it has all the judging that it needs.
func (l *Ledger) complete(r *request) (uint64, error) {
	for {
		if r.turn.Deferred() {
			if err := r.turn.Work(func(piece func()) error { return l.processors.run(r, piece) }); err != nil {
				return 0, err
			}
		}
		if sequence, err := l.submit(r); !errors.Is(err, errDeferred) {
			return sequence, err
		}
	}
}

// submit waits for the loop even when the caller gives up, since the command's
// functions write to the caller's variables. The loop's patience bounds the wait.
func (l *Ledger) submit(r *request) (uint64, error) {
	r.done = make(chan struct{})
	if !l.enqueue(r) {
		return 0, errQueueFull
	}
	if r.sender.Queued != nil {
		r.sender.Queued()
	}
	if l.writer.driver != nil {
		l.writer.driver.Await(r.done)
	}
	if l.closing.Load() { // the loop may have made its last look at the queue
		<-l.stopped
		select {
		case <-r.done:
		default:
			return 0, errClosed
		}
	}
	<-r.done
	return r.sequence, r.err
}
