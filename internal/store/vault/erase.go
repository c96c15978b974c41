package vault

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"time"

	"github.com/countersign-ledger/countersign/internal/concurrent"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
	"github.com/countersign-ledger/countersign/projections"
)

const (
	// orphanAge is far longer than a proposal takes from Put to its commit.
	orphanAge  = 10 * time.Minute
	sweepEvery = 3 * time.Minute
	retryPause = time.Second
	// shutdownGrace is how long the erasures that still wait get at the end.
	shutdownGrace = 2 * time.Second
	// maxWaiting bounds the erasures kept in memory. A sweep finds the rest.
	maxWaiting = 100_000
)

// Erase has [Vault.Run] erase the values under a handle. It never blocks.
func (v *Vault) Erase(handle string) {
	if handle == "" {
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if len(v.doomed) < maxWaiting {
		v.doomed[handle] = struct{}{}
	}
	concurrent.Offer(v.added, struct{}{})
}

// Run erases each order's values when it closes, until ctx ends. At the start
// and every few minutes it also sweeps up what a crash left behind.
func (v *Vault) Run(ctx context.Context, l *ledger.Ledger, log *slog.Logger) {
	l.WatchOrders(v.notice)
	defer concurrent.Spawn(ctx, func(ctx context.Context) { v.keepSweeping(ctx, l, log) })()
	for ctx.Err() == nil {
		v.eraseAllWaiting(ctx, l.Host(), log)
		select {
		case <-v.added:
		case <-ctx.Done():
		}
	}
	finishing, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if err := v.eraseWaiting(finishing); err != nil {
		log.Warn("some private values are left for a later sweep to erase", "error", err)
	}
}

func (v *Vault) notice(_ *decide.State, order *projections.Order) {
	if order.Vault != "" && !order.Active() {
		v.Erase(order.Vault)
	}
}

func (v *Vault) eraseAllWaiting(ctx context.Context, host ledger.Host, log *slog.Logger) {
	for said := false; ; said = true {
		err := v.eraseWaiting(ctx)
		if err == nil || !host.Sleep(ctx, retryPause) {
			return
		}
		if !said {
			log.Warn("private values could not be erased; trying again until they are", "error", err)
		}
	}
}

func (v *Vault) eraseWaiting(ctx context.Context) (failure error) {
	v.mu.Lock()
	waiting := maps.Clone(v.doomed)
	v.mu.Unlock()
	for handle := range waiting {
		err := v.store.erase(ctx, handle)
		if err == nil {
			v.mu.Lock()
			delete(v.doomed, handle)
			v.mu.Unlock()
		}
		failure = cmp.Or(failure, err)
	}
	return failure
}

func (v *Vault) keepSweeping(ctx context.Context, l *ledger.Ledger, log *slog.Logger) {
	for running := true; running; running = l.Host().Sleep(ctx, sweepEvery) {
		if err := v.sweep(ctx, l, orphanAge); err != nil && ctx.Err() == nil {
			log.Warn("could not look for private values that no open order needs", "error", err)
		}
	}
}

// sweep dooms each handle older than age that no open order names. It reads the
// ledger after listing, so it knows of every order made before the listing.
func (v *Vault) sweep(ctx context.Context, l *ledger.Ledger, age time.Duration) error {
	orphans, listedAt, err := v.store.list(ctx)
	if len(orphans) == 0 {
		return err
	}
	needed, err := OpenHandles(ctx, l)
	if err != nil {
		return err
	}
	for _, handle := range needed {
		delete(orphans, handle)
	}
	for handle := range orphans {
		message, err := v.store.get(ctx, handle)
		if err != nil {
			return err
		}
		if message != nil && listedAt.Sub(message.Time) > age {
			v.Erase(handle)
		}
	}
	return nil
}

// OpenHandles names the values of an account's open orders.
func OpenHandles(ctx context.Context, l *ledger.Ledger) ([]string, error) {
	return ledger.Get(ctx, l, func(s *decide.State) (handles []string) {
		for order := range s.OpenOrders() {
			if order.Vault != "" {
				handles = append(handles, order.Vault)
			}
		}
		return handles
	})
}
