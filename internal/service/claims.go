package service

import (
	"cmp"
	"context"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
)

// Claim asks to run an approved call, this once.
func (c *Caller) Claim(ctx context.Context, id string, request client.ClaimRequest) (*client.Order, error) {
	claim, invalid := decide.ReadClaim(decide.Claim{
		Order: id, Token: request.ClaimToken, Attempt: request.Attempt, Generation: request.Generation,
		Work: request.Work, CallerWork: request.CallerWork, Tool: request.Tool, Arguments: request.Arguments, Definition: request.Definition,
		Hash: c.tenant.Keyring.Hash, Outdated: c.tenant.Keyring.Outdated,
	})
	if err := cmp.Or(decide.ToAct.Check(c.credential.Role), invalid); err != nil {
		return nil, err
	}
	var burned bool
	var seen orderView
	_, err := c.tenant.do(ctx, ledger.Command{
		Decide: func(s *decide.State) (list []events.Event, err error) {
			list, burned, err = decide.ClaimOrder(s, c.actor(), claim)
			return list, err
		},
		Then: func(s *decide.State) { seen = c.view(s, s.Order(id)) },
	})
	switch {
	case err != nil:
		return nil, err
	case burned:
		return nil, decide.ErrCallMismatch
	}
	// The claim has just been shown to hold the private values, so the vault is not asked.
	order := c.present(seen)
	order.Arguments, order.Next = claim.Arguments, client.NextClaim
	return order, nil
}

// Report says what came of a claimed call.
func (c *Caller) Report(ctx context.Context, id string, request client.OutcomeRequest) (*client.Order, error) {
	return c.change(ctx, id, command(c, decide.ReportClaim, decide.ClaimReport{
		Order: id, Attempt: request.Attempt, Status: request.Status, Amount: request.Amount, Reference: request.Reference,
		Unheard: request.Heard != nil && !*request.Heard,
	}))
}

// Heard says that the agent has an order's outcome.
func (c *Caller) Heard(ctx context.Context, id string) (*client.Order, error) {
	return c.change(ctx, id, command(c, decide.Hear, id))
}
