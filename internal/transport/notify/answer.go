package notify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/service"
)

// replyPatience bounds a reply, which is tried once, since the next update waits for it.
const replyPatience = 5 * time.Second

// action is what a verified sender asks of the ledger. It returns what to tell them.
type action func(*service.Caller) (card, error)

// press is one press of a button, in any chat.
type press struct {
	kind, id, digest string
	// reason is what was typed beside the button.
	reason string
	// name is the same however often it is delivered.
	name string
	// at is the earliest at which it can have been made.
	at time.Time
}

func (p press) known() bool {
	_, approves := shownBy(p.kind)
	return approves || slices.Contains([]string{declineButton, approveMandateButton, declineMandateButton}, p.kind)
}

func (n *Notifier) actionOf(ctx context.Context, p press) action {
	return func(c *service.Caller) (card, error) {
		switch p.kind {
		case declineButton:
			order, err := c.Decline(ctx, p.id, client.ReasonRequest{Reason: p.reason})
			if err == nil {
				err = p.checkRecorded(order.Reason, order.DecidedBy)
			}
			return orderOutcome(order, err)
		case declineMandateButton:
			m, err := c.DeclineMandate(ctx, p.id, client.ReasonRequest{Reason: p.reason})
			return mandateOutcome(m, cmp.Or(err, p.checkRecorded(m.Reason, m.DecidedBy)))
		case approveMandateButton:
			if p.reason != "" {
				return card{}, refusal.New(refusal.InvalidRequest, "An approval of a mandate takes no reason, and the agent would not be told yours. Clear the field and approve, or decline with it.")
			}
			return mandateOutcome(c.ApproveMandateByMessage(ctx, p.id, p.digest, p.name, p.at))
		}
		said, _ := shownBy(p.kind)
		order, err := c.ApproveShown(ctx, service.ShownApproval{
			Order: p.id, Digest: p.digest, Effect: said.effect, Warned: said.agentRevoked, WarnedOfRestore: said.restored, WarnedOfBudget: said.beyond,
			Message: p.name, At: p.at, Comment: p.reason,
		})
		if refusal.CodeOf(err) == refusal.NotEligible {
			n.markOutdated(p.id)
		}
		return orderOutcome(order, err)
	}
}

// checkRecorded keeps a reason that came second from being dropped in silence.
func (p press) checkRecorded(reason, by string) error {
	if p.reason == "" || p.reason == reason {
		return nil
	}
	return refusal.New(refusal.NotEligible, "%s had already declined it, so the agent is not told your reason.", by)
}

// act returns what to tell the sender, which for a stranger is nothing.
func (n *Notifier) act(ctx context.Context, sender events.Identity, do action) (card, error) {
	var result card
	caller, err := n.Service.FromProvider(ctx, n.Account, sender)
	if err == nil {
		result, err = do(caller)
	}
	refused, _ := errors.AsType[*refusal.Error](err)
	switch {
	case err == nil:
		return result, nil
	case refused == nil || refused.Code == refusal.TooMany || refused.Code.Status() >= http.StatusInternalServerError:
		return card{}, err
	case refused.Code == refusal.Unauthenticated:
		return card{}, nil
	}
	return card{title: "Nothing was changed.", summary: clipped(quote("Why", refused.Detail), maxErrorChars)}, nil
}

func orderOutcome(order *client.Order, err error) (card, error) {
	if err != nil {
		return card{}, err
	}
	return card{title: outcome(*order), link: order.URL, subject: anOrder, summary: clipped(quote("Held", order.HoldDetail), maxErrorChars)}, nil
}

func outcome(order client.Order) string {
	switch {
	case order.Status == events.StatusDraft:
		return "Your approval is recorded. The order waits for more."
	case order.Revoked && order.Status.Open():
		return "The order will not be sent again, but may already have gone through."
	}
	return fmt.Sprintf("The order is %s.", order.Status)
}

func reply(ctx context.Context, log *slog.Logger, to channel, c card) {
	brief, cancel := context.WithTimeout(ctx, replyPatience)
	defer cancel()
	if _, err := to.send(brief, "", c); err != nil && ctx.Err() == nil {
		log.Warn("a reply was not delivered", "error", err)
	}
}
