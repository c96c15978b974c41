package projections

import (
	"time"

	"github.com/countersign-ledger/countersign/events"
)

// Restores is what an account knows of having been restored from backups.
type Restores struct {
	Count int
	// Last is when it was last restored, or zero.
	Last time.Time
	// Unreconciled is set from a restore until an admin ends it.
	Unreconciled bool
}

// Next returns the standing as an event leaves it.
func (r Restores) Next(event events.Event, at time.Time) Restores {
	switch event.(type) {
	case events.Restored:
		return Restores{Count: r.Count + 1, Last: at, Unreconciled: true}
	case events.Reconciled:
		r.Unreconciled = false
	}
	return r
}
