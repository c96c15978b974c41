// Package executor moves orders on without being asked. It finds its work by
// following the log, and for each send gets an admission, makes one request
// and reports what came of it. Any number of executors may serve one account.
package executor

import (
	"context"
	"crypto/rand"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/concurrent"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/store/fetcher"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
	"github.com/countersign-ledger/countersign/projections"
)

// shutdownGrace is how long sends under way get to finish and be reported.
const shutdownGrace = 10 * time.Second

// Sender makes an order's requests, each once, and starts none after ctx's deadline.
type Sender interface {
	// Authorize gets any access token that Send will need, and none from before a given time.
	Authorize(ctx context.Context, target events.Target, after time.Time)
	Send(ctx context.Context, order *projections.Order, arguments events.JSON) decide.Answer
	Lookup(ctx context.Context, id string, target events.Target) decide.Answer
}

// Config describes an executor for one account.
type Config struct {
	Ledger *ledger.Ledger
	Sender Sender
	// Fetcher reads live records. Give the executor its own, so that agents cannot crowd it out.
	Fetcher *fetcher.Fetcher
	// Vault holds private values. Without it no order that has any is sent.
	Vault Vault
	// Results keeps receivers' answers. It may be nil.
	Results Results
	Logger  *slog.Logger
}

// Vault gives an order's arguments with its private values in place.
type Vault interface {
	Reveal(context.Context, *projections.Order) (events.JSON, error)
}

// Results keeps, outside the log, the answer that leaves an order with a status.
type Results interface {
	KeepResult(ctx context.Context, order string, status events.Status, result decide.Result, now time.Time) error
}

// Run sends orders until ctx ends, and then waits for the sends under way.
func Run(ctx context.Context, config Config) {
	finishing, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	var carrying sync.WaitGroup
	workers := make(concurrent.Pool)
	s := newScheduler(ctx, config.Ledger, newSender(ctx, finishing, config, name()).try, func(send func()) {
		carrying.Add(1)
		workers.Go(func() { defer carrying.Done(); send() })
	})
	s.run(ctx)
	defer time.AfterFunc(shutdownGrace, abandon).Stop()
	carrying.Wait()
}

// name tells this executor from every other, a restarted self included.
func name() string {
	host, _ := os.Hostname() // only a hint for auditors
	return strings.ToValidUTF8(host, "") + "/" + strings.ToLower(rand.Text()[:10])
}
