package ledger

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/countersign-ledger/countersign/events"
)

const (
	// rereadRate is in bytes a second, and keeps the work out of callers' way.
	rereadRate = 8 << 20
	// maxRereadFailures is how often a broker that is otherwise well may fail to
	// give the same message before that counts as damage.
	maxRereadFailures = 5
)

// reread checks, while the account serves, the commits that a start from a
// snapshot passed over. It tells the loop of any damage.
func (l *Ledger) reread(ctx context.Context, upTo events.Chain) {
	chain := events.Chain{Account: upTo.Account, Trusted: upTo.Trusted}
	for failures := 0; ctx.Err() == nil; l.writer.host.Sleep(ctx, settleEvery) {
		before := chain.Sequence
		damage, failure := l.rereadFrom(ctx, &chain, upTo)
		if failure != nil && ctx.Err() == nil {
			if _, err := l.writer.Log.Last(ctx); err != nil || chain.Sequence > before {
				failures = 0
			}
			if failures++; failures < maxRereadFailures {
				continue
			}
			damage = fmt.Errorf("message %d cannot be read: %w", chain.Sequence+1, failure)
		}
		if damage != nil {
			l.damaged <- fmt.Errorf("the store is damaged; restore it from a backup: %w", damage)
		}
		return
	}
}

func (l *Ledger) rereadFrom(ctx context.Context, chain *events.Chain, upTo events.Chain) (damage, failure error) {
	var owed time.Duration
	for message, err := range l.writer.Log.Read(ctx, chain.Sequence, upTo.Sequence) {
		if err != nil {
			return nil, err
		}
		if _, err := chain.Read(message); err != nil && !errors.Is(err, events.ErrStray) {
			return err, nil
		}
		if owed += time.Duration(len(message.Data)) * time.Second / rereadRate; owed > 10*time.Millisecond {
			l.writer.host.Sleep(ctx, owed)
			owed = 0
		}
	}
	if ctx.Err() == nil && chain.Hash != upTo.Hash {
		return fmt.Errorf("the log up to sequence %d is not the one that was written", upTo.Sequence), nil
	}
	return nil, nil
}

// halt stops the account, and drops the snapshot so that no start passes over
// the damage again.
func (w *writer) halt(damage error) {
	w.broken = damage
	w.cache.saving.Wait()
	_ = os.Remove(w.cache.path()) // a start that finds it finds the damage again
	w.Logger.Error("ALARM: the account is stopped", "error", damage)
}
