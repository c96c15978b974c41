package ledger

import (
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/projections"
)

// A Watcher hears of each commit once it is in the log, whoever wrote it. It runs
// in the loop, so it must not block. The state has nothing that is not in the log.
//
// It hears before the commit's callers are answered, with one exception: a busy loop may
// tell of a commit that changes only orders up to [maxInARow] commits late, and show the state after those.
// So a sequence that a caller was given may be of a commit that it has yet to hear of.
type Watcher func(*decide.State, []events.Event)

// A Relay is told of each message as soon as it is in the log, before any caller is
// answered: the place after it, and unless it is a stray its commit and size. Of the loop's
// own commits it may be given each event's order as its command left it. It must not block.
type Relay func(events.Chain, *events.Commit, int, []*projections.Order)

// Watch adds a watcher for as long as the ledger runs.
func (l *Ledger) Watch(watcher Watcher) {
	l.WatchCommits(func(s *decide.State, commit events.Commit) { watcher(s, commit.Events) })
}

// WatchCommits is [Ledger.Watch] for a watcher that wants each commit's header too.
func (l *Ledger) WatchCommits(watcher func(*decide.State, events.Commit)) {
	l.writer.watchMu.Lock()
	defer l.writer.watchMu.Unlock()
	l.writer.watchers = append(l.writer.watchers, watcher)
}

// WatchOrders adds a watcher of the orders that commits name. It is told on a [Watcher]'s
// terms, and of each order as those commits left it. Of a run of commits, it is told of each order once.
func (l *Ledger) WatchOrders(watcher func(*decide.State, *projections.Order)) {
	l.writer.watchMu.Lock()
	defer l.writer.watchMu.Unlock()
	l.writer.orderWatchers = append(l.writer.orderWatchers, watcher)
}

// Relay adds a relay, and tells it at once, with no commit, how far the log has reached.
func (l *Ledger) Relay(to Relay) {
	l.writer.watchMu.Lock()
	defer l.writer.watchMu.Unlock()
	l.writer.relays = append(l.writer.relays, to)
	to(*l.writer.published.Load(), nil, 0, nil)
}

// passOn follows every message that is known to be in the log.
func (w *writer) passOn(commit *events.Commit, size int, orders []*projections.Order) {
	w.watchMu.Lock()
	defer w.watchMu.Unlock()
	w.publish()
	for _, relay := range w.relays {
		relay(w.chain, commit, size, orders)
	}
}

// landed follows every commit that is known to be in the log and in the state.
func (w *writer) landed(commit events.Commit, size int, orders []*projections.Order) {
	w.passOn(&commit, size, orders)
	w.afterStray = false
	w.unwatched = append(w.unwatched, commit)
}

// keep makes the commits that have landed permanent, and tells the watchers. The state may hold no draft.
func (w *writer) keep() {
	w.state.Keep()
	w.acknowledged = w.state.Mark()
	w.watchMu.Lock()
	defer w.watchMu.Unlock()
	for _, commit := range w.unwatched {
		w.state.Now = commit.Time
		for _, watcher := range w.watchers {
			watcher(w.state, commit)
		}
		w.state.Landed(commit.Events)
		w.cache.work += commitWork + len(commit.Events)
	}
	w.tellOfOrders()
	w.unwatched = nil
	w.trim()
	w.snapshotIfDue()
}

func (w *writer) tellOfOrders() {
	defer clear(w.told)
	previous := "" // a command's events lie together, which spares most of them the map
	for _, commit := range w.unwatched {
		for _, event := range commit.Events {
			if e, ofAnOrder := event.(events.OrderEvent); ofAnOrder && e.OrderID() != previous {
				previous = e.OrderID()
				w.tellOfOrder(previous)
			}
		}
	}
}

func (w *writer) tellOfOrder(id string) {
	if len(w.unwatched) > 1 {
		if w.told[id] {
			return
		}
		w.told[id] = true
	}
	order := w.state.Order(id)
	for _, watcher := range w.orderWatchers {
		watcher(w.state, order)
	}
}

// keepIfBehind is [writer.keep], if any commit waits for that.
func (w *writer) keepIfBehind() {
	if len(w.unwatched) > 0 {
		w.keep()
	}
}
