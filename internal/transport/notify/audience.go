package notify

import (
	"context"
	"fmt"
	"slices"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/service"
	"github.com/countersign-ledger/countersign/projections"
)

// A channel shows cards to people.
type channel interface {
	// send says where the message is, if it can be changed later. The occasion
	// is the same at each try of one message, and may be empty.
	send(ctx context.Context, occasion string, c card) (posted, error)
}

// posted is where a message is: in Telegram its id, and in Slack its conversation and timestamp.
type posted struct {
	Message      int    `json:"message,omitzero"`
	Conversation string `json:"conversation,omitzero"`
	Timestamp    string `json:"timestamp,omitzero"`
}

// An editor is a channel whose messages have ids.
type editor interface {
	edit(ctx context.Context, message posted, c card) error
}

// told is what an audience has heard of an open order.
type told struct {
	Asked bool `json:"asked,omitzero"`
	// posted is the latest message that asked, and Earlier those that a reminder or an escalation followed.
	posted
	Earlier   [2]posted `json:"earlier,omitzero"`
	Reminded  bool      `json:"reminded,omitzero"`
	Escalated bool      `json:"escalated,omitzero"`
	// Shown is the fingerprint of what the message says.
	Shown  string `json:"shown,omitzero"`
	Warned bool   `json:"warned,omitzero"`
	// Stalled is set once they know that its sends keep failing.
	Stalled bool `json:"stalled,omitzero"`
	// Held is set while the message shows a hold, a passed budget or a first approval, which may end with no event of the order's.
	Held bool `json:"held,omitzero"`
	// Renewal names the hold over which they were last asked again.
	Renewal string `json:"renewal,omitzero"`
	// AgentRevoked is set once they are up to date with the revocation of the proposing token.
	AgentRevoked bool `json:"agent_revoked,omitzero"`
}

// audience is a chat, a mailbox or a Slack channel. It is told of an order as that stands
// at each attempt, so a question that was decided meanwhile is never sent.
type audience struct {
	source  *service.Notifications
	store   *store
	retrier *retrier
	channel channel
	prefix  string
	// reader is zero unless there is just one.
	reader projections.Credential
	// notices has the account notices that it has heard.
	notices  marks
	outdated *outdated
	// known caches the store, and holds what was sent while that could not be written.
	known map[string]told
	// dropped is the order at which the last pass stopped short, and droppedMandate the mandate.
	dropped, droppedMandate string
	// recalledMandates is set once known has every mandate that the store has.
	recalledMandates bool
	// refreshed counts the readings of mandates that it has been asked about, which take turns.
	refreshed int
}

func newAudience(f follower, name string, reader projections.Credential, m channel) *audience {
	prefix := f.store.history + "told." + name + "."
	return &audience{
		source: f.source, store: f.store, retrier: f.retrier, channel: m, prefix: prefix, reader: reader,
		known: map[string]told{}, notices: marks{store: f.store, prefix: prefix + "notice."}, outdated: &outdated{added: make(signal, 1)},
	}
}

func (*audience) reached(context.Context, uint64) error { return nil }

func (a *audience) catchUp(ctx context.Context, _ bool) error {
	if err := a.catchUpOnNotices(ctx); err != nil {
		return err
	}
	if err := a.catchUpOnObserving(ctx); err != nil {
		return err
	}
	if err := a.catchUpOnMandates(ctx); err != nil {
		return err
	}
	stale := a.outdated.take()
	waiting, err := a.source.Waiting(ctx)
	if err != nil {
		return err
	}
	// A chat that refuses one may refuse the rest, so they wait for the next round, and go first in it.
	after := slices.IndexFunc(waiting, func(order service.Pending) bool { return order.ID == a.dropped }) + 1
	for _, order := range slices.Concat(waiting[after:], waiting[:after]) {
		t := a.known[order.ID]
		unchanged := t.Asked && !t.Held && !order.Beyond && order.Status == events.StatusDraft && t.AgentRevoked == order.AgentRevoked
		if unchanged && !stale[order.ID] && a.owed(t, a.source.Overdue(order.CreatedAt)) == "" {
			continue
		}
		if dropped, err := a.afterNotices(ctx, func() error { return a.update(ctx, order.ID) }); dropped || err != nil {
			a.dropped = order.ID
			return err
		}
	}
	return nil
}

func (a *audience) take(ctx context.Context, sequence uint64, item service.NewsItem) (bool, error) {
	_, err := a.retrier.deliverOrDrop(ctx, func() error {
		if item.Mandate != "" {
			return a.updateMandate(ctx, item.Mandate)
		}
		if item.Alarm == nil {
			return a.update(ctx, item.Order)
		}
		_, err := a.channel.send(ctx, fmt.Sprint("alarm ", sequence, item.Index), alarmCard(*item.Alarm, a.source.OrderURL(item.Alarm.Order)))
		return err
	})
	return item.Alarm != nil, err
}

// update brings the audience up to date with an order.
func (a *audience) update(ctx context.Context, id string) error {
	was, err := a.recall(ctx, id)
	if err != nil {
		return err
	}
	notice, err := a.source.Notice(ctx, id, a.reader.ID)
	if err != nil {
		return err
	}
	now, failed := a.tell(ctx, was, notice)
	return a.remember(ctx, id, was, now, notice.Over, failed)
}

// remember keeps what has been told, until nothing more is owed. It passes on a failure to tell.
func (a *audience) remember(ctx context.Context, id string, was, now told, over bool, failed error) error {
	switch {
	case failed == nil && over && now != (told{}):
		delete(a.known, id)
		return a.store.remove(ctx, a.prefix+id)
	case now != was:
		a.known[id] = now
		if err := a.store.put(ctx, a.prefix+id, now); err != nil {
			return err
		}
	}
	return failed
}

func (a *audience) recall(ctx context.Context, id string) (told, error) {
	t, cached := a.known[id]
	if cached {
		return t, nil
	}
	revision, err := a.store.get(ctx, a.prefix+id, &t)
	if revision != 0 && err == nil {
		a.known[id] = t
	}
	return t, err
}

// tell returns what has been told, even if it fails half way.
func (a *audience) tell(ctx context.Context, t told, notice service.OrderNotice) (told, error) {
	if notice.Stuck && !notice.Renews && !t.Warned {
		if _, err := a.channel.send(ctx, notice.ID+" unknown", unknownCard(notice.Order)); err != nil {
			return t, err
		}
		t.Warned = true
	}
	if notice.Stalled && !t.Stalled {
		if _, err := a.channel.send(ctx, notice.ID+" stalled", stalledCard(notice.Order, notice.WhyStalled)); err != nil {
			return t, err
		}
		t.Stalled = true
	}
	c, renewal := orderCard(notice, a.source.Zone()), renewalOf(notice)
	var err error
	switch {
	case renewal != "" && renewal != t.Renewal:
		// An edit makes no phone ring, so the old message gives way to a new one.
		notice.Renews = false
		if t, err = a.amend(ctx, t, orderCard(notice, a.source.Zone())); err == nil {
			t, err = a.renew(ctx, t, c, renewal)
		}
	case notice.Asks:
		t, err = a.put(ctx, t, c, notice.Overdue)
	default:
		t, err = a.amend(ctx, t, c)
	}
	if err == nil && t.Asked {
		t.Renewal, t.AgentRevoked = renewal, notice.AgentRevoked
		t.Held = notice.Hold != "" || notice.Beyond != "" || c.effect == "held" || notice.Status == events.StatusDraft && len(notice.Approvals) > 0
	}
	return t, err
}

func renewalOf(notice service.OrderNotice) string {
	if !notice.Renews {
		return ""
	}
	return fmt.Sprint(notice.Hold, "/", notice.ApprovalExpiresAt.Unix())
}

func (a *audience) renew(ctx context.Context, t told, c card, renewal string) (told, error) {
	message, err := a.channel.send(ctx, c.id+" "+renewal, c)
	if err == nil {
		t.Asked, t.posted, t.Earlier, t.Shown = true, message, [2]posted{}, c.fingerprint()
	}
	return t, err
}

// amend changes the messages that asked, if they can be changed.
func (a *audience) amend(ctx context.Context, t told, c card) (told, error) {
	e, editable := a.channel.(editor)
	if !editable || !t.Asked || t.Shown == c.fingerprint() {
		return t, nil
	}
	for _, message := range append([]posted{t.posted}, t.Earlier[:]...) {
		if message == (posted{}) {
			break
		}
		if err := e.edit(ctx, message, c); err != nil {
			return t, err
		}
	}
	t.Shown = c.fingerprint()
	return t, nil
}
