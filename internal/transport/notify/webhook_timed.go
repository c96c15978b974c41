package notify

import (
	"context"
	"fmt"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/service"
)

// timed is what a webhook is owed though no event says so: reminders, and the end of a
// mandate that nobody acted on. It waits until the webhook has followed the log as far
// as when it was found, so that it comes after all that happened before it.
type timed struct {
	owed  []notice
	after uint64
	// reminded has the ids of the reminders and escalations that were sent, while their questions are open.
	reminded marks
	// openMandates has those whose end it has yet to hear of.
	openMandates marks
}

// findTimed looks for what is owed. A channel that is new, or is named again, gets no history.
func (w *webhook) findTimed(ctx context.Context, fresh bool) error {
	if len(w.timed.owed) > 0 {
		return nil
	}
	if err := w.timed.reminded.load(ctx); err != nil {
		return err
	}
	waiting, err := w.source.Waiting(ctx)
	if err != nil {
		return err
	}
	mandates, err := w.source.OpenMandates(ctx)
	if err != nil {
		return err
	}
	var owed []notice
	standing, open, now := map[string]bool{}, map[string]bool{}, w.source.Now()
	question := func(n notice, asked time.Time) {
		due := w.source.Overdue(asked)
		for _, n.Again = range []string{reminder, escalation} {
			n.ID, n.At = fmt.Sprintf("msg_%s%s_%s", n.Order, n.Mandate, n.Again), now
			if standing[n.ID] = true; n.due(due) && !w.timed.reminded.has[n.ID] {
				owed = append(owed, n)
			}
		}
	}
	for _, m := range mandates {
		if open[m.ID] = true; m.Status == events.MandateStatusDraft {
			question(notice{Mandate: m.ID, MandateStatus: m.Status}, m.CreatedAt)
		}
		if err := w.timed.openMandates.set(ctx, m.ID, true); err != nil {
			return err
		}
	}
	for _, order := range waiting {
		if order.Status == events.StatusDraft {
			question(notice{Order: order.ID, Status: order.Status}, order.CreatedAt)
		}
	}
	if fresh {
		if err := w.timed.openMandates.keepOnly(ctx, open); err != nil {
			return err
		}
	}
	ended, err := w.timed.openMandates.others(ctx, open)
	if err != nil {
		return err
	}
	for _, id := range ended {
		owed = append(owed, notice{Mandate: id})
	}
	w.timed.owed, w.timed.after = owed, w.source.Sequence()
	return w.timed.reminded.keepOnly(ctx, standing)
}

// due reports whether a notice is wanted, given what its question is owed.
func (n notice) due(owed policy.Overdue) bool {
	return n.Again == "" || n.Again == reminder && owed.Remind || n.Again == escalation && len(owed.EscalateTo) > 0
}

func (n notice) escalatedTo(owed policy.Overdue) []string {
	if n.Again != escalation {
		return nil
	}
	return owed.EscalateTo
}

func (w *webhook) reached(ctx context.Context, sequence uint64) error {
	for ; len(w.timed.owed) > 0 && sequence >= w.timed.after; w.timed.owed = w.timed.owed[1:] {
		post := w.postAgain
		if w.timed.owed[0].Again == "" {
			post = w.postEnd
		}
		if err := post(ctx, w.timed.owed[0]); err != nil {
			return err
		}
	}
	return nil
}

// postAgain leaves an escalation owed while none of those named could approve the order.
func (w *webhook) postAgain(ctx context.Context, n notice) error {
	if n.Order != "" {
		if report, err := w.source.Notice(ctx, n.Order, ""); err != nil || !n.due(report.Overdue) {
			return err
		}
	}
	if err := w.offer(ctx, n); err != nil {
		return err
	}
	return w.timed.reminded.set(ctx, n.ID, true)
}

// postEnd tells of a mandate's end, unless an event has told of it meanwhile.
func (w *webhook) postEnd(ctx context.Context, n notice) error {
	if !w.timed.openMandates.has[n.Mandate] {
		return nil
	}
	m, err := w.source.MandateNotice(ctx, n.Mandate, "")
	if err == nil && !m.Status.Open() {
		_, err = w.takeMandate(ctx, service.NewsItem{Mandate: m.ID, MandateStatus: m.Status, At: m.ClosedAt})
	}
	return err
}
