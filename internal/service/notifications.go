package service

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
	"github.com/countersign-ledger/countersign/projections"
)

// Notifications is what a notifier may know of an account. It changes nothing but
// the alarms, and never holds a private value.
type Notifications struct {
	service *Service
	tenant  *tenant
}

// Notifications returns an account's.
func (s *Service) Notifications(ctx context.Context, account string) (*Notifications, error) {
	t, err := s.tenant(ctx, account)
	if err != nil {
		return nil, err
	}
	return &Notifications{service: s, tenant: t}, nil
}

// Now is the time on the account's clock.
func (n *Notifications) Now() time.Time { return n.tenant.Ledger.Now() }

// Zone is the account's time zone.
func (n *Notifications) Zone() *time.Location { return n.tenant.rules.Load().Zone() }

// Sequence is that of the log's latest message.
func (n *Notifications) Sequence() uint64 { return n.tenant.Ledger.Head().Sequence }

// Watch tells of the policy's channels now, and whenever they, the chats or the account's
// notices may have changed. changed runs in the commit loop, so it must not block.
func (n *Notifications) Watch(ctx context.Context, changed func([]policy.Channel)) error {
	n.tenant.Ledger.Watch(func(s *decide.State, list []events.Event) {
		for _, event := range list {
			switch event.(type) {
			case events.PolicySet, events.TokenIssued, events.TokenRevoked, events.ChangeProposed:
				changed(s.Rules.Notify)
			}
		}
	})
	_, err := n.tenant.Ledger.Read(ctx, func(s *decide.State) error { changed(s.Rules.Notify); return nil })
	return err
}

// Channels lists the notify entries of the installed policy.
func (n *Notifications) Channels() []policy.Channel { return n.tenant.rules.Load().Notify }

// History is empty for a log that was never restored, and otherwise names its last restore.
func (n *Notifications) History(ctx context.Context) (name string, err error) {
	restores, err := ledger.Get(ctx, n.tenant.Ledger, func(s *decide.State) projections.Restores { return s.Restores })
	if restores.Count > 0 {
		name = fmt.Sprintf("restored-%d.", restores.Last.UnixMilli())
	}
	return name, err
}

// Chat is an operator's identity with a provider.
type Chat struct {
	projections.Credential
	// Ended is set if it has been revoked or replaced, or has expired.
	Ended bool
}

// Chats lists the identities that the policy's operators have, or have had, with a provider. Each comes once.
func (n *Notifications) Chats(ctx context.Context, provider string) ([]Chat, error) {
	return ledger.Get(ctx, n.tenant.Ledger, func(s *decide.State) []Chat {
		chats := map[events.Identity]Chat{}
		for _, c := range s.Credentials() {
			if known, has := chats[c.Identity]; c.Identity.Provider == provider && AmongOperators(s.Rules, c) && (!has || known.Ended) {
				chats[c.Identity] = Chat{c, !decide.Decides(s, c)}
			}
		}
		return slices.Collect(maps.Values(chats))
	})
}

// AmongOperators reports whether a policy that the news told of would have a person hear of orders.
func AmongOperators(p *policy.Policy, person projections.Credential) bool {
	return slices.Contains(p.Limits.Operators, person.Name)
}

// Until returns a context that ends when a credential expires.
func (n *Notifications) Until(ctx context.Context, credential projections.Credential) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	n.tenant.onExpiry(ctx, credential, cancel)
	return ctx, cancel
}

// Pending is an order that may need a person.
type Pending struct {
	*projections.Order
	AgentRevoked bool
	// Beyond is set for a draft that passes a budget which a person may pass.
	Beyond bool
}

// Waiting lists the orders that may need a person, oldest first.
func (n *Notifications) Waiting(ctx context.Context) ([]Pending, error) {
	orders, err := ledger.Get(ctx, n.tenant.Ledger, func(s *decide.State) (orders []Pending) {
		for order := range s.OpenOrders() {
			if order.Active() && order.Status != events.StatusSending && !decide.LeftToReceiver(s, order) {
				orders = append(orders, Pending{order, decide.AgentRevoked(s, order), order.Status == events.StatusDraft && decide.Beyond(s, order, decide.Hold{}) != ""})
			}
		}
		return orders
	})
	slices.SortStableFunc(orders, func(a, b Pending) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return orders, err
}

// OrderNotice is an order as it stands, and what it wants of a reader.
type OrderNotice struct {
	client.Order
	// Asks is set for a question that the reader may answer.
	Asks bool
	// Renews is set for a held order that the reader's approval would help on.
	Renews bool
	// Stuck is set for an UNKNOWN order that will not be sent again by itself.
	Stuck bool
	// Stalled is set for an order that is still being tried, and has long failed. WhyStalled says how.
	Stalled    bool
	WhyStalled string
	// Overdue is what a question is owed for going unanswered.
	Overdue policy.Overdue
	// Over is set once nothing more is owed to the order.
	Over bool
}

// Notice reads an order for the holder of a credential or, given none, for operators at large.
func (n *Notifications) Notice(ctx context.Context, id, credential string) (OrderNotice, error) {
	var seen orderView
	var notice OrderNotice
	sequence, err := n.tenant.Ledger.Read(ctx, func(s *decide.State) error {
		order, err := decide.Find(s, projections.Credential{}, id)
		if err != nil {
			return err
		}
		seen = viewOf(s, order)
		wants := decide.WantOf(s, nil, order, seen.hold)
		if credential != "" {
			seen.options = decide.OptionsOf(s, s.Credential(credential), order, seen.hold)
			wants = seen.options.Wants
		}
		concerned := wants != decide.WantOthers
		notice.Asks, notice.Renews = concerned && wants != "" && order.Status == events.StatusDraft, wants == decide.WantReapprove
		notice.Stuck = concerned && order.Status == events.StatusUnknown && seen.hold.Code != "" && seen.hold.Code != decide.HoldPending
		notice.Stalled = concerned && seen.hold.Code == "" && decide.Stalled(s, order)
		notice.WhyStalled = decide.WhyStalled(s, order)
		notice.Overdue, notice.Over = decide.OverdueOf(s, order), !order.Active()
		return nil
	})
	if err == nil {
		seen.order, err = n.tenant.whole(ctx, sequence, seen.order)
	}
	if err != nil {
		return OrderNotice{}, err
	}
	presentOrder(&notice.Order, seen)
	notice.URL = n.OrderURL(id)
	if credential != "" { // a channel that others read is shown no argument unless the policy describes it
		notice.Description = n.tenant.rules.Load().Title(seen.order.Proposed)
	}
	return notice, nil
}

// Undelivered raises the alarm for a channel that does not take its messages.
func (n *Notifications) Undelivered(ctx context.Context, event events.Undelivered) error {
	_, err := n.tenant.Ledger.Do(ctx, ledger.Command{Decide: func(*decide.State) ([]events.Event, error) { return []events.Event{event}, nil }})
	return err
}

// OrderURL is the address of an order's page.
func (n *Notifications) OrderURL(id string) string { return n.URL("/orders/" + id) }
