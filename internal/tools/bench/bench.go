// Package bench measures whole orders on a real server, with every write
// synced and every check on, beside the same steps as transactions in SQLite.
// The load runs in the server's process and shares its cores. Each run has a
// new server, and ends by verifying its logs and totals.
package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/internal/server"
)

const (
	modeProcess  = "process"
	modeHTTP     = "http"
	modeBatch    = "batch"
	modeNATS     = "nats"
	modeExecutor = "executor"
	modeSQLite   = "sqlite"

	maxCallers = 1024 // what one token may have under way over NATS
)

// Modes lists what can be measured.
func Modes() []string {
	return []string{modeProcess, modeHTTP, modeBatch, modeNATS, modeExecutor, modeSQLite}
}

// Options is the flags of `countersign bench`.
type Options struct {
	Modes   []string
	Callers []int
	// Duration is that of one case: a mode with a number of callers.
	Duration time.Duration
	Runs     int
	// Accounts share the callers between them. The baseline always has one budget.
	Accounts int
	// Dir is where a temporary directory is made. The default is the system's.
	Dir string
	// NATS is an outside broker, which must hold no stream of Countersign's.
	NATS     string
	Replicas int
	// CPUProfile is a file for a profile of the first run's cases.
	CPUProfile string
	// Progress gets a line for each case.
	Progress io.Writer
	Log      *slog.Logger
}

// Check refuses options that make no sense.
func (o Options) Check() error {
	switch {
	case len(o.Modes) == 0 || slices.ContainsFunc(o.Modes, func(m string) bool { return !slices.Contains(Modes(), m) }):
		return fmt.Errorf("--modes is %q; give some of %s", strings.Join(o.Modes, ","), strings.Join(Modes(), ","))
	case len(o.Callers) == 0 || slices.Min(o.Callers) < 1 || slices.Max(o.Callers) > maxCallers*max(o.Accounts, 1):
		return fmt.Errorf("--callers takes numbers from 1 to %d an account, such as 1,64,256", maxCallers)
	case o.Duration <= 0:
		return errors.New("--duration must be more than zero, such as 2s")
	case o.Runs < 1:
		return errors.New("--runs must be 1 or more")
	case o.Accounts < 1 || o.Accounts > slices.Max(o.Callers):
		return fmt.Errorf("--accounts is %d; give 1 to %d, so that each has a caller", o.Accounts, slices.Max(o.Callers))
	}
	return o.config(os.TempDir()).Check()
}

// Run measures every case. It fails if a request, a log or a total is wrong.
func Run(ctx context.Context, o Options) (Report, error) {
	report := Report{
		System: runtime.GOOS + "/" + runtime.GOARCH, Cores: runtime.NumCPU(),
		Seconds: o.Duration.Seconds(), Accounts: o.Accounts, Replicas: max(o.Replicas, 1), OutsideBroker: o.NATS != "",
	}
	for i := range o.Runs {
		fmt.Fprintf(o.Progress, "Run %d of %d\n", i+1, o.Runs)
		result, err := runOnce(ctx, o)
		if err != nil {
			return Report{}, err
		}
		report.Runs, o.CPUProfile = append(report.Runs, result), ""
	}
	report.Median = medianOf(report.Runs)
	return report, nil
}

func runOnce(ctx context.Context, o Options) (result Result, err error) {
	dir, err := os.MkdirTemp(o.Dir, "countersign-bench-")
	if err != nil {
		return result, fmt.Errorf("make a directory for the benchmark; check --dir: %w", err)
	}
	r := &run{Options: o, dir: dir}
	r.onClose(func() error { return os.RemoveAll(dir) })
	defer func() {
		if ctx.Err() != nil {
			err = errors.New("the benchmark was stopped before its end")
		}
		err = errors.Join(err, r.close())
	}()
	if err := r.start(ctx); err != nil {
		return result, err
	}
	if err := profiled(o.CPUProfile, func() (err error) { result, err = r.measureAll(ctx); return err }); err != nil {
		return result, err
	}
	result.compare()
	fmt.Fprintln(o.Progress, "  verifying")
	result.Verified, err = r.verify(ctx)
	return result, err
}

func profiled(path string, work func() error) error {
	if path == "" {
		return work()
	}
	file, err := os.Create(path)
	if err != nil {
		return fmt.Errorf("write the profile; check --cpuprofile: %w", err)
	}
	if err = pprof.StartCPUProfile(file); err == nil {
		err = work()
		pprof.StopCPUProfile()
	}
	return errors.Join(err, file.Close())
}

func (o Options) config(dir string) server.Config {
	config := server.Config{Data: dir, Listen: anyPort, NATS: o.NATS, BrokerSyncs: true, Replicas: o.Replicas, Log: o.Log}
	_ = config.TenantsReach.Set("127.0.0.1") // cannot fail; the run's own receiver listens there
	if o.NATS != "" {
		config.KeyFile = filepath.Join(dir, "bench.key")
	} else if slices.Contains(o.Modes, modeNATS) {
		config.NATSListen = anyPort
	}
	return config
}
