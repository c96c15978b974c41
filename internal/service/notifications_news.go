package service

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
	"github.com/countersign-ledger/countersign/projections"
)

// News is what one message of the log has to tell, in order.
type News struct {
	Sequence uint64
	Items    []NewsItem
	// AffectsOthers is set if it may have changed the standing of orders that it does not name.
	AffectsOthers bool
}

// NewsItem is one event. Just one of Order, Mandate, Alarm and Policy is set.
type NewsItem struct {
	// Index is its place in the commit.
	Index int
	At    time.Time
	Order string
	// Status is set if the event changed the order's.
	Status events.Status
	// Mandate is set only with the status that the event gave it.
	Mandate       string
	MandateStatus events.MandateStatus
	Alarm         *client.Alarm
	Policy        *policy.Policy
}

// News yields the messages after a sequence as they arrive, until ctx ends.
func (n *Notifications) News(ctx context.Context, after uint64) iter.Seq2[News, error] {
	return func(yield func(News, error) bool) {
		var toldOfStray time.Time
		for message, err := range n.tenant.Log.Follow(ctx, after) {
			news := News{Sequence: message.Sequence}
			if err == nil {
				err = n.fill(ctx, &news, message, &toldOfStray)
			}
			if ctx.Err() != nil || !yield(news, err) || err != nil {
				return
			}
		}
	}
}

// strayPause is the least time between two alarms for strays, which need no key to publish.
const strayPause = time.Hour

func (n *Notifications) fill(ctx context.Context, news *News, message events.Message, toldOfStray *time.Time) error {
	commit, err := n.tenant.commitOf(message)
	if errors.Is(err, events.ErrStray) {
		if now := n.tenant.Ledger.Now(); now.Sub(*toldOfStray) >= strayPause {
			*toldOfStray = now
			detail := fmt.Sprintf("Something else published message %d of the log, with no effect. Any more within the hour are only counted among the alarms.", message.Sequence)
			news.Items = []NewsItem{{At: now, Alarm: new(presentAlarm(state.Alarm{Kind: "stray", Count: 1, At: now, Detail: detail}))}}
		}
		return nil
	}
	if err != nil {
		return err
	}
	news.AffectsOthers = slices.ContainsFunc(commit.Events, affectsOthers)
	news.Items, err = n.itemsOf(ctx, commit)
	return err
}

func affectsOthers(event events.Event) bool {
	switch event.(type) {
	case events.PolicySet, events.ChangeProposed, events.ChangeAccepted, events.TokenRevoked:
		return true
	}
	return false
}

func (n *Notifications) itemsOf(ctx context.Context, commit events.Commit) (items []NewsItem, err error) {
	for i, event := range commit.Events {
		item := NewsItem{Index: i, At: commit.Time}
		switch e := event.(type) {
		case events.PolicySet:
			item.Policy, err = policy.Parse([]byte(e.Source))
		case events.OrderEvent:
			item.Order = e.OrderID()
			item.Status, err = n.statusAfter(ctx, e, commit.Events[i+1:])
		case events.MandateEvent:
			item.Mandate = e.MandateID()
			item.MandateStatus, err = n.mandateStatusAfter(ctx, e, commit.Time)
		case events.Undelivered: // it has only its alarm to tell
		default:
			continue
		}
		if err != nil {
			return nil, err
		}
		if item.Order != "" || item.MandateStatus != "" || item.Policy != nil {
			items = append(items, item)
		}
		report, _ := event.(events.Contradicted)
		if alarm, raised := state.AlarmOf(event, commit.Time); raised && !report.Again {
			items = append(items, NewsItem{Index: i, At: commit.Time, Alarm: new(presentAlarm(alarm))})
		}
	}
	return items, nil
}

// statusAfter is the status that an event gave its order, or none if it left that alone.
func (n *Notifications) statusAfter(ctx context.Context, event events.OrderEvent, later []events.Event) (events.Status, error) {
	switch e := event.(type) {
	case events.Proposed:
		return events.StatusDraft, nil
	case events.Reserved:
		return events.StatusApproved, nil
	case events.Declined:
		return events.StatusDeclined, nil
	case events.Expired:
		return events.StatusExpired, nil
	case events.Admitted:
		return events.StatusSending, nil
	case events.Uncertain:
		return events.StatusUnknown, nil
	case events.Settled:
		return e.Status, nil
	case events.NothingSent:
		if releasesNext(e.Order, later) {
			return events.StatusRevoked, nil
		}
		return events.StatusApproved, nil
	case events.Revoked:
		if releasesNext(e.Order, later) {
			return events.StatusRevoked, nil
		}
		return n.revokedDraft(ctx, e.Order)
	}
	return "", nil
}

func releasesNext(order string, later []events.Event) bool {
	if len(later) == 0 {
		return false
	}
	released, ok := later[0].(events.Released)
	return ok && released.Order == order
}

// revokedDraft tells a draft, which a revocation closes, from an order in flight, which it does not.
func (n *Notifications) revokedDraft(ctx context.Context, id string) (events.Status, error) {
	order, err := ledger.Get(ctx, n.tenant.Ledger, func(s *decide.State) *projections.Order { return s.Order(id) })
	if order != nil && order.ReservedAt.IsZero() {
		return events.StatusRevoked, err
	}
	return "", err
}
