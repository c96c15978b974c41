package simulation

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/send/executor"
	"github.com/countersign-ledger/countersign/internal/store/fetcher"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
)

const (
	account = decide.DefaultAccount
	tick    = 250 * time.Millisecond
	// calmTick spares the work of ticking through minutes in which little is due.
	calmTick = 5 * time.Second
)

var silent = slog.New(slog.DiscardHandler)

// process is one life of a server. To the ledger it is the log and the host,
// and to the executor the sender.
type process struct {
	*world
	name string
	slot int

	dead                     bool
	frozenUntil, cutOffUntil time.Duration
	skew                     time.Duration

	// ledger and executor are nil until they have started.
	ledger   *ledger.Stepped
	executor *executor.Stepped
	loop     *fiber
	idle     bool
	waiters  []waiter
}

type waiter struct {
	fiber *fiber
	done  <-chan struct{}
}

func (w *world) boot(slot int) {
	p := &process{world: w, name: w.newName("server"), slot: slot}
	w.processes[slot] = p
	p.loop = w.spawn(p, p.serve)
}

func (w *world) kill(p *process) {
	p.dead = true
	w.after(w.upTo(3*time.Second), func() { w.boot(p.slot) })
}

// shared is false for a lone server, whose broker is embedded and dies with it.
func (w *world) shared() bool { return len(w.processes) > 1 }

func (p *process) serve() {
	p.load()
	p.spawn(p, p.execute)
	for {
		more := p.ledger.Step()
		p.waiters = slices.DeleteFunc(p.waiters, p.wakeIfDone)
		if p.wakeExecutor(); !more {
			p.idle = true
			p.park()
		}
	}
}

func (p *process) load() {
	config := ledger.Config{
		Account: account, Log: p, Key: signingKey(len(p.end().Retired)), Shared: p.shared(), MaxOpen: storiesPerRun, BusyFrom: 1 << p.random.IntN(3), Logger: silent,
		Now: func() time.Time { return p.now().Add(p.skew) },
	}
	for p.ledger == nil {
		if loaded, err := ledger.Load(context.Background(), config, p); errors.Is(err, errNoAnswer) {
			p.sleep(time.Second)
		} else {
			p.ledger = must(loaded, err)
		}
	}
}

func (p *process) execute() {
	ctx := context.Background()
	p.executor = executor.NewStepped(ctx, executor.Config{Ledger: p.ledger.Ledger, Sender: p, Fetcher: fetcher.New(p.ledger.Ledger, p), Vault: p.vault, Logger: silent}, p.name, p.try)
	p.spawn(p, func() { p.everyTick(func() { p.executor.Sweep(ctx) }) })
	p.everyTick(func() {
		if p.executor.Tick(); p.idle && p.ledger.Settle(ctx) {
			p.kick()
		}
	})
}

func (p *process) everyTick(do func()) {
	for {
		if do(); p.faults == nil {
			p.sleep(p.upTo(calmTick))
		}
		p.sleep(tick)
	}
}

func (p *process) try(attempt func()) {
	p.spawn(p, func() {
		attempt()
		p.wakeExecutor()
	})
}

func (p *process) wakeExecutor() {
	if p.executor != nil {
		p.executor.Wake()
	}
}

// kick wakes the loop, late enough for a batch to form.
func (p *process) kick() {
	if p.idle {
		p.idle = false
		p.wake(p.loop, p.upTo(2*time.Millisecond))
	}
}

func (p *process) wakeIfDone(w waiter) bool {
	select {
	case <-w.done:
		p.wake(w.fiber, 0)
		return true
	default:
		return false
	}
}

func (p *process) Await(done <-chan struct{}) {
	p.waiters = append(p.waiters, waiter{p.current, done})
	p.kick()
	p.park()
}

func (p *process) Monotonic() time.Time                     { return p.now() }
func (p *process) Jitter(limit time.Duration) time.Duration { return p.upTo(limit) }
func (p *process) NewID() string                            { return p.newName("commit") }

func (p *process) Sleep(ctx context.Context, d time.Duration) bool {
	p.sleep(min(d, p.timeLeft(ctx)))
	return ctx.Err() == nil
}

func (p *process) WithTimeout(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	return deadline{Context: ctx, clock: &p.scheduler, at: p.now().Add(min(d, p.timeLeft(ctx)))}, func() {}
}
