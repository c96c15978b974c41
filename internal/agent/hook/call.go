package hook

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

// before returns nil only if the call is claimed and Claude Code has been told.
func (h *Hook) before(ctx context.Context, in input, patientUntil time.Time, onWait func(client.Order)) error {
	asked, err := in.arguments()
	if err != nil {
		return err
	}
	arguments, err := client.Arguments(asked)
	if err != nil {
		return err
	}
	intent := client.Intent{Work: in.Session, Call: in.ToolUse, Tool: in.Tool, Arguments: arguments, Attach: true}
	permit, err := h.acquire(ctx, intent, patientUntil, onWait)
	if errors.Is(err, client.ErrForbidden) {
		return fmt.Errorf("the hook takes only an agent's token, as from `countersign token create NAME --role agent` (%w)", err)
	}
	if err != nil {
		return err
	}
	if err = h.handOver(in, asked, permit); err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), unwindTime)
		defer cancel()
		// If this fails too, the order becomes UNKNOWN at its deadline.
		_, _ = permit.Report(ctx, client.OutcomeRequest{Status: events.StatusRejected})
	}
	return err
}

func (h *Hook) handOver(in input, asked map[string]events.JSON, permit *client.Permit) error {
	allowed, err := h.allowance(asked, permit)
	if err != nil {
		return err
	}
	if err := saveClaim(in, claim{Order: permit.Order.ID, Attempt: permit.Attempt}); err != nil {
		return fmt.Errorf("the claim cannot be kept for its report: %w; make the user's cache directory writable", err)
	}
	return h.print(output{Decision: allowed})
}

// allowance lets the call run with the approved arguments.
func (h *Hook) allowance(asked map[string]events.JSON, permit *client.Permit) (decision, error) {
	order := permit.Order
	approved, err := members(order.Arguments)
	if err != nil {
		return decision{}, err
	}
	if approved[cwdArgument] != asked[cwdArgument] {
		return decision{}, fmt.Errorf("order %s was approved with %s changed or removed, and a hook cannot move a call to another directory; see %s, and make the call from the directory that it names",
			order.ID, cwdArgument, order.URL)
	}
	allowed := decision{Event: preToolUse}
	if h.skipsPrompt(order.Basis) {
		allowed.Permission, allowed.Reason = "allow", "Countersign order "+order.ID+" is approved."
	}
	if maps.Equal(approved, asked) {
		return allowed, nil
	}
	delete(approved, cwdArgument)
	allowed.UpdatedInput, err = client.Arguments(approved)
	who := "Countersign's policy filled in part of this call."
	if permit.Edited {
		who = "An operator edited this call before it was approved."
	}
	allowed.Context = shorten(who + " It runs with this input in place of yours: " + string(allowed.UpdatedInput))
	return allowed, err
}

// skipsPrompt reports whether an approval stands in for the host's own question.
// A rule does so only if the user chose that, since it may pass more than the host would.
func (h *Hook) skipsPrompt(basis events.Basis) bool {
	return basis == events.BasisOperator || basis == events.BasisAutomatic && h.ReplacePrompts
}

// after reports a call.
func (h *Hook) after(ctx context.Context, in input) error {
	claimed, err := loadClaim(in)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // this hook did not allow the call, or has reported it
	}
	if err != nil {
		return err
	}
	outcome := client.OutcomeRequest{Attempt: claimed.Attempt, Status: in.outcome()}
	if _, err := h.Client.Report(ctx, claimed.Order, outcome); err != nil {
		return fmt.Errorf("order %s: %w", claimed.Order, err)
	}
	return forgetClaim(in)
}
