package executor

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/concurrent"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
	"github.com/countersign-ledger/countersign/projections"
)

const (
	// laneWidth bounds the sends under way to one destination. Each has a lane
	// of its own, so that a slow one holds up no other.
	laneWidth = 128
	// lapseCost spaces out the rechecks of holds that time may end: a second
	// for a few orders, and longer for many, so that idling stays cheap.
	lapseCost = 5 * time.Millisecond
)

// task is one order that is, or until lately was, an executor's to move.
type task struct {
	order           *projections.Order
	queued, running bool
	// changed and lifted record what happened while it ran, which may have
	// outdated its result.
	changed bool
	lifted  []map[string]struct{}
	// awaits is its hold, and the records whose change might end that.
	awaits []string
	// lookups counts those since the order last changed.
	lookups    int
	nextLookup time.Time
}

func (t *task) wasLifted(awaited string) bool {
	return slices.ContainsFunc(t.lifted, func(all map[string]struct{}) bool {
		_, found := all[awaited]
		return found
	})
}

// attempt is one try at an order.
type attempt struct {
	order *projections.Order
	// lookups includes the one that this try would make.
	lookups int
	// lookupIn is above 0 when the try comes early, because a hold may have ended.
	lookupIn time.Duration
}

// result is why a task stopped short, and when to try it again.
type result struct {
	hold decide.HoldCode
	// records are the keys of those that the hold may rest on.
	records []string
	// mayLapse says that time alone might end the hold.
	mayLapse bool
	// retryIn is 0 when only an event can help.
	retryIn   time.Duration
	backedOff bool
	// lookUpFirst says that nothing but a lookup is wanting.
	lookUpFirst bool
	// lacksLookup says that a new policy might let the order be looked up, whatever its hold.
	lacksLookup bool
	// unread has the keys of the live records to fetch first.
	unread []string
}

type lane struct {
	destination string
	waiting     []*task
	running     map[*task]struct{}
}

// scheduler decides when each order is tried. It applies no rule: trying an
// order too often only earns a refusal.
type scheduler struct {
	now   func() time.Time
	try   func(attempt) result
	spawn func(func())
	wake  chan struct{}

	mu     sync.Mutex
	tasks  map[string]*task
	timers *timerQueue
	lanes  []*lane
	held   map[string]map[*task]struct{} // by hold or record
	lifted map[string]struct{}           // holds and records whose tasks are tried again at the next tick
}

func newScheduler(ctx context.Context, l *ledger.Ledger, try func(attempt) result, spawn func(func())) *scheduler {
	s := &scheduler{
		now: l.Now, try: func(a attempt) result { return withRecords(ctx, l, a.order.ID, try(a)) }, spawn: spawn, wake: make(chan struct{}, 1),
		tasks: map[string]*task{}, timers: newTimerQueue(),
		held: map[string]map[*task]struct{}{}, lifted: map[string]struct{}{},
	}
	l.Watch(s.noticeLifts)
	watchOrders(ctx, l, s.notice)
	return s
}

// withRecords adds to a result the records that its hold rests on. If the hold
// has changed meanwhile, or cannot be read, the order is tried again soon.
func withRecords(ctx context.Context, l *ledger.Ledger, id string, r result) result {
	if !decide.RestsOnRecords(r.hold) {
		return r
	}
	same := false
	_, err := l.Read(ctx, func(s *decide.State) error {
		order := s.Order(id)
		if same = order != nil && decide.HoldOf(s, order).Code == r.hold; same {
			r.records = decide.RecordsRead(s, order)
		}
		return nil
	})
	if (err != nil || !same) && !r.backedOff {
		r.retryIn = tick
	}
	return r
}

func (s *scheduler) run(ctx context.Context) {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		ticks := ticker.C
		if s.idle() { // so that an account with nothing to send costs no time
			ticks = nil
		}
		select {
		case <-ticks:
			s.retryLifted()
		case <-s.wake:
		case <-ctx.Done():
			return
		}
		s.dispatch()
	}
}

func (s *scheduler) idle() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.tasks) == 0
}

// notice takes an order's latest state.
func (s *scheduler) notice(_ *decide.State, order *projections.Order) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.tasks[order.ID]
	if t == nil {
		if _, sendable := decide.SendDue(order); !sendable {
			return
		}
		t = &task{}
		s.tasks[order.ID] = t
	}
	t.order, t.changed, t.lookups, t.nextLookup = order, true, 0, time.Time{}
	if !t.running && !t.queued {
		s.plan(t)
	}
}

func (s *scheduler) noticeLifts(state *decide.State, list []events.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.tasks) == 0 { // so nothing is held, and any order that these events bring is yet to be tried
		return
	}
	for _, event := range list {
		switch e := event.(type) {
		case events.RecordSet:
			s.lifted[events.RecordKey(e.Kind, e.Name)] = struct{}{}
		case events.RecordDeleted:
			s.lifted[events.RecordKey(e.Kind, e.Name)] = struct{}{}
		case events.RecordFetched:
			s.lifted[events.RecordKey(e.Kind, e.Name)] = struct{}{}
		case events.RecordForgotten: // which frees no order
		default:
			for _, hold := range decide.Lifts(state, event) {
				s.lifted[string(hold)] = struct{}{}
			}
		}
	}
}

// plan puts an idle task in the timer queue, or forgets it.
func (s *scheduler) plan(t *task) {
	s.unhold(t)
	due, sendable := decide.SendDue(t.order)
	if !sendable {
		s.timers.drop(t.order.ID)
		delete(s.tasks, t.order.ID)
		return
	}
	if due.IsZero() {
		due = t.order.ReservedAt // first approved, first sent
	}
	s.timers.set(t.order.ID, due)
	s.nudge()
}

func (s *scheduler) unhold(t *task) {
	for _, awaited := range t.awaits {
		if delete(s.held[awaited], t); len(s.held[awaited]) == 0 {
			delete(s.held, awaited)
		}
	}
	t.awaits = nil
}

func (s *scheduler) nudge() { concurrent.Offer(s.wake, struct{}{}) }

func (s *scheduler) retryLifted() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for hold := range s.lifted {
		for t := range s.held[hold] {
			s.plan(t)
		}
	}
	if len(s.lifted) == 0 {
		return
	}
	for _, l := range s.lanes {
		for t := range l.running {
			t.lifted = append(t.lifted, s.lifted)
		}
	}
	s.lifted = map[string]struct{}{}
}

func (s *scheduler) dispatch() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, id := range s.timers.take(s.now(), len(s.tasks)) {
		t := s.tasks[id]
		s.unhold(t)
		l := s.lane(t.order.Target.Destination)
		l.waiting, t.queued = append(l.waiting, t), true
	}
	for _, l := range s.lanes {
		for len(l.waiting) > 0 && len(l.running) < laneWidth {
			t := l.waiting[0]
			l.waiting[0], l.waiting = nil, l.waiting[1:]
			s.start(l, t)
		}
	}
}

func (s *scheduler) lane(destination string) *lane {
	for _, l := range s.lanes {
		if l.destination == destination {
			return l
		}
	}
	l := &lane{destination: destination, running: map[*task]struct{}{}}
	s.lanes = append(s.lanes, l)
	return l
}

func (s *scheduler) start(l *lane, t *task) {
	t.queued = false
	if due, sendable := decide.SendDue(t.order); !sendable || due.After(s.now()) {
		s.plan(t)
		return
	}
	t.running, t.changed, t.lifted = true, false, nil
	l.running[t] = struct{}{}
	a := attempt{order: t.order, lookups: t.lookups + 1, lookupIn: t.nextLookup.Sub(s.now())}
	s.spawn(func() { s.finish(l, t, s.try(a)) })
}

func (s *scheduler) finish(l *lane, t *task, r result) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.nudge()
	delete(l.running, t)
	if r.backedOff && !t.changed {
		t.lookups, t.nextLookup = t.lookups+1, s.now().Add(r.retryIn)
	}
	if r.hold != "" {
		t.awaits = append(r.records, string(r.hold))
	}
	if r.lacksLookup {
		t.awaits = append(t.awaits, string(decide.HoldPending)) // which every new policy lifts
	}
	if t.running = false; t.changed || slices.ContainsFunc(t.awaits, t.wasLifted) {
		s.plan(t)
		return
	}
	t.lifted = nil
	for _, awaited := range t.awaits {
		if s.held[awaited] == nil {
			s.held[awaited] = map[*task]struct{}{}
		}
		s.held[awaited][t] = struct{}{}
	}
	if r.mayLapse && r.retryIn == 0 {
		r.retryIn = max(time.Second, lapseCost*time.Duration(len(s.tasks)))
	}
	if r.retryIn > 0 {
		s.timers.set(t.order.ID, s.now().Add(r.retryIn))
	}
}
