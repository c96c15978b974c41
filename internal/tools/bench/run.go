package bench

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/internal/server"
)

const (
	anyPort = "127.0.0.1:0"
	// warmUpShare is the part of a case's duration that runs before it, unmeasured.
	warmUpShare = 10
)

// run is one server and what stands around it.
type run struct {
	Options
	dir       string
	server    *server.Server
	accounts  []*account
	baseline  *baseline // nil unless its mode is measured, as are the next two
	supplier  *supplierProcess
	stopwatch *stopwatch
	stops     []func() error
}

func (r *run) onClose(stop func() error) { r.stops = append(r.stops, stop) }

func (r *run) close() (err error) {
	for _, stop := range slices.Backward(r.stops) {
		err = errors.Join(err, stop())
	}
	return err
}

func (r *run) start(ctx context.Context) (err error) {
	rules := claimPolicy
	if slices.Contains(r.Modes, modeExecutor) {
		if err := r.startReceivers(ctx); err != nil {
			return err
		}
		rules = sendPolicy(r.supplier.URL, r.stopwatch.url)
	}
	if slices.Contains(r.Modes, modeSQLite) {
		if r.baseline, err = openBaseline(filepath.Join(r.dir, "baseline.db")); err != nil {
			return fmt.Errorf("open the SQLite baseline: %w", err)
		}
		r.onClose(r.baseline.close)
	}
	return r.startServer(ctx, rules)
}

func (r *run) startServer(ctx context.Context, rules string) (err error) {
	config := r.config(r.dir)
	if r.NATS != "" {
		if err := r.borrowBroker(ctx, config.KeyFile); err != nil {
			return err
		}
	}
	if r.server, err = startWith(ctx, config, rules); err != nil {
		return err
	}
	r.onClose(r.server.Close)
	r.accounts, err = openAccounts(ctx, r.server, r.dir, rules, r.Accounts)
	return err
}

func (r *run) measureAll(ctx context.Context) (result Result, err error) {
	for _, mode := range r.Modes {
		for _, callers := range r.Callers {
			c, err := r.measure(ctx, mode, callers)
			if err != nil {
				return result, fmt.Errorf("%s with %d callers: %w", mode, callers, err)
			}
			fmt.Fprintf(r.Progress, "  %-8s %4d callers %8.0f orders/s\n", mode, callers, c.Rate)
			result.Cases = append(result.Cases, c)
		}
	}
	if r.stopwatch != nil {
		result.ToArrival, err = r.timeArrivals(ctx)
	}
	return result, err
}

func (r *run) measure(ctx context.Context, mode string, n int) (Case, error) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	callers, err := connect(ctx, r.dialer(mode), r.accounts, n)
	if err != nil {
		return Case{}, err
	}
	debug.FreeOSMemory() // so that the memory is this case's
	if _, err := r.driveToRest(ctx, callers, r.Duration/warmUpShare); err != nil {
		return Case{}, err
	}
	peak := watchMemory()
	l, err := r.driveToRest(ctx, callers, r.Duration)
	if mode == modeSQLite {
		l.behind = 0
	}
	return l.summary(mode, n, peak()), err
}

// driveToRest goes on until the views have caught up, so that no backlog is left to the next case.
func (r *run) driveToRest(ctx context.Context, callers []caller, span time.Duration) (load, error) {
	l, err := drive(ctx, callers, during(span))
	if err == nil {
		l.behind, err = catchUp(ctx, r.accounts)
	}
	return l, err
}

func (r *run) dialer(mode string) dialer {
	switch mode {
	case modeHTTP:
		return overHTTP(r.server.URL())
	case modeBatch:
		return inBatches(r.server.URL())
	case modeNATS:
		return overNATS(r.server.URL(), r.server.NATSURL(), r.NATS)
	case modeExecutor:
		return r.supplier.dial
	case modeSQLite:
		return r.baseline.dial
	}
	return inProcess
}

// verify returns how many orders the logs hold.
func (r *run) verify(ctx context.Context) (orders int64, err error) {
	for _, a := range r.accounts {
		if err := a.verify(ctx); err != nil {
			return 0, fmt.Errorf("the account %s is wrong: %w", a.name, err)
		}
		orders += a.finished.Load()
	}
	if r.baseline != nil {
		err = r.baseline.verify()
	}
	if r.supplier != nil {
		err = errors.Join(err, r.supplier.verify())
	}
	return orders, err
}
