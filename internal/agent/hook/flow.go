package hook

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/agent/machine"
)

// standingError denies a call by telling the model how its order stands.
type standingError struct {
	message string
	order   client.Order
}

func (e *standingError) Error() string { return e.message }

// before returns nil only if the call is claimed and the host has been told.
func (h *Hook) before(ctx context.Context, c call, patientUntil time.Time, onWait func(client.Order)) error {
	asked, directory, err := h.host.Load().propose(c)
	if err != nil {
		return err
	}
	arguments, err := client.Arguments(asked)
	if err != nil {
		return err
	}
	examined := asked
	if c.elsewhere {
		examined = nil
	}
	intent := client.Intent{Work: c.session, Call: cmp.Or(c.id, rand.Text()), Tool: c.tool, Arguments: arguments, Attach: true, Machine: machine.Describe(directory, c.project, examined)}
	order, permit, err := h.Client.Follow(ctx, intent, client.WithPatience(time.Until(patientUntil)), client.OnWait(onWait))
	if permit == nil {
		return whyNotRun(order, err)
	}
	if err = h.handOver(ctx, c, asked, permit); err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), unwindTime)
		defer cancel()
		// If this fails too, the order becomes UNKNOWN at its deadline.
		_, _ = permit.Report(ctx, client.OutcomeRequest{Status: events.StatusRejected})
	}
	return err
}

func whyNotRun(order client.Order, err error) error {
	switch {
	case err == nil:
		return &standingError{describeSent(order), order}
	case errors.As(err, new(*client.PendingError)), errors.As(err, new(*client.NotRunError)):
		return &standingError{err.Error(), order}
	case order.Destination != "" && order.Next == client.NextWait:
		return &standingError{fmt.Sprintf("Pending: Countersign sends this call itself, and its outcome is not known yet. See %s for the order. "+
			"Make the same call again later, and it joins this order.", order.URL), order}
	case errors.Is(err, client.ErrForbidden):
		return fmt.Errorf("the hook takes only an agent's token, as from `countersign token create NAME --role agent` (%w)", err)
	}
	return err
}

func describeSent(order client.Order) string {
	told := fmt.Sprintf("Done: Countersign itself sent this call to %s, and order %s is CONFIRMED since %s. "+
		"It is blocked here only so that it does not run twice. Do not repeat it, or do it another way.", order.Destination, order.ID, order.SettledAt.Format(time.RFC3339))
	if order.EditedBy != "" {
		told += fmt.Sprintf(" %s edited it, so it was sent with these arguments, not yours: %s", order.EditedBy, order.Arguments)
	}
	if comments := order.CommentNotice(); comments != "" {
		told += " " + comments
	}
	if order.Result != nil {
		told += " Result: " + order.Result.String()
	} else if order.Receipt != "" {
		told += " Receipt: " + string(order.Receipt)
	}
	return told
}

// refuse denies a call. An outcome counts as heard only once the host has it.
func (h *Hook) refuse(ctx context.Context, err error) int {
	standing, ok := errors.AsType[*standingError](err)
	if !ok {
		standing = &standingError{message: "Not run: Countersign could not approve this call: " + err.Error()}
	}
	if h.deny(standing.message) == nil && standing.order.Unheard {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), unwindTime)
		defer cancel()
		_, _ = h.Client.Heard(ctx, standing.order.ID) // if this fails, the same call is told the same once more
	}
	return exitDeny
}

func (h *Hook) handOver(ctx context.Context, c call, asked map[string]events.JSON, permit *client.Permit) error {
	order, host := permit.Order, h.host.Load()
	allowed := allowance{order: order.ID, skipPrompt: h.skipsPrompt(order.Basis)}
	claimed := claim{Order: order.ID, Attempt: permit.Attempt, Comments: order.CommentNotice()}
	approved, err := members(order.Arguments)
	switch {
	case err != nil:
		return err
	case approved[cwdArgument] != asked[cwdArgument]:
		return fmt.Errorf("order %s was approved with %s changed or removed, and a hook cannot move a call to another directory; see %s, and make the call from the directory that it names",
			order.ID, cwdArgument, order.URL)
	case !maps.Equal(approved, asked):
		if c.input, err = host.inputFor(c, approved); err == nil && (permit.Edited || !equalBut(order.Ignored, approved, asked)) {
			err = h.checkHeard(ctx)
		}
		if err != nil {
			return fmt.Errorf("order %s was approved with changes that %s cannot run, since %w; see %s", order.ID, host.title, err, order.URL)
		}
		claimed.Changed = whyChanged(asked, approved, permit)
		allowed.input = c.input
	}
	allowed.notice = claimed.notice(c.input)
	if err := saveClaim(c, claimed); err != nil {
		return fmt.Errorf("the claim cannot be kept for its report: %w; make the user's cache directory writable", err)
	}
	return h.print(host.allowed(allowed))
}

// equalBut reports whether two calls differ only in some arguments.
func equalBut(names []string, a, b map[string]events.JSON) bool {
	a, b = maps.Clone(a), maps.Clone(b)
	for _, name := range names {
		delete(a, name)
		delete(b, name)
	}
	return maps.Equal(a, b)
}

func whyChanged(asked, approved map[string]events.JSON, permit *client.Permit) string {
	switch {
	case permit.Edited:
		return "An operator edited this call before it was approved."
	case slices.ContainsFunc(permit.Order.Ignored, func(name string) bool { return approved[name] != asked[name] }):
		return "This call repeats an earlier one, which is what was approved."
	}
	return "Countersign's policy filled in part of this call."
}

// notice is what the model is told of a call that runs with an input. It may be nothing.
func (c *claim) notice(input events.JSON) string {
	told := shorten(c.Comments)
	if c.Changed != "" {
		told = shorten(c.Changed+" It runs with this input in place of yours: "+string(input)) + "\n" + told
	}
	return strings.TrimSpace(told)
}

// skipsPrompt reports whether an approval stands in for the host's own question.
// A rule does so only if the user chose that, since it may pass more than the host would.
func (h *Hook) skipsPrompt(basis events.Basis) bool {
	return basis == events.BasisOperator || basis == events.BasisMandate || basis == events.BasisAutomatic && h.ReplacePrompts
}

// after reports a call.
func (h *Hook) after(ctx context.Context, c call) error {
	claimed, err := takeClaim(c)
	if claimed == nil || err != nil {
		return err // with none, this hook did not allow the call, or has reported it
	}
	if _, err := h.Client.Report(ctx, claimed.Order, client.OutcomeRequest{Attempt: claimed.Attempt, Status: c.outcome}); err != nil {
		return fmt.Errorf("order %s: %w", claimed.Order, err)
	}
	if notice := claimed.notice(c.input); notice != "" {
		_ = h.print(h.host.Load().noticed(notice)) // the outcome is recorded either way
	}
	return nil
}
