package bench

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/tools/demo"
	"github.com/countersign-ledger/countersign/internal/tools/supplier"
)

// sending is a caller whose orders the executor admits, sends and settles.
func (a *account) sending(tool string, approve request) caller {
	return caller{finished: []*atomic.Int64{&a.finished}, steps: []step{
		{a.propose(tool), events.StatusDraft}, {approve, events.StatusApproved}, {a.await, events.StatusConfirmed},
	}}
}

func (r *run) startReceivers(ctx context.Context) (err error) {
	process, err := demo.StartSupplier(ctx, r.dir)
	if err != nil {
		return err
	}
	r.supplier = &supplierProcess{Supplier: process}
	r.onClose(func() error { process.Stop(); return nil })
	if r.stopwatch, err = startStopwatch(); err == nil {
		r.onClose(r.stopwatch.server.Close)
	}
	return err
}

// supplierProcess is this program run again as the supplier, which syncs each order too.
type supplierProcess struct {
	*demo.Supplier
	finished atomic.Int64
}

func (p *supplierProcess) dial(_ context.Context, a *account) (caller, error) {
	c := a.sending(sentTool, a.approve)
	c.finished = append(c.finished, &p.finished)
	return c, nil
}

func (p *supplierProcess) verify() error {
	orders, err := supplier.ReadOrders(p.Database)
	if n := p.finished.Load(); err == nil && int64(len(orders)) != n {
		return fmt.Errorf("%d orders were confirmed, but the supplier has %d", n, len(orders))
	}
	return err
}

// stopwatch is a receiver on a loopback socket in this process, so that one
// clock times both the approval and the arrival.
type stopwatch struct {
	url     string
	server  *http.Server
	arrived atomic.Pointer[time.Time]
}

func startStopwatch() (*stopwatch, error) {
	listener, err := net.Listen("tcp", anyPort)
	if err != nil {
		return nil, err
	}
	s := &stopwatch{url: "http://" + listener.Addr().String()}
	s.server = &http.Server{ReadHeaderTimeout: patience, Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		s.arrived.Store(new(time.Now()))
	})}
	go func() { _ = s.server.Serve(listener) }() // a failure shows as an order that is not confirmed
	return s, nil
}

// timeArrivals returns the median milliseconds from the answer to an approval
// to the request's arrival, with one order under way at a time.
func (r *run) timeArrivals(ctx context.Context) (float64, error) {
	var approved time.Time
	var gaps []time.Duration
	a, more := r.accounts[0], during(r.Duration/2)
	c := a.sending(timedTool, func(ctx context.Context, o *order) error {
		defer func() { approved = time.Now() }()
		return a.approve(ctx, o)
	})
	_, err := drive(ctx, []caller{c}, func() bool {
		gaps = append(gaps, r.stopwatch.arrived.Load().Sub(approved))
		return more()
	})
	return percentile(gaps, 50), err
}
