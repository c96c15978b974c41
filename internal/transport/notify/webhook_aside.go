package notify

import (
	"context"
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/events"
)

// maxAside keeps the list within one value of the store. Past it, later messages wait.
const maxAside = 500

// notice is one message to a webhook, but for the order, which is read as it is sent.
type notice struct {
	ID     string        `json:"id"`
	Order  string        `json:"order"`
	Status events.Status `json:"status"`
	At     time.Time     `json:"at"`
	// Mandate and its status are set in place of the order's.
	Mandate       string               `json:"mandate,omitzero"`
	MandateStatus events.MandateStatus `json:"mandate_status,omitzero"`
	// Again is set on a reminder or an escalation, and says which.
	Again string `json:"again,omitzero"`
	// Refused is when it was set aside.
	Refused time.Time `json:"refused"`
}

// offer delivers a notice, or sets it aside if it is refused. A refusal may come
// from a receiver that is being deployed or has the wrong secret, so the notice
// is kept; or from this one message, so the later ones go on.
func (w *webhook) offer(ctx context.Context, n notice) error {
	if err := w.retryAside(ctx, 1); err != nil {
		return err
	}
	if slices.ContainsFunc(w.aside, func(kept notice) bool { return kept.ID == n.ID }) {
		return nil
	}
	failed, err := w.retrier.deliver(ctx, func() error { return w.sendNotice(ctx, n) })
	switch {
	case failed == nil:
		return err
	case !failed.refused:
		w.retrier.log.Error("a notification was given up", "error", failed)
		return nil
	case len(w.aside) >= maxAside:
		return failed
	}
	w.retrier.log.Warn("a notification was refused, and is set aside to be tried again", "error", failed)
	n.Refused = time.Now()
	return w.keepAside(ctx, append(slices.Clone(w.aside), n))
}

// retryAside tries what was set aside, oldest first, until some have failed.
func (w *webhook) retryAside(ctx context.Context, failures int) error {
	if !w.loaded {
		if _, err := w.store.get(ctx, w.asideKey, &w.aside); err != nil {
			return err
		}
		w.loaded = true
	}
	var left []notice
	for _, n := range w.aside {
		if len(left) >= failures {
			left = append(left, n)
			continue
		}
		switch err := w.sendNotice(ctx, n); {
		case err == nil:
		case ctx.Err() == nil && time.Since(n.Refused) > giveUpAfter:
			w.retrier.log.Error("a notification was given up", "error", err)
		default:
			if left = append(left, n); !refused(err) {
				failures = 0 // the rest would each wait for the same fault
			}
		}
	}
	if len(left) == len(w.aside) {
		return nil
	}
	return w.keepAside(ctx, left)
}

func (w *webhook) keepAside(ctx context.Context, list []notice) error {
	err := w.store.put(ctx, w.asideKey, list)
	if err == nil {
		w.aside = list
	}
	return err
}
