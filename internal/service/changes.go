package service

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/concurrent"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/eventtext"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
	"github.com/countersign-ledger/countersign/projections"
)

const maxRecordsShown = 200

func changeNumber(text string) (int64, error) {
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, refusal.New(refusal.NotFound, "There is no change %.40q. Give its number, as `countersign change list` shows it.", text)
	}
	return number, nil
}

// Changes lists the changes that wait and the latest that have ended, newest first.
func (c *Caller) Changes(ctx context.Context) (client.ChangeList, error) {
	return get(ctx, c, decide.ToReadAll, func(s *decide.State) client.ChangeList {
		list := client.ChangeList{Changes: []client.Change{}}
		for _, change := range slices.Backward(s.Changes()) {
			list.Changes = append(list.Changes, c.service.presentChange(s, c.credential, change))
		}
		return list
	})
}

// Change returns one change, with its policy or its records.
func (c *Caller) Change(ctx context.Context, id string) (shown client.Change, _ error) {
	number, unknown := changeNumber(id)
	_, err := c.read(ctx, decide.ToReadAll, func(s *decide.State) error {
		change, err := decide.FindChange(s, number)
		shown = c.service.presentChange(s, c.credential, change)
		if shown.Policy = change.Source; change.Kind == events.ChangeOfRecords && change.Waits() {
			addRecords(s, &shown)
		}
		return cmp.Or(unknown, err)
	})
	return shown, err
}

func addRecords(s *decide.State, shown *client.Change) {
	size := 0
	for r := range s.RecordChanges {
		switch {
		case !s.Rules.SignedRestsOn(r.Kind):
		case len(shown.Records) == maxRecordsShown || size > maxRecordPageBytes:
			shown.MoreRecords++
		default:
			shown.Records, size = append(shown.Records, client.RecordChange{Kind: r.Kind, Name: r.Name, Was: string(r.Was), Is: string(r.Is)}), size+len(r.Was)+len(r.Is)
		}
	}
}

func (s *Service) presentChange(now *decide.State, reader projections.Credential, c state.Change) client.Change {
	shown := client.Change{
		Number: c.Change, Kind: string(c.Kind), Digest: c.Digest, Description: eventtext.Change(c.ChangeProposed), By: c.By, ProposedAt: c.ProposedAt, DueAt: c.Due,
		SignedBy: append([]string{}, decide.SignersOf(now, c)...), URL: s.PublicURL + "/pending/" + strconv.FormatInt(c.Change, 10),
	}
	shown.Status, shown.Detail = decide.StandingOfChange(now, c)
	if key := now.Credential(c.Passkey).Passkey; key != nil {
		shown.Fingerprint = key.Fingerprint()
	}
	for _, choice := range decide.ChangeChoices(now, reader, c) {
		shown.May = append(shown.May, client.Choice(choice))
	}
	return shown
}

// ChallengeForChange is what the caller signs for a change.
func (c *Caller) ChallengeForChange(ctx context.Context, id string, request client.ChallengeRequest) (client.Challenge, error) {
	number, unknown := changeNumber(id)
	return c.challenge(ctx, func(s *decide.State) (events.Statement, error) {
		statement, err := decide.ToSignChange(s, c.actor(), number, request.Digest)
		return statement, cmp.Or(unknown, err)
	})
}

// SignChange adds the caller's signature for the change with a digest.
func (c *Caller) SignChange(ctx context.Context, id string, request client.SignRequest) (client.Change, error) {
	number, unknown := changeNumber(id)
	signature, err := c.service.readSignature(request)
	if err = cmp.Or(decide.ToDecide.Check(c.credential.Role), unknown, err); err != nil {
		return client.Change{}, err
	}
	return c.decideChange(ctx, number, command(c, decide.SignChange, decide.ChangeSignature{Change: number, Digest: request.Digest, Signature: signature}))
}

// RefuseChange keeps a change from taking effect by waiting.
func (c *Caller) RefuseChange(ctx context.Context, id string, request client.ReasonRequest) (client.Change, error) {
	number, unknown := changeNumber(id)
	if err := cmp.Or(decide.ToDecide.Check(c.credential.Role), unknown); err != nil {
		return client.Change{}, err
	}
	return c.decideChange(ctx, number, c.withdraws(command(c, decide.RefuseChange, decide.ChangeObjection{Change: number, Reason: request.Reason})))
}

func (c *Caller) decideChange(ctx context.Context, number int64, command ledger.Command) (shown client.Change, _ error) {
	command.Then = func(s *decide.State) { shown = c.service.presentChange(s, c.credential, s.Change(number)) }
	_, err := c.tenant.Ledger.Do(ctx, command)
	return shown, err
}

// errNoChangeIsDue spares a shared log the empty commit that a command with no events would take.
var errNoChangeIsDue = errors.New("no change is due")

// noticeChanges wakes [tenant.sweepChanges], if the account has anything for it to do.
func (t *tenant) noticeChanges(s *decide.State) {
	if len(s.Policy.Limits.Signed) > 0 || len(s.Changes()) > 0 {
		concurrent.Offer(t.changesMoved, struct{}{})
	}
}

// sweepChanges gives changes their effect when they are due, and proposes written records.
// It looks a moment after it is woken, so that a run of writes makes one change.
func (t *tenant) sweepChanges(ctx context.Context) {
	var due time.Time
	for woken := false; concurrent.Sleep(ctx, recheckExpiryEvery); {
		select {
		case <-t.changesMoved:
			woken = true
		default:
		}
		if woken || !due.IsZero() && !t.Ledger.Now().Before(due) {
			_, err := t.Ledger.Do(ctx, ledger.Command{Decide: func(s *decide.State) ([]events.Event, error) {
				list := decide.SweepChanges(s)
				if due = decide.ChangesDue(s); len(list) == 0 {
					return nil, errNoChangeIsDue
				}
				return list, nil
			}})
			woken = !errors.Is(err, errNoChangeIsDue)
		}
		if !woken && due.IsZero() {
			select {
			case <-t.changesMoved:
				woken = true
			case <-ctx.Done():
			}
		}
	}
}
