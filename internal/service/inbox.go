package service

import (
	"context"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/state"
)

// anyCommit is the key under which waiters hear of every commit.
const anyCommit = ""

// Identity is who is signed in, and what every page of the inbox says of their account.
type Identity struct {
	Account, Name   string
	Role            events.Role
	Decides, Paused bool
	Pause           state.Pause
	// OnlyReads says why the caller does not decide.
	OnlyReads    string
	Unreconciled bool
	Observing    *client.Observing
	// NoAgents says that no agent has ever had a token.
	NoAgents bool
	// Mandates says that the account has any, or may.
	Mandates bool
	// Signed says that some rule is. Pending counts the changes that would take effect by waiting.
	Signed  bool
	Pending int
	// Waiting counts what waits for a person, and Alarms those that nobody has acknowledged.
	Waiting, Alarms int
	Sequence        uint64
	Now             time.Time
	Zone            *time.Location
	// Placed is all that waits or is not moving, so that a list of it costs no second pass over the open orders.
	Placed []decide.Urgency
}

// Identity describes the caller and its account. Whatever is read after it is
// at least as new as its Sequence.
func (c *Caller) Identity(ctx context.Context) (identity Identity, err error) {
	identity = Identity{Account: c.tenant.Name, Name: c.credential.Name, Role: c.credential.Role}
	identity.Sequence, err = c.read(ctx, decide.ToReadAll, func(s *decide.State) error {
		identity.Decides, identity.Paused = decide.Decides(s, c.credential), s.Paused
		identity.Pause, identity.OnlyReads = s.Pause, decide.WhyOnlyReads(s, c.credential)
		identity.Unreconciled, identity.Mandates = s.Restores.Unreconciled, decide.HasMandates(s)
		identity.Signed, identity.Pending = len(s.Policy.Limits.Signed) > 0, len(decide.UnrefusedChanges(s))
		identity.Alarms, identity.Now = unacknowledged(s), s.Now
		identity.Observing, identity.Zone = presentObserving(s), s.Rules.Zone()
		identity.NoAgents = !s.HasAgents()
		return nil
	})
	if err != nil {
		return identity, err
	}
	identity.Placed, err = c.urgencies(ctx)
	identity.Waiting = WaitingQuery{Show: ShowToDecide}.count(identity.Placed)
	return identity, err
}

// ShownApproval is a button's approval, with what its page or message showed.
type ShownApproval struct {
	Order, Digest string
	// Status and the warnings are as in [decide.ShownApproval].
	Status                                  events.Status
	Warned, WarnedOfRestore, WarnedOfBudget bool
	// Message and At are set in a chat, as for [Caller.ApproveByMessage].
	Message string
	At      time.Time
	// Effect is that of the choice that was shown, and Sequence is as in [Shown]. Either may be left out.
	Effect   string
	Sequence uint64
	Comment  string
	// signature is set by [Caller.SignShown].
	signature *decide.Signature
}

// ApproveShown approves an order only if it still stands as it was shown.
func (c *Caller) ApproveShown(ctx context.Context, p ShownApproval) (*client.Order, error) {
	approval := decide.Approval{Order: p.Order, Digest: p.Digest, Message: p.Message, WrittenAt: p.At, Comment: p.Comment, Signature: p.signature}
	return c.press(ctx, Shown{Order: p.Order, Sequence: p.Sequence}, events.Approved{Comment: &p.Comment}, command(c, decide.ApproveShown, decide.ShownApproval{Approval: approval, Status: p.Status, Effect: p.Effect, Warned: p.Warned, WarnedOfRestore: p.WarnedOfRestore, WarnedOfBudget: p.WarnedOfBudget}))
}

// RecordKinds lists the kinds that have records, sorted.
func (c *Caller) RecordKinds(ctx context.Context) ([]string, error) {
	return get(ctx, c, decide.ToReadAll, (*decide.State).RecordKinds)
}

// Changed returns the log's sequence once it is past after, or as it stands
// when patience or the service ends.
func (c *Caller) Changed(ctx context.Context, after uint64, patience time.Duration) (uint64, error) {
	changed, stop := c.tenant.waiters.add(anyCommit, nil)
	defer stop()
	waiting, cancel := context.WithTimeout(ctx, min(patience, LongestWait))
	defer cancel()
	for {
		sequence, err := c.authorize(ctx, decide.ToReadAll)
		if err != nil || sequence > after || waiting.Err() != nil || c.service.serving.Err() != nil {
			return sequence, err
		}
		select {
		case <-changed:
		case <-waiting.Done():
		case <-c.service.serving.Done():
			return sequence, nil
		}
	}
}
