package service

import (
	"context"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
)

func statedTerms(r client.MandateRequest) decide.StatedTerms {
	return decide.StatedTerms{
		Agent: r.Agent, Work: r.Work, Tools: r.Tools, When: r.When, Total: r.Total, Each: r.Each, Count: r.Count,
		TTL: r.TTL, Purpose: r.Purpose, HandTo: r.HandTo, Parent: r.Parent, Call: r.Call,
		Command: r.Command, File: r.File, Project: r.Project, Home: r.Home,
	}
}

func presentTerms(t decide.StatedTerms) client.MandateRequest {
	return client.MandateRequest{
		Agent: t.Agent, Work: t.Work, Tools: t.Tools, When: t.When, Total: t.Total, Each: t.Each, Count: t.Count,
		TTL: t.TTL, Purpose: t.Purpose, HandTo: t.HandTo, Parent: t.Parent, Call: t.Call,
		Command: t.Command, File: t.File,
	}
}

// readTerms compiles a condition outside the loop.
func (c *Caller) readTerms(request client.MandateRequest) (decide.StatedTerms, error) {
	terms := statedTerms(request)
	if err := decide.MayProposeMandate(c.credential.Role); err != nil {
		return terms, err
	}
	return terms, terms.Check()
}

// ProposeMandate asks for a mandate, makes one, or hands a part of one on. made
// is false when an open mandate has the terms already.
func (c *Caller) ProposeMandate(ctx context.Context, request client.MandateRequest) (_ client.Mandate, made bool, _ error) {
	terms, err := c.readTerms(request)
	if err != nil {
		return client.Mandate{}, false, err
	}
	mandate, err := c.changeMandate(ctx, ledger.Command{}, func(s *decide.State) (string, []events.Event, error) {
		id, list, err := decide.ProposeMandate(s, c.actor(), terms)
		made = err == nil && s.Mandate(id) == nil
		return id, list, err
	})
	return mandate, made, err
}

// PreviewMandate shows an operator the mandate that some terms would make, and writes nothing.
func (c *Caller) PreviewMandate(ctx context.Context, request client.MandateRequest) (mandate client.Mandate, _ error) {
	terms, err := c.readTerms(request)
	if err != nil {
		return mandate, err
	}
	_, err = c.read(ctx, decide.ToDecide, func(s *decide.State) error {
		return decide.TryMandate(s, c.actor(), terms, func(m *state.Mandate) { mandate = c.presentWholeMandate(s, m) })
	})
	return mandate, err
}

// SuggestMandate gives an operator terms that would take a waiting order, and others like it.
func (c *Caller) SuggestMandate(ctx context.Context, order string) (client.MandateRequest, error) {
	var terms decide.StatedTerms
	_, err := c.read(ctx, decide.ToDecide, func(s *decide.State) (err error) {
		terms, err = decide.SuggestMandate(s, c.actor(), order)
		return err
	})
	return presentTerms(terms), err
}

// ApproveMandate gives the caller's approval to the terms with a digest.
func (c *Caller) ApproveMandate(ctx context.Context, id string, request client.ApproveMandateRequest) (client.Mandate, error) {
	return c.ApproveMandateByMessage(ctx, id, request.Digest, "", time.Time{})
}

// ApproveMandateByMessage is [Caller.ApproveMandate] for a chat message, which may arrive late or twice.
func (c *Caller) ApproveMandateByMessage(ctx context.Context, id, digest, message string, writtenAt time.Time) (client.Mandate, error) {
	return c.decideMandate(ctx, id, command(c, decide.ApproveMandate, decide.MandateApproval{Mandate: id, Digest: digest, Message: message, WrittenAt: writtenAt}))
}

// ApproveShownMandate is [Caller.ApproveMandate] for a page, which showed the approvals of some people.
func (c *Caller) ApproveShownMandate(ctx context.Context, id, digest string, approvers []string) (client.Mandate, error) {
	return c.decideMandate(ctx, id, command(c, decide.ApproveMandate, decide.MandateApproval{Mandate: id, Digest: digest, Shown: &decide.ShownMandate{Approvers: approvers}}))
}

// DeclineMandate closes a draft.
func (c *Caller) DeclineMandate(ctx context.Context, id string, request client.ReasonRequest) (client.Mandate, error) {
	return c.decideMandate(ctx, id, command(c, decide.DeclineMandate, decide.MandateObjection{Mandate: id, Reason: request.Reason}))
}

// RevokeMandate ends a mandate and its descendants.
func (c *Caller) RevokeMandate(ctx context.Context, id string, request client.ReasonRequest) (client.Mandate, error) {
	return c.decideMandate(ctx, id, c.withdraws(command(c, decide.RevokeMandate, decide.MandateObjection{Mandate: id, Reason: request.Reason})))
}

// FinishMandate says that the caller's mandate is to cover no new order.
func (c *Caller) FinishMandate(ctx context.Context, id string) (client.Mandate, error) {
	return c.decideMandate(ctx, id, command(c, decide.FinishMandate, id))
}

// ReviseMandate replaces a mandate with the caller's edit, and returns the new one.
func (c *Caller) ReviseMandate(ctx context.Context, id string, edit client.ReviseMandateRequest) (client.Mandate, error) {
	return c.ReviseShownMandate(ctx, id, "", edit)
}

// ReviseShownMandate edits a mandate only in the status that was shown.
func (c *Caller) ReviseShownMandate(ctx context.Context, id string, shown events.MandateStatus, edit client.ReviseMandateRequest) (client.Mandate, error) {
	var terms decide.StatedTerms
	if _, err := c.read(ctx, decide.ToDecide, func(s *decide.State) error {
		old, err := decide.FindMandate(s, c.credential, id)
		if err == nil {
			terms = edited(decide.StatedAs(*old.Terms), edit)
		}
		return err
	}); err != nil {
		return client.Mandate{}, err
	}
	if err := terms.Check(); err != nil {
		return client.Mandate{}, err
	}
	return c.changeMandate(ctx, ledger.Command{}, func(s *decide.State) (string, []events.Event, error) {
		return decide.ReviseMandate(s, c.actor(), decide.MandateRevision{Mandate: id, Digest: edit.Digest, Terms: terms, Shown: shown})
	})
}

func edited(terms decide.StatedTerms, edit client.ReviseMandateRequest) decide.StatedTerms {
	replace(&terms.Agent, edit.Agent)
	replace(&terms.Work, edit.Work)
	replace(&terms.Tools, edit.Tools)
	replace(&terms.When, edit.When)
	replace(&terms.Total, edit.Total)
	replace(&terms.Each, edit.Each)
	replace(&terms.TTL, edit.TTL)
	replace(&terms.Purpose, edit.Purpose)
	replace(&terms.HandTo, edit.HandTo)
	if edit.Command != nil {
		terms.Command = append([]string(nil), *edit.Command...)
	}
	if edit.File != nil {
		terms.File = append([]string(nil), *edit.File...)
	}
	if edit.Count != nil {
		if terms.Count = edit.Count; *edit.Count == 0 {
			terms.Count = nil
		}
	}
	return terms
}

func replace[T any](term, given *T) {
	if given != nil {
		*term = *given
	}
}

// decideMandate commits a command that names its mandate.
func (c *Caller) decideMandate(ctx context.Context, id string, command ledger.Command) (client.Mandate, error) {
	return c.changeMandate(ctx, command, func(s *decide.State) (string, []events.Event, error) {
		list, err := command.Decide(s)
		return id, list, err
	})
}

// changeMandate commits what a rule decides, and answers with the mandate that it names.
func (c *Caller) changeMandate(ctx context.Context, command ledger.Command, rule func(*decide.State) (string, []events.Event, error)) (mandate client.Mandate, _ error) {
	var id string
	var more bool
	command.Decide = func(s *decide.State) (list []events.Event, err error) {
		id, list, err = rule(s)
		more = decide.MayTakeMore(s, list)
		return list, err
	}
	command.Then = func(s *decide.State) { mandate = c.presentWholeMandate(s, s.Mandate(id)) }
	if _, err := c.tenant.Ledger.Do(ctx, command); err != nil {
		return client.Mandate{}, err
	}
	if more && mandate.Status == events.MandateStatusActive {
		c.takeRest(ctx, &mandate)
	}
	return mandate, nil
}

// takeRest has a mandate take the waiting orders that its own commit could not:
// those past the first hundreds, and those that need a live record. The mandate
// stands whatever comes of this, and an order that it misses still waits for a person.
func (c *Caller) takeRest(ctx context.Context, mandate *client.Mandate) {
	id, took, fetchFailed := mandate.ID, true, false
	var after client.Mandate
	command := ledger.Command{
		Decide: func(s *decide.State) ([]events.Event, error) {
			list, err := decide.TakeRest(s, id, fetchFailed)
			took = len(list) > 0
			return list, err
		},
		Then: func(s *decide.State) { after = c.presentWholeMandate(s, s.Mandate(id)) },
	}
	for took {
		failed, err := c.tenant.Fetcher.Until(ctx, func() error {
			_, err := c.tenant.Ledger.Do(ctx, command)
			return err
		})
		switch {
		case failed:
			took, fetchFailed = true, true
		case err != nil:
			return
		default:
			*mandate = after
		}
	}
}
