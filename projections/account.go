// Package projections folds an account's events into its present state:
// orders, money, credentials, records and work. Folding evaluates no policy
// and reads no clock, so the same log always gives the same state.
package projections

import (
	"fmt"
	"time"

	"github.com/countersign-ledger/countersign/events"
)

// Account is the state of one account, with all of its orders in memory. The
// zero Account is that of an empty log. It is not safe for concurrent use.
type Account struct {
	// Policy is the installed one. Its version is 0 until the account opens.
	Policy events.PolicySet
	Totals Totals
	Paused bool
	// Orders and Credentials are by id. Revoked credentials stay.
	Orders      map[string]*Order
	Credentials map[string]Credential
	Records     map[RecordName]events.JSON
	// Work has only the work that was ever leased or cancelled.
	Work map[WorkName]Work
}

// RecordName names a record.
type RecordName struct{ Kind, Name string }

// WorkName names an agent's work.
type WorkName struct{ Agent, Work string }

// Fold applies a commit. It fails on an event that cannot follow those before
// it, and the account then holds part of the commit.
func (a *Account) Fold(commit events.Commit) error {
	for _, event := range commit.Events {
		if err := a.apply(event, commit.Time); err != nil {
			return fmt.Errorf("commit %d: %s event: %w", commit.Sequence, event.Type(), err)
		}
		a.Totals = a.Totals.Next(event)
	}
	return nil
}

func (a *Account) apply(event events.Event, at time.Time) error {
	switch e := event.(type) {
	case events.OrderEvent:
		return a.applyToOrder(e, at)
	case events.PolicySet:
		a.Policy = e
	case events.Paused:
		a.Paused = true
	case events.Resumed:
		a.Paused = false
	case events.RecordSet:
		set(&a.Records, RecordName{e.Kind, e.Name}, e.Value)
	case events.RecordDeleted:
		delete(a.Records, RecordName{e.Kind, e.Name})
	case events.TokenIssued:
		set(&a.Credentials, e.ID, Credential{}.Next(e, at))
	case events.TokenRevoked:
		set(&a.Credentials, e.ID, a.Credentials[e.ID].Next(e, at))
	case events.WorkLeased:
		set(&a.Work, WorkName{e.Agent, e.Work}, a.Work[WorkName{e.Agent, e.Work}].Next(e))
	case events.WorkCancelled:
		set(&a.Work, WorkName{e.Agent, e.Work}, a.Work[WorkName{e.Agent, e.Work}].Next(e))
	}
	return nil
}

func (a *Account) applyToOrder(event events.OrderEvent, at time.Time) error {
	order, known := a.Orders[event.OrderID()]
	switch _, proposed := event.(events.Proposed); {
	case proposed && known:
		return fmt.Errorf("order %s was already proposed", event.OrderID())
	case proposed:
		order = &Order{}
	case !known:
		return fmt.Errorf("order %s was never proposed", event.OrderID())
	}
	set(&a.Orders, event.OrderID(), new(order.Next(event, at)))
	return nil
}

func set[K comparable, V any](rows *map[K]V, key K, value V) {
	if *rows == nil {
		*rows = map[K]V{}
	}
	(*rows)[key] = value
}
