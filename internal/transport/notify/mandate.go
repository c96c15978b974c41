package notify

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/service"
)

// mandateKey begins the key of what an audience has heard of a mandate.
const mandateKey = "mandate."

// refreshedInARound bounds the questions that are read again though they have been
// put, since each reading tries the mandate against its agent's waiting orders.
const refreshedInARound = 20

// catchUpOnMandates puts the open questions, and closes those that ended with no event.
func (a *audience) catchUpOnMandates(ctx context.Context) error {
	if err := a.recallMandates(ctx); err != nil {
		return err
	}
	drafts, err := a.source.DraftMandates(ctx)
	if err != nil {
		return err
	}
	var ids, put []string
	waits := map[string]bool{}
	for _, draft := range drafts {
		waits[draft.ID] = true
		if t := a.known[mandateKey+draft.ID]; t.Asked && a.owed(t, a.source.Overdue(draft.CreatedAt)) == "" {
			put = append(put, draft.ID)
		} else {
			ids = append(ids, draft.ID)
		}
	}
	for range min(len(put), refreshedInARound) {
		ids = append(ids, put[a.refreshed%len(put)])
		a.refreshed++
	}
	for _, key := range slices.Sorted(maps.Keys(a.known)) {
		if id, ok := strings.CutPrefix(key, mandateKey); ok && !waits[id] {
			ids = append(ids, id)
		}
	}
	after := slices.Index(ids, a.droppedMandate) + 1
	for _, id := range slices.Concat(ids[after:], ids[:after]) {
		if dropped, err := a.afterNotices(ctx, func() error { return a.updateMandate(ctx, id) }); dropped || err != nil {
			a.droppedMandate = id
			return err
		}
	}
	return nil
}

// recallMandates reads, once, the questions that were put before this audience started.
func (a *audience) recallMandates(ctx context.Context) error {
	if a.recalledMandates {
		return nil
	}
	keys, err := a.store.keys(ctx, a.prefix+mandateKey)
	for _, key := range keys {
		if err == nil {
			_, err = a.recall(ctx, strings.TrimPrefix(key, a.prefix))
		}
	}
	a.recalledMandates = err == nil
	return err
}

// updateMandate asks about a draft, and changes the message once more to give the answer.
func (a *audience) updateMandate(ctx context.Context, id string) error {
	was, err := a.recall(ctx, mandateKey+id)
	if err != nil {
		return err
	}
	notice, err := a.source.MandateNotice(ctx, id, a.reader.ID)
	if err != nil {
		return err
	}
	var now told
	var failed error
	if c := mandateCard(notice.Mandate, a.source.Zone()); notice.Asks {
		now, failed = a.put(ctx, was, c, notice.Overdue)
	} else {
		now, failed = a.amend(ctx, was, c)
	}
	return a.remember(ctx, mandateKey+id, was, now, notice.Status != events.MandateStatusDraft, failed)
}

func mandateCard(m client.Mandate, zone *time.Location) card {
	c := card{link: m.URL, subject: aMandate, summary: quote("Warning", m.Widens, "What", m.Description, "Agent", m.Agent)}
	for _, sentence := range m.Sentences {
		c.details = append(c.details, quote("Term", sentence)...)
	}
	for _, tool := range m.Covers {
		c.details = append(c.details, quote("Covers", coverage(tool))...)
	}
	c.details = append(c.details, quote("Its stated purpose, unchecked", m.Purpose)...)
	if m.Status != events.MandateStatusDraft {
		c.title = fmt.Sprintf("%s: a mandate for up to %s", answerTo(m), m.UpTo())
		c.summary = append(c.summary, quote("Approved by", approvers(m.Approvals), "Decided by", m.DecidedBy, "Reason", m.Reason,
			"Replaced by mandate", m.SupersededBy, "Mandate", m.ID)...)
		return c
	}
	c.title, c.id, c.digest = fmt.Sprintf("Approve a mandate for up to %s?", m.UpTo()), m.ID, m.Digest
	c.summary = append(c.summary, quote("Replaces mandate", m.Supersedes, "Answer by", moment(m.QuestionExpiresAt, zone))...)
	for _, order := range m.WouldTake {
		c.details = append(c.details, quote("Would let go", fmt.Sprintf("%s %s, %s", order.Amount, m.Currency, order.Description))...)
	}
	c.offer(m.May)
	return c
}

// answerTo stays true whatever becomes of the mandate, since its message is not changed again.
func answerTo(m client.Mandate) string {
	if m.Status == events.MandateStatusActive {
		return "APPROVED"
	}
	return string(m.Status)
}

func coverage(tool client.CoveredTool) string {
	if tool.Destination == "" {
		return tool.Tool + ", run by the agent"
	}
	return tool.Tool + ", sent to " + tool.Destination
}

// mandateOutcome answers whoever decided on a mandate in a chat.
func mandateOutcome(m client.Mandate, err error) (card, error) {
	return card{title: fmt.Sprintf("The mandate is %s.", m.Status), link: m.URL, subject: aMandate}, err
}

type mandateChange struct {
	Account string               `json:"account"`
	Status  events.MandateStatus `json:"status"`
	// Mandate is as it stands when it is sent, which may be further on than Status.
	Mandate client.Mandate `json:"mandate"`
	To      []string       `json:"to,omitempty"`
}

// postDraftMandates gives a new webhook the open questions.
func (w *webhook) postDraftMandates(ctx context.Context) error {
	drafts, err := w.source.DraftMandates(ctx)
	for _, m := range drafts {
		if err == nil {
			_, err = w.takeMandate(ctx, service.NewsItem{Mandate: m.ID, MandateStatus: m.Status, At: m.CreatedAt})
			w.caughtUp[mandateKey+m.ID] = err == nil
		}
	}
	return err
}

// takeMandate names a message by the status, which a mandate reaches only once.
func (w *webhook) takeMandate(ctx context.Context, item service.NewsItem) (bool, error) {
	if item.MandateStatus == events.MandateStatusDraft && w.caughtUp[mandateKey+item.Mandate] {
		return false, nil
	}
	id := fmt.Sprintf("msg_%s_%s", item.Mandate, item.MandateStatus)
	if err := w.offer(ctx, notice{ID: id, Mandate: item.Mandate, MandateStatus: item.MandateStatus, At: item.At}); err != nil {
		return true, err
	}
	return true, w.timed.openMandates.set(ctx, item.Mandate, item.MandateStatus.Open())
}

func (w *webhook) sendMandate(ctx context.Context, n notice) error {
	report, err := w.source.MandateNotice(ctx, n.Mandate, "")
	if err != nil || !n.due(report.Overdue) {
		return err
	}
	kind := "mandate." + cmp.Or(n.Again, strings.ToLower(string(n.MandateStatus)))
	return w.send(ctx, n.ID, payload{kind, n.At, mandateChange{w.Account, n.MandateStatus, report.Mandate, n.escalatedTo(report.Overdue)}})
}
