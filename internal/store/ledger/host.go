package ledger

import (
	"context"
	crand "crypto/rand"
	"math/rand/v2"
	"time"

	"github.com/countersign-ledger/countersign/internal/concurrent"
)

// Host is a process's timers and chance, which a simulation replaces.
type Host interface {
	// Monotonic is a clock that no change of the date can move.
	Monotonic() time.Time
	// Sleep reports whether it waited the whole time.
	Sleep(ctx context.Context, d time.Duration) bool
	WithTimeout(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc)
	// Jitter is a random duration below limit.
	Jitter(limit time.Duration) time.Duration
	// NewID is a name that nothing else has.
	NewID() string
}

// machine is the real [Host].
type machine struct{}

func (machine) Monotonic() time.Time                     { return time.Now() }
func (machine) Jitter(limit time.Duration) time.Duration { return rand.N(limit) }
func (machine) NewID() string                            { return crand.Text() }

func (machine) WithTimeout(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, d)
}

func (machine) Sleep(ctx context.Context, d time.Duration) bool { return concurrent.Sleep(ctx, d) }

// Host is what the loop runs on, and what those who work beside it should use.
func (l *Ledger) Host() Host { return l.writer.host }
