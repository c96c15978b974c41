package service

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/eventtext"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
)

// Shown is what a page showed of an order, which its buttons pass with their commands.
type Shown struct {
	Order, Digest string
	Status        events.Status
	Cost          string
	// Sequence is the log's, when the page was made. With it, a second press
	// succeeds and does nothing, and one that came too late is told who was first.
	Sequence uint64
}

// DeclineShown is [Caller.Decline] for a button. Like revoking, it acts for as
// long as it can, however the order has moved: nobody is made to ask twice for a stop.
func (c *Caller) DeclineShown(ctx context.Context, shown Shown, reason string) (*client.Order, error) {
	return c.press(ctx, shown, events.Declined{Reason: reason}, command(c, decide.Decline, decide.Objection{Order: shown.Order, Reason: reason}))
}

// RevokeShown is [Caller.Revoke] for a button.
func (c *Caller) RevokeShown(ctx context.Context, shown Shown, reason string) (*client.Order, error) {
	return c.press(ctx, shown, events.Revoked{Reason: reason}, c.withdraws(command(c, decide.Revoke, decide.Objection{Order: shown.Order, Reason: reason})))
}

// FlagShown is [Caller.Flag] for a button.
func (c *Caller) FlagShown(ctx context.Context, shown Shown, reason string) (*client.Order, error) {
	return c.press(ctx, shown, events.Flagged{Reason: reason}, c.withdraws(command(c, decide.Flag, decide.Objection{Order: shown.Order, Reason: reason})))
}

// ResolveShown resolves an order only in the status that was shown.
func (c *Caller) ResolveShown(ctx context.Context, shown Shown, status events.Status, evidence, reference string) (*client.Order, error) {
	return c.press(ctx, shown, events.Settled{Outcome: events.Outcome{Status: status, Evidence: evidence, Reference: reference}}, command(c, decide.Resolve, decide.Resolution{
		Order: shown.Order, Digest: shown.Digest, Status: status, Evidence: evidence, Reference: reference, Shown: shown.Status,
	}))
}

// AdjustShown corrects only the cost that was shown.
func (c *Caller) AdjustShown(ctx context.Context, shown Shown, amount, evidence string) (*client.Order, error) {
	order, err := c.Order(ctx, shown.Order, "")
	if err != nil {
		return order, err
	}
	to, err := events.Currency(order.Currency).Parse(amount)
	if err != nil {
		shown.Sequence = 0 // it repeats nothing, and the rule says what is wrong with it
	}
	return c.press(ctx, shown, events.Adjusted{To: to, Evidence: evidence}, command(c, decide.Adjust, decide.Adjustment{Order: shown.Order, Amount: amount, Evidence: evidence, Shown: shown.Cost}))
}

// press commits a button's command, which is meant to log an event like meant.
// If the rule does nothing, the log says whether this very press was made before.
func (c *Caller) press(ctx context.Context, shown Shown, meant events.Event, command ledger.Command) (*client.Order, error) {
	rule, acted := command.Decide, false
	command.Decide = func(s *decide.State) ([]events.Event, error) {
		list, err := rule(s)
		acted = len(list) > 0
		return list, err
	}
	order, refused := c.change(ctx, shown.Order, command)
	if shown.Sequence == 0 || acted || refused != nil && refusal.CodeOf(refused) != refusal.NotEligible {
		return order, refused
	}
	order, err := c.Order(ctx, shown.Order, "")
	if err != nil {
		return order, err
	}
	since, err := c.eventsSince(ctx, shown)
	if err != nil {
		return nil, refusal.New(refusal.Unavailable, "This press changed nothing. Read the order to see where it stands.")
	}
	_, wanted := deedOf(meant)
	var happened []string
	for _, event := range since {
		by, done := deedOf(event)
		if by == c.credential.Name && done == wanted {
			return order, nil
		}
		if done.kind != "" {
			happened = append(happened, eventtext.Tell(event, events.Currency(order.Currency)))
		}
	}
	return nil, tooLate(refused, happened)
}

// deed is what tells one press from another.
type deed struct {
	kind, words string
	status      events.Status
	reference   string
	amount      events.Amount
}

// deedOf is zero for an event that no button makes.
func deedOf(event events.Event) (by string, _ deed) {
	switch e := event.(type) {
	case events.Approved:
		return e.By, deed{kind: e.Type(), words: strings.TrimSpace(orEmpty(e.Comment))}
	case events.Declined:
		return e.By, deed{kind: e.Type(), words: e.Reason}
	case events.Revoked:
		return e.By, deed{kind: e.Type(), words: e.Reason}
	case events.Flagged:
		return e.By, deed{kind: e.Type(), words: e.Reason}
	case events.Settled:
		return e.By, deed{kind: e.Type(), words: e.Evidence, status: e.Status, reference: e.Reference}
	case events.Adjusted:
		return e.By, deed{kind: e.Type(), words: e.Evidence, amount: e.To}
	}
	return "", deed{}
}

// tooLate says what others did first, and then why the rule refused, if it did.
func tooLate(refused error, happened []string) error {
	const mostTold = 3
	told := refusal.Error{Code: refusal.NotEligible, Detail: "The order already stands so, and nothing of yours was recorded."}
	if rule, ok := errors.AsType[*refusal.Error](refused); ok {
		told = *rule
	}
	told.Detail = strings.Join(append(happened[max(0, len(happened)-mostTold):], told.Detail), " ")
	return &told
}

// eventsSince lists an order's latest events that its page could not show, oldest first.
func (c *Caller) eventsSince(ctx context.Context, shown Shown) (list []events.OrderEvent, err error) {
	sequence, err := c.authorize(ctx, decide.ToReadAll)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, viewPatience)
	defer cancel()
	commits, err := c.tenant.Views.Commits(ctx, sequence, shown.Order)
	first, _ := slices.BinarySearch(commits, shown.Sequence+1)
	for _, at := range commits[max(first, len(commits)-2*historyEnds):] {
		commit, err := c.tenant.commitAt(ctx, at)
		if err != nil {
			return nil, err
		}
		for _, event := range commit.Events {
			if e, ok := event.(events.OrderEvent); ok && e.OrderID() == shown.Order {
				list = append(list, e)
			}
		}
	}
	return list, err
}

// StopShownMandate declines or revokes a mandate for a button, and says so if another's word stands and not the caller's.
func (c *Caller) StopShownMandate(ctx context.Context, id string, decline bool, reason string) (client.Mandate, error) {
	stop := c.RevokeMandate
	if decline {
		stop = c.DeclineMandate
	}
	m, err := stop(ctx, id, client.ReasonRequest{Reason: reason})
	if err == nil && (m.DecidedBy != c.credential.Name || m.Reason != reason) {
		err = refusal.New(refusal.NotEligible, "%s had already %s it, and nothing of yours was recorded.", cmp.Or(m.DecidedBy, "The service"), strings.ToLower(string(m.Status)))
	}
	return m, err
}
