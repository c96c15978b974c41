package bench

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

func inProcess(_ context.Context, a *account) (caller, error) {
	return fourSteps(&a.finished, a.propose(claimedTool), a.approve, a.claim, a.report), nil
}

func (a *account) propose(tool string) request {
	return func(ctx context.Context, o *order) error {
		made, _, err := a.agent.Propose(ctx, client.Intent{Work: o.work, Tool: tool, Arguments: arguments})
		if err == nil {
			o.ID, o.Digest, o.ClaimToken, o.Arguments = made.ID, made.Digest, made.ClaimToken, jsontext.Value(made.Arguments)
		}
		return o.became(made, err)
	}
}

func (a *account) approve(ctx context.Context, o *order) error {
	return o.became(a.operator.Approve(ctx, o.ID, client.ApproveRequest{Digest: o.Digest}))
}

func (a *account) claim(ctx context.Context, o *order) error {
	return o.became(a.agent.Claim(ctx, o.ID, client.ClaimRequest{
		ClaimToken: o.ClaimToken, Attempt: o.work, Work: o.work, Tool: claimedTool, Arguments: events.JSON(o.Arguments),
	}))
}

func (a *account) report(ctx context.Context, o *order) error {
	return o.became(a.agent.Report(ctx, o.ID, client.OutcomeRequest{Attempt: o.work, Status: events.StatusConfirmed}))
}

func (a *account) await(ctx context.Context, o *order) error {
	return o.became(a.agent.Order(ctx, o.ID, patience.String()))
}

func (o *order) became(answer *client.Order, err error) error {
	if err == nil {
		o.Status = answer.Status
	}
	return err
}
