package ledger

import (
	"cmp"
	"crypto/ed25519"
	"sync"
	"sync/atomic"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/projections"
)

// writer is the state of the loop. Only the loop's goroutine touches it, but
// for its atomic fields.
type writer struct {
	Config
	host Host
	// driver is nil unless the loop is [Stepped].
	driver Driver
	state  *decide.State
	chain  events.Chain
	// encoded is the memory of each draft in turn, and spare that of the one before.
	encoded, spare *events.Batch
	cache          cache
	queue, urgent  chan *request
	arrivals       arrivals
	// taken left the queue while a commit was stored, and ahead is the draft of the first of them.
	taken []*request
	ahead *draft
	// inARow counts the commits that were stored while the loop went on.
	inARow int
	// lastWasRoutine and pace, the time that a command took, are of the last commit.
	lastWasRoutine bool
	pace           time.Duration
	// expected and rest say how the loop lingers before the next commit.
	rest     rest
	expected expected
	// unwatched has the commits that landed under a later draft, and acknowledged is the state after them.
	unwatched    []events.Commit
	acknowledged state.Mark
	// packing, unless it is nil, gives the closed orders that are next to leave memory.
	packing <-chan state.TrimBatch
	// behind says that the last commit had no room for all that waited.
	behind bool
	// afterStray says that the last message was not a commit, and so could not
	// show a snapshot to be of this log.
	afterStray bool
	// feed brings messages as they land, on a shared log.
	feed chan events.Message
	// inDoubt says that an unanswered append may yet land. Until another append
	// succeeds, the loop must reckon with it as with any other writer's.
	inDoubt bool
	// serving says that the loop has started, so that others may be waiting for it.
	serving bool
	// broken is why the log cannot be trusted. It stops the account.
	broken error
	// unreachable keeps one outage to one line of the log.
	unreachable bool
	turn        turn
	vitals      vitals
	urgentWaits func() bool
	// served is how long each sender's commands have taken since there was last no backlog.
	served map[string]time.Duration

	published atomic.Pointer[events.Chain]
	watchMu   sync.Mutex
	relays    []Relay
	watchers  []func(*decide.State, events.Commit)

	orderWatchers []func(*decide.State, *projections.Order)
	// told is empty, but while they are being told.
	told map[string]bool
}

func newWriter(config Config) *writer {
	config.Patience = cmp.Or(config.Patience, 5*time.Second)
	config.Slice = cmp.Or(config.Slice, 25*time.Millisecond)
	config.BusyFrom = cmp.Or(config.BusyFrom, busyFrom)
	w := &writer{
		encoded: &events.Batch{}, spare: &events.Batch{},
		queue:    make(chan *request, maxWaiting),
		urgent:   make(chan *request, maxUrgentWaiting),
		arrivals: arrivals{enough: make(chan struct{}, 1)},
		served:   map[string]time.Duration{},
		told:     map[string]bool{},
		Config:   config,
		host:     machine{},
		cache:    cache{dir: config.Cache, every: cmp.Or(config.SnapshotEvery, snapshotEvery)},
		feed:     make(chan events.Message, feedBuffer),
		state:    &decide.State{Account: state.NewAccount(config.Account), MaxOpen: config.MaxOpen},
		chain:    events.Chain{Account: config.Account, Trusted: config.Key.Public().(ed25519.PublicKey)},
	}
	w.urgentWaits = func() bool { return len(w.urgent) > 0 }
	w.publish()
	return w
}

func (w *writer) now() time.Time {
	now, last := w.Now().UTC().Truncate(time.Millisecond), w.published.Load().Time
	if now.Before(last) {
		return last
	}
	return now
}

func (w *writer) readClock(notBefore time.Time) {
	was := w.state.Ahead
	if w.state.Now = w.now(); w.state.Now.Before(notBefore) {
		w.state.Now = notBefore
	}
	w.state.Ahead = w.state.Now.Sub(w.Now())
	if was <= decide.MaxClockSkew && w.state.Ahead > decide.MaxClockSkew {
		w.Logger.Error("ALARM: the log is dated ahead of this machine's clock, so nothing is sent from here until it catches up", "log_time", w.state.Now)
	}
}

func (w *writer) publish() {
	chain := w.chain
	w.published.Store(&chain)
}

// alone reports whether the state is sure to be the log's latest.
func (w *writer) alone() bool { return !w.Shared && !w.inDoubt }
