package replay

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/projections"
)

// audit judges each event against the state that the ones before it leave.
type audit struct {
	*state.Account
	rules    *policy.Policy
	verdicts verdicts
	// credentialsOf lists the ids that were issued in each name.
	credentialsOf map[string][]string
	// holderOf has the latest credential of each outside identity.
	holderOf    map[events.Identity]string
	counter     counter
	mandates    mandates
	tracks      trackRecords
	restores    restores
	live        liveRecords
	definitions definitions
	signing     signing
	// commits counts those before the one in hand.
	commits int
	// sent is by order, for each that was admitted to a destination.
	sent map[string]request
	// hadLookups says that some policy so far gave a tool a lookup.
	hadLookups bool

	// now and format are those of the commit in hand.
	now    time.Time
	format int
	// previous is the event before, in the same commit.
	previous events.Event
	required requiredEvents
}

func newAudit(account string) *audit {
	tracks := trackRecords{of: map[[2]string]*trackRecord{}, trials: map[string]trial{}}
	return &audit{Account: state.NewAccount(account), credentialsOf: map[string][]string{}, holderOf: map[events.Identity]string{}, counter: counter{charges: map[string]charge{}}, mandates: newMandates(), tracks: tracks, definitions: definitions{}, live: newLiveRecords(), signing: signing{waiting: map[int64]*change{}}, sent: map[string]request{}}
}

func (a *audit) commit(commit events.Commit, forged forgery) *Fault {
	a.now, a.format, a.previous = commit.Time, commit.Format, nil
	for i, event := range commit.Events {
		err := forged.err
		if err == nil || i != forged.event {
			err = a.event(event)
		}
		if err != nil {
			return faultOf(event, err)
		}
		a.previous = event
	}
	if err := a.signing.checkNoneAccepted(); err != nil {
		return &Fault{Reason: err.Error()}
	}
	a.commits++
	a.Keep()
	a.Trim(0)
	return a.checkCommitEnd()
}

func faultOf(event events.Event, err error) *Fault {
	fault := &Fault{Reason: fmt.Sprintf("%s: %v", event.Type(), err)}
	if e, ok := event.(events.OrderEvent); ok {
		fault.Order = e.OrderID()
	}
	if e, ok := event.(events.MandateEvent); ok {
		fault.Mandate = e.MandateID()
	}
	return fault
}

func (a *audit) event(event events.Event) error {
	owed, err := a.required.take(event)
	if _, installs := event.(events.PolicySet); !installs {
		err = cmp.Or(err, a.signing.checkNoneAccepted())
	}
	if err != nil {
		return err
	}
	if e, ok := event.(events.OrderEvent); ok {
		return a.orderEvent(e, owed)
	}
	if e, ok := event.(events.MandateEvent); ok {
		return a.mandateEvent(e)
	}
	if err := cmp.Or(a.checkWho(event), a.checkLeases(event), a.checkAccountEvent(event), a.followChanges(event)); err != nil {
		return err
	}
	err = a.Apply(a.now, event)
	a.endMandates(event)
	return err
}

func (a *audit) orderEvent(event events.OrderEvent, owed bool) error {
	before := a.Order(event.OrderID())
	if err := checkStatus(before, event, owed); err != nil {
		return err
	}
	if err := cmp.Or(a.checkOrderEvent(before, event, owed), a.checkWho(event), a.checkLeases(event), a.checkRestore(before, event), a.checkDefinition(before, event)); err != nil {
		return err
	}
	replaced := a.owesReplacement(before, event)
	if err := a.Apply(a.now, withoutMandate(event)); err != nil {
		return err
	}
	after := a.Order(event.OrderID())
	a.counter.count(after)
	a.mandates.count(after, event)
	a.track(before, event)
	a.noteSend(before, event)
	a.live.note(event, before, after)
	if !owed {
		a.required = requiredEvents{order: after.ID, types: requiredAfter(event, before, after)}
	}
	if replaced {
		a.required.types = slices.Concat(a.required.types, []string{"superseded"})
	}
	return nil
}

func (a *audit) checkOrderEvent(order *projections.Order, event events.OrderEvent, owed bool) error {
	switch e := event.(type) {
	case events.Proposed:
		return a.checkProposal(&e)
	case events.Approved:
		return a.checkApproval(order, e, owed)
	case events.Reserved:
		return a.checkReservation(order, e)
	case events.Admitted:
		return a.checkAdmission(order, e, owed)
	case events.Flagged:
		return a.checkFlag(order, e)
	case events.Requested:
		return a.checkRequest(order, e)
	case events.Released, events.Spent, events.Adjusted:
		return a.checkMoney(order, event)
	}
	return a.checkEnding(order, event)
}
