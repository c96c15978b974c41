package service

import (
	"cmp"
	"context"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
	"github.com/countersign-ledger/countersign/projections"
)

// Propose turns an intent into an order. created is false when it repeats one.
func (c *Caller) Propose(ctx context.Context, request client.Intent) (order *client.Order, created bool, err error) {
	if err := decide.ToAct.Check(c.credential.Role); err != nil {
		return nil, false, err
	}
	intent, err := c.readIntent(c.credential.Name, request.Tool, request.Arguments,
		decide.Intent{Work: request.Work, Call: request.Call, Note: request.Note, Generation: request.Generation, Attach: request.Attach, IdempotencyKey: request.IdempotencyKey, MaybeRetry: request.MaybeRetry, Described: request.Machine, Definition: request.Definition, DefinitionWas: request.DefinitionWas})
	if err != nil {
		return nil, false, err
	}
	propose := decide.Propose
	if request.Claim != nil {
		propose, intent.Attempt = decide.ProposeAndClaim, request.Claim.Attempt
	}
	order, created, err = c.submit(ctx, intent, func(s *decide.State, intent decide.Intent) (string, []events.Event, error) {
		return propose(s, c.actor(), intent)
	})
	if err == nil && request.Claim != nil && order.Status == events.StatusSending && order.Destination == "" {
		order.Next = client.NextClaim // any attempt but the winner was refused
	}
	return order, created, err
}

func (c *Caller) readIntent(agent, tool string, arguments events.JSON, rest decide.Intent) (decide.Intent, error) {
	rest.Claim, rest.Draw = c.tenant.Keyring.NewClaim(), decide.KeyedDraw(c.tenant.Keyring.Seal, agent, tool)
	rules := c.tenant.rules.Load()
	intent, err := decide.ReadIntent(rules, c.tenant.Keyring.Hash, agent, tool, []byte(arguments), rest)
	if err == nil {
		intent.PrepareAhead(rules, &c.tenant.recordCache)
	}
	return intent, err
}

// Revise replaces an unsent order with the caller's edit, and returns the new order.
func (c *Caller) Revise(ctx context.Context, id string, request client.ReviseRequest) (*client.Order, error) {
	return c.ReviseShown(ctx, Shown{Order: id, Digest: request.Digest}, request.Arguments, "")
}

// ReviseShown is [Caller.Revise] for a button. revokes names another order that the caller knows the edit to revoke.
func (c *Caller) ReviseShown(ctx context.Context, shown Shown, edited events.JSON, revokes string) (*client.Order, error) {
	var old *projections.Order
	if _, err := c.read(ctx, decide.ToDecide, func(s *decide.State) (err error) {
		old, err = decide.Editable(s, c.actor(), shown.Order)
		return err
	}); err != nil {
		return nil, err
	}
	arguments, err := c.keepPrivate(ctx, old, edited)
	if err != nil {
		return nil, err
	}
	intent, err := c.readIntent(old.Agent, old.Tool, arguments, decide.Intent{Work: old.Work, Described: decide.DescribedAfterEdit(old.Proposed, arguments)})
	if err != nil {
		return nil, err
	}
	order, _, err := c.submit(ctx, intent, func(s *decide.State, intent decide.Intent) (string, []events.Event, error) {
		return decide.Revise(s, c.actor(), decide.Revision{Order: shown.Order, Digest: shown.Digest, Intent: intent, Shown: shown.Status, Revokes: revokes})
	})
	return order, err
}

// Resolve settles an UNKNOWN order on the caller's evidence.
func (c *Caller) Resolve(ctx context.Context, id string, request client.ResolveRequest) (*client.Order, error) {
	return c.change(ctx, id, command(c, decide.Resolve, decide.Resolution{
		Order: id, Digest: request.Digest, Status: request.Status, Evidence: request.Evidence, Reference: request.Reference,
	}))
}

// Adjust corrects what a confirmed order cost.
func (c *Caller) Adjust(ctx context.Context, id string, request client.AdjustRequest) (*client.Order, error) {
	return c.change(ctx, id, command(c, decide.Adjust, decide.Adjustment{Order: id, Amount: request.Amount, Evidence: request.Evidence}))
}

// Approve gives the caller's approval to the proposal with a digest.
func (c *Caller) Approve(ctx context.Context, id string, request client.ApproveRequest) (*client.Order, error) {
	ttl, err := duration("ttl", request.TTL)
	if err != nil {
		return nil, err
	}
	return c.change(ctx, id, command(c, decide.Approve, decide.Approval{Order: id, Digest: request.Digest, TTL: ttl, Comment: request.Comment}))
}

// Decline closes a draft.
func (c *Caller) Decline(ctx context.Context, id string, request client.ReasonRequest) (*client.Order, error) {
	return c.change(ctx, id, command(c, decide.Decline, decide.Objection{Order: id, Reason: request.Reason}))
}

// Revoke withdraws an order's authority, as an operator or as its agent.
func (c *Caller) Revoke(ctx context.Context, id string, request client.ReasonRequest) (*client.Order, error) {
	revoke := decide.Revoke
	if c.credential.Role == events.Agent {
		revoke = decide.Withdraw
	}
	return c.change(ctx, id, c.withdraws(command(c, revoke, decide.Objection{Order: id, Reason: request.Reason})))
}

// command binds a rule to the caller and its input.
func command[Input any](c *Caller, rule func(*decide.State, decide.Actor, Input) ([]events.Event, error), input Input) ledger.Command {
	return ledger.Command{Decide: func(s *decide.State) ([]events.Event, error) { return rule(s, c.actor(), input) }}
}

// change commits a command and answers with an order as the command left it.
func (c *Caller) change(ctx context.Context, id string, command ledger.Command) (*client.Order, error) {
	var seen orderView
	command.Then = func(s *decide.State) { seen = c.view(s, s.Order(id)) }
	sequence, err := c.tenant.do(ctx, command)
	if err != nil {
		return nil, c.service.leadToPage(err, id)
	}
	return c.presentWhole(ctx, sequence, seen)
}

// do commits a command, once the live records that it needs are fetched.
func (t *tenant) do(ctx context.Context, command ledger.Command) (sequence uint64, err error) {
	_, err = t.Fetcher.Until(ctx, func() (err error) {
		sequence, err = t.Ledger.Do(ctx, command)
		return err
	})
	return sequence, err
}

// presentWhole adds what the ledger has trimmed, and private values and the result from the vault.
func (c *Caller) presentWhole(ctx context.Context, sequence uint64, seen orderView) (order *client.Order, err error) {
	if seen.order, err = c.tenant.whole(ctx, sequence, seen.order); err != nil {
		return nil, err
	}
	order = c.present(seen)
	if err := cmp.Or(c.reveal(ctx, seen, order), c.addResult(ctx, seen, order)); err != nil {
		return nil, err
	}
	return order, nil
}

// whole goes to the views for an order that the ledger has trimmed.
func (t *tenant) whole(ctx context.Context, sequence uint64, order *projections.Order) (*projections.Order, error) {
	if !state.Trimmed(order) {
		return order, nil
	}
	ctx, cancel := context.WithTimeout(ctx, viewPatience)
	defer cancel()
	whole, err := t.Views.Order(ctx, sequence, order.ID)
	if err != nil || whole == nil {
		return nil, viewsFailed(err)
	}
	return whole, nil
}
