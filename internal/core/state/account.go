// Package state folds an account's events into the state that its rules decide
// on. To the projections it adds indexes, budgets, agents' records, a journal
// that can undo a batch, and an archive of closed orders. Folding evaluates no
// policy and reads no clock, so the same log always gives the same state.
package state

import (
	"fmt"
	"maps"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/projections"
)

// Account is the state of one account. It is not safe for concurrent use.
// Change it only through its methods.
type Account struct {
	Name string
	// Policy is the installed one. Its version is 0 until the account opens.
	Policy   events.PolicySet
	Totals   projections.Totals
	Paused   bool
	Restores projections.Restores
	// ObservingCutShort is the time until which the policy observed when the log was last restored.
	ObservingCutShort time.Time
	// Pause is the latest one.
	Pause Pause
	// ResumedAt is when a pause last ended.
	ResumedAt time.Time
	// HadCost says that some order has had a cost, which fixes the currency.
	HadCost bool

	orders   orderSet
	tallies  []Tally
	mandates mandateSet
	// requests has the idempotency keys that are not in the archive.
	requests map[fingerprint]Request
	// latest is the time of the last events applied.
	latest time.Time
	// late is set while the installed policy has budgets that are still to be counted.
	late     *lateCount
	access   access
	records  *recordTree
	live     liveSet
	work     map[workName]projections.Work
	accounts map[string]time.Time
	alarms   []Alarm
	trust    trustSet
	changes  changeSet
	journal  journal

	definitions definitionSet
	// acknowledged is by the kind of alarm.
	acknowledged map[string]Acknowledgement
}

// Pause is who paused an account, and when. By is empty if a restore did.
type Pause struct {
	By string
	At time.Time
}

// NewAccount returns the state of an empty log.
func NewAccount(name string) *Account {
	return &Account{
		Name:     name,
		orders:   newOrderSet(),
		mandates: newMandateSet(),
		requests: map[fingerprint]Request{},
		access:   newAccess(),
		trust:    newTrustSet(nil),
		live:     liveSet{fetches: map[string]Fetch{}},
		work:     map[workName]projections.Work{},
		accounts: map[string]time.Time{},

		definitions:  definitionSet{},
		acknowledged: map[string]Acknowledgement{},
	}
}

// Accounts returns the other accounts that this log lists, and when each was made.
func (a *Account) Accounts() map[string]time.Time { return maps.Clone(a.accounts) }

// Fold applies a whole commit for good, or on an error none of it.
func (a *Account) Fold(commit events.Commit) error {
	mark := a.Mark()
	if err := a.Apply(commit.Time, commit.Events...); err != nil {
		a.Undo(mark)
		return fmt.Errorf("commit %d: %w", commit.Sequence, err)
	}
	a.Keep()
	return nil
}

// Apply applies events in a way that [Account.Undo] can take back.
func (a *Account) Apply(at time.Time, list ...events.Event) (err error) {
	if len(list) > 0 && at.After(a.latest) { // a mere read may be by a clock that is later set back
		assign(&a.journal, &a.latest, at)
	}
	if len(list) > 0 && a.HasMandates() {
		a.expireMandates(at)
	}
	var latest *projections.Order
	for _, event := range list {
		if e, ok := event.(events.OrderEvent); ok {
			latest, err = a.applyToOrder(e, at, latest)
		} else if err = a.apply(event, at); err == nil && a.HasMandates() {
			a.endMandates(event, at)
		}
		if err != nil {
			return fmt.Errorf("%s event: %w", event.Type(), err)
		}
	}
	return nil
}

func (a *Account) apply(event events.Event, at time.Time) error {
	if err := a.applyToChanges(event, at); err != nil {
		return err
	}
	switch e := event.(type) {
	case events.PolicySet:
		assign(&a.journal, &a.Policy, e)
		return a.setBudgets(e.Limits.Budgets)
	case events.MandateEvent:
		return a.applyToMandate(e, at)
	case events.AccountCreated:
		put(&a.journal, a.accounts, e.Name, at)
	case events.AlarmAcknowledged:
		a.acknowledge(e, at)
	case events.Paused:
		assign(&a.journal, &a.Pause, Pause{By: e.By, At: at})
		assign(&a.journal, &a.Paused, true)
	case events.Resumed:
		assign(&a.journal, &a.Paused, false)
		assign(&a.journal, &a.ResumedAt, at)
	case events.Restored:
		a.outdateAll()
		assign(&a.journal, &a.Pause, Pause{At: at})
		assign(&a.journal, &a.ObservingCutShort, a.Policy.Limits.Observe.Until)
		assign(&a.journal, &a.Paused, true)
		assign(&a.journal, &a.Restores, a.Restores.Next(e, at))
	case events.Reconciled:
		assign(&a.journal, &a.Restores, a.Restores.Next(e, at))
	case events.RecordSet:
		a.writeRecord(e.Kind, e.Name, e.Value)
	case events.RecordDeleted:
		a.writeRecord(e.Kind, e.Name, "")
	case events.RecordFetched:
		a.noteFetch(e)
	case events.RecordForgotten:
		a.forget(e)
	case events.TokenIssued:
		a.issueToken(e, at)
	case events.TokenRevoked:
		return a.revokeToken(e, at)
	case events.TicketSpent:
		a.spendTicket(e)
	case events.WorkLeased:
		a.applyToWork(e.Agent, e.Work, e)
	case events.WorkCancelled:
		a.applyToWork(e.Agent, e.Work, e)
		a.withdrawWork(e, at)
	case events.Undelivered:
		a.raiseFor(e, "", at)
	case events.TrustReset:
		a.resetTrust(e, at)
	}
	return nil
}
