package notify

import (
	"context"
	"slices"
	"strings"

	"github.com/countersign-ledger/countersign/internal/core/policy"
)

// The times after the first at which a question is put.
const reminder, escalation = "reminder", "escalated"

// owed says how an overdue question is to be put to this audience again, and is empty if it is not.
// An escalation counts as the reminder too, where both have come due.
func (a *audience) owed(t told, due policy.Overdue) string {
	switch {
	case !t.Escalated && len(due.EscalateTo) > 0 && (a.reader.Name == "" || slices.Contains(due.EscalateTo, a.reader.Name)):
		return escalation
	case !t.Reminded && due.Remind:
		return reminder
	}
	return ""
}

// put asks a question that the audience may answer, unless it has been asked as often as is owed.
// An edit makes no phone ring, so each time has a new message. The earlier ones are kept up to date.
func (a *audience) put(ctx context.Context, t told, c card, due policy.Overdue) (told, error) {
	t, err := a.amend(ctx, t, c)
	again := a.owed(t, due)
	if err != nil || t.Asked && again == "" {
		return t, err
	}
	sent := c
	switch {
	case again == escalation:
		sent.title = "Escalated, since it is still unanswered. " + c.title
		sent.summary = slices.Concat(quote("Escalated to", strings.Join(due.EscalateTo, ", ")), c.summary)
	case t.Asked:
		sent.title = "Reminder: " + c.title
	}
	message, err := a.channel.send(ctx, c.id+" "+again, sent)
	if err != nil {
		return t, err
	}
	t.Earlier = [...]posted{t.posted, t.Earlier[0]}
	t.Asked, t.posted, t.Shown = true, message, c.fingerprint()
	t.Reminded, t.Escalated = t.Reminded || due.Remind, t.Escalated || again == escalation
	return t, nil
}
