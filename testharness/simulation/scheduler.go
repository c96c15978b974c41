package simulation

import (
	"cmp"
	"container/heap"
	"context"
	"fmt"
	"iter"
	"runtime/debug"
	"time"
)

// scheduler runs one thing at a time, in the order of true time.
type scheduler struct {
	// skipped is the time for which every server was stopped on purpose.
	skipped  time.Duration
	elapsed  time.Duration
	timers   timers
	set      int
	fibers   []*fiber
	current  *fiber
	finished bool
	// mayStep is asked before each step of a process, and may crash or freeze it.
	mayStep func(*process)
}

// fiber is a coroutine of a process, or of the world if it has none.
type fiber struct {
	process *process
	resume  func() (struct{}, bool)
	stop    func()
	yield   func(struct{}) bool
}

// stopped unwinds a fiber that will never run again.
type stopped struct{}

func (s *scheduler) now() time.Time { return epoch.Add(s.elapsed) }

func (s *scheduler) run() {
	for !s.finished {
		if s.elapsed-s.skipped > time.Hour {
			violation("stuck: the run does not end")
		}
		next := heap.Pop(&s.timers).(timer)
		s.elapsed = next.at
		next.fire()
	}
}

func (s *scheduler) after(d time.Duration, fire func()) {
	s.set++
	heap.Push(&s.timers, timer{at: s.elapsed + max(d, 0), order: s.set, fire: fire})
}

// step is after, for something that a crash prevents and a freeze puts off.
func (s *scheduler) step(p *process, d time.Duration, fire func()) {
	if p == nil {
		s.after(d, fire)
		return
	}
	s.after(d, func() {
		switch s.mayStep(p); {
		case p.dead:
		case s.elapsed < p.frozenUntil:
			s.step(p, p.frozenUntil-s.elapsed, fire)
		default:
			fire()
		}
	})
}

func (s *scheduler) spawn(p *process, body func()) *fiber {
	f := &fiber{process: p}
	f.resume, f.stop = iter.Pull(func(yield func(struct{}) bool) {
		defer keepStack()
		f.yield = yield
		body()
	})
	s.fibers = append(s.fibers, f)
	s.wake(f, 0)
	return f
}

// keepStack ends a stopped fiber quietly, and says where any other panic began.
func keepStack() {
	switch fault := recover().(type) {
	case nil, stopped:
	case string:
		panic(fault)
	default:
		panic(fmt.Sprintf("%v\n%s", fault, debug.Stack()))
	}
}

func (s *scheduler) wake(f *fiber, d time.Duration) {
	s.step(f.process, d, func() {
		s.current = f
		f.resume()
	})
}

// park returns when the present fiber is woken.
func (s *scheduler) park() {
	if !s.current.yield(struct{}{}) {
		panic(stopped{})
	}
}

func (s *scheduler) sleep(d time.Duration) {
	s.wake(s.current, d)
	s.park()
}

func (s *scheduler) stopAll() {
	for _, f := range s.fibers {
		f.stop()
	}
}

// exchange starts something that may reply, and waits for the first reply, but
// no longer than patience.
func exchange[T any](s *scheduler, patience time.Duration, start func(reply func(T))) (answer T, answered bool) {
	f, waiting := s.current, true
	end := func(value T, replied bool) {
		if waiting {
			answer, answered, waiting = value, replied, false
			s.wake(f, 0)
		}
	}
	s.after(patience, func() { end(answer, false) })
	start(func(value T) { end(value, true) })
	s.park()
	return answer, answered
}

// deadline is a context that ends by simulated time.
type deadline struct {
	context.Context
	clock *scheduler
	at    time.Time
}

func (d deadline) Deadline() (time.Time, bool) { return d.at, true }

func (d deadline) Err() error {
	if d.clock.timeLeft(d) <= 0 {
		return context.DeadlineExceeded
	}
	return nil
}

func (s *scheduler) timeLeft(ctx context.Context) time.Duration {
	if at, bounded := ctx.Deadline(); bounded {
		return at.Sub(s.now())
	}
	return time.Hour
}

type timer struct {
	at    time.Duration
	order int
	fire  func()
}

// timers implements [heap.Interface].
type timers []timer

func (t timers) Len() int      { return len(t) }
func (t timers) Swap(i, j int) { t[i], t[j] = t[j], t[i] }
func (t *timers) Push(x any)   { *t = append(*t, x.(timer)) }

func (t timers) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(t[i].at, t[j].at), t[i].order-t[j].order) < 0
}

func (t *timers) Pop() any {
	last := (*t)[len(*t)-1]
	*t = (*t)[:len(*t)-1]
	return last
}
