package bench

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"github.com/countersign-ledger/countersign/events"
)

// order is as much of an order as its next step needs.
type order struct {
	// work is random, and serves as the claim's attempt too.
	work       string
	ID         string         `json:"id"`
	Digest     string         `json:"digest"`
	Status     events.Status  `json:"status"`
	ClaimToken string         `json:"claim_token"`
	Arguments  jsontext.Value `json:"arguments"`
}

type request func(context.Context, *order) error

// step is one request, and the status in which it must leave the order.
type step struct {
	do   request
	want events.Status
}

// caller takes one order after another through its steps.
type caller struct {
	steps    []step
	finished []*atomic.Int64
}

// dialer connects a caller, until the context ends.
type dialer func(context.Context, *account) (caller, error)

func fourSteps(finished *atomic.Int64, propose, approve, claim, report request) caller {
	return caller{finished: []*atomic.Int64{finished}, steps: []step{
		{propose, events.StatusDraft}, {approve, events.StatusApproved}, {claim, events.StatusSending}, {report, events.StatusConfirmed},
	}}
}

func connect(ctx context.Context, dial dialer, accounts []*account, n int) (callers []caller, err error) {
	callers = make([]caller, n)
	for i := range callers {
		if callers[i], err = dial(ctx, accounts[i%len(accounts)]); err != nil {
			return nil, err
		}
	}
	return callers, nil
}

// take finishes one order, and appends how long each request took.
func (c caller) take(ctx context.Context, work string, times []time.Duration) ([]time.Duration, error) {
	o := order{work: work}
	for i, step := range c.steps {
		o.Status = ""
		began := time.Now()
		if err := step.do(ctx, &o); err != nil {
			return times, err
		}
		if times = append(times, time.Since(began)); o.Status != step.want {
			return times, fmt.Errorf("step %d left order %s as %q and not %s", i+1, o.ID, o.Status, step.want)
		}
	}
	for _, count := range c.finished {
		count.Add(1)
	}
	return times, nil
}

// load is what some callers got done.
type load struct {
	orders  int
	elapsed time.Duration
	// behind is how long the views needed after the last answer.
	behind   time.Duration
	requests []time.Duration
}

func during(span time.Duration) func() bool {
	end := time.Now().Add(span)
	return func() bool { return time.Now().Before(end) }
}

// drive has each caller finish an order, and another for as long as more says so.
func drive(ctx context.Context, callers []caller, more func() bool) (load, error) {
	times, began := make([][]time.Duration, len(callers)), time.Now()
	var group errgroup.Group
	var failed atomic.Bool
	for i, c := range callers {
		group.Go(func() (err error) {
			for going := true; going; going = !failed.Load() && ctx.Err() == nil && more() {
				if times[i], err = c.take(ctx, rand.Text(), times[i]); err != nil {
					failed.Store(true)
					return err
				}
			}
			return ctx.Err()
		})
	}
	err := group.Wait()
	l := load{elapsed: time.Since(began)}
	l.requests = slices.Concat(times...)
	l.orders = len(l.requests) / len(callers[0].steps)
	return l, err
}

func (l load) summary(mode string, callers int, memory int64) Case {
	return Case{
		Mode: mode, Callers: callers,
		Rate: float64(l.orders) / l.elapsed.Seconds(), RateWithViews: float64(l.orders) / (l.elapsed + l.behind).Seconds(),
		P50: percentile(l.requests, 50), P99: percentile(l.requests, 99), Behind: milliseconds(l.behind), Memory: megabytes(memory),
	}
}

// percentile sorts times, and gives the one of nearest rank in milliseconds.
func percentile(times []time.Duration, p int) float64 {
	if len(times) == 0 {
		return 0
	}
	slices.Sort(times)
	return milliseconds(times[(len(times)*p+99)/100-1])
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
