// Package notify tells people and programs what happens in an account, through
// Telegram, Slack and signed webhooks, and takes operators' answers from
// Telegram. Each channel, and each chat, follows the log from a position of its
// own that is kept in JetStream, so it delivers at least once and holds up
// nothing else. Of several servers, one does this at a time.
package notify

import (
	"context"
	"log/slog"
	"net/http"
	"slices"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/send/reach"
	"github.com/countersign-ledger/countersign/internal/send/secrets"
	"github.com/countersign-ledger/countersign/internal/service"
)

// Config describes one account's notifications.
type Config struct {
	Service  *service.Service
	Account  string
	Conn     *nats.Conn
	Replicas int
	// Shared says that other servers may serve the account too.
	Shared     bool
	SecretsDir string
	// TenantsReach bounds the addresses that the policy gives.
	TenantsReach reach.Hosts
	// TelegramURL replaces the Bot API's address, if set.
	TelegramURL string
	Log         *slog.Logger
}

// Notifier serves the notify entries of one account's policy.
type Notifier struct {
	Config
	secrets *secrets.Store
	// http calls the addresses that the policy gives, and botAPI the one that the server was given.
	http, botAPI *http.Client
	feed         *service.Feed
	// channelsChanged and chatsChanged each have one listener at a time.
	channelsChanged, chatsChanged signal

	mu sync.Mutex
	// since holds the channels that the policy names, and the sequence at which each was first seen.
	since map[policy.Channel]uint64
}

// New returns a notifier, which does nothing until it is run.
func New(config Config) *Notifier {
	confined := newTransport()
	config.TenantsReach.Confine(confined, config.Account)
	return &Notifier{
		Config: config, secrets: secrets.New(config.SecretsDir, config.Account), http: newClient(confined), botAPI: newClient(newTransport()),
		channelsChanged: make(signal, 1), chatsChanged: make(signal, 1),
	}
}

// Run delivers until ctx ends. While the policy names no channel it only waits.
func (n *Notifier) Run(ctx context.Context) {
	defer n.http.CloseIdleConnections()
	defer n.botAPI.CloseIdleConnections()
	// An account that cannot start is reported by whatever starts it.
	if persist(ctx, slog.New(slog.DiscardHandler), func() (err error) {
		n.feed, err = n.Service.Feed(ctx, n.Account)
		return err
	}) != nil {
		return
	}
	n.feed.Ledger().Watch(n.notice)
	_ = persist(ctx, n.Log, func() error { // fails only when ctx ends
		_, err := n.feed.Ledger().Read(ctx, func(s *decide.State) error { n.adopt(s.Rules); return nil })
		return err
	})
	for n.channelsChanged.wait(ctx) {
		for len(n.channels()) > 0 && ctx.Err() == nil {
			_ = persist(ctx, n.Log, func() error { return n.takeTurn(ctx) })
		}
	}
}

// notice runs in the ledger's loop.
func (n *Notifier) notice(s *decide.State, list []events.Event) {
	for _, event := range list {
		switch event.(type) {
		case events.PolicySet:
			n.adopt(s.Rules)
			n.chatsChanged.raise()
		case events.TokenIssued, events.TokenRevoked:
			n.chatsChanged.raise()
		}
	}
}

func (n *Notifier) adopt(rules *policy.Policy) {
	n.mu.Lock()
	defer n.mu.Unlock()
	since := map[policy.Channel]uint64{}
	for _, channel := range rules.Notify {
		if since[channel] = n.since[channel]; since[channel] == 0 {
			since[channel] = n.feed.Ledger().Head().Sequence
		}
	}
	n.since = since
	n.channelsChanged.raise()
}

// channels returns a map that never changes.
func (n *Notifier) channels() map[policy.Channel]uint64 {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.since
}

// takeTurn delivers for as long as there are channels and this server has the lease.
func (n *Notifier) takeTurn(ctx context.Context) error {
	if len(n.channels()) == 0 {
		return nil
	}
	store, err := openStore(ctx, n.Conn, "COUNTERSIGN_NOTIFY_"+n.Account, n.Replicas)
	if err != nil {
		return err
	}
	if store.history, err = n.feed.History(ctx); err != nil {
		return err
	}
	if !n.Shared {
		n.runChannels(ctx, store)
		return nil
	}
	return store.withLease(ctx, func(ctx context.Context) { n.runChannels(ctx, store) })
}

func (n *Notifier) runChannels(ctx context.Context, store *store) {
	running := crew[policy.Channel]{}
	defer running.keep(ctx, nil, nil)
	for {
		since := n.channels()
		var wanted []policy.Channel
		for channel := range since {
			wanted = append(wanted, channel)
		}
		running.keep(ctx, wanted, func(ctx context.Context, channel policy.Channel) {
			n.runChannel(ctx, store, channel, since[channel])
		})
		if len(wanted) == 0 || !n.channelsChanged.wait(ctx) {
			return
		}
	}
}

func (n *Notifier) runChannel(ctx context.Context, store *store, channel policy.Channel, since uint64) {
	f := follower{
		feed: n.feed, store: store, since: since, log: n.Log.With("channel", channel.Kind, "address", channel.Address),
		key:   channel.Kind + "." + fingerprint(channel.Address),
		named: func(p *policy.Policy) bool { return slices.ContainsFunc(p.Notify, channel.Same) },
	}
	f.trouble = &trouble{feed: n.feed, log: f.log, channel: channel.Kind + " " + channel.Address}
	switch channel.Kind {
	case policy.Webhook:
		f.run(ctx, &webhook{Notifier: n, channel: channel, trouble: f.trouble, store: store, asideKey: store.history + "aside." + f.key, surveyed: map[string]bool{}})
	case policy.Slack:
		f.run(ctx, newAudience(f, f.key, "", slack{n, channel}))
	case policy.Telegram:
		f.trouble.persist(ctx, func() error { return n.runTelegram(ctx, channel, f) })
	}
}

// fingerprint names a text in a key, without giving it away.
func fingerprint(text string) string { return events.Hash([]byte(text))[:32] }
