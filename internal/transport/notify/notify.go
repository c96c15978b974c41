// Package notify tells people and programs what happens in an account, through
// Telegram, Slack, email and signed webhooks, and takes operators' answers from
// the first two. Each channel, and each chat, follows the log from a position of its
// own that is kept in JetStream, so it delivers at least once and holds up
// nothing else. Of several servers, one does this at a time.
package notify

import (
	"context"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/service"
	"github.com/countersign-ledger/countersign/projections"
)

// Config describes one account's notifications.
type Config struct {
	Service  *service.Service
	Account  string
	Conn     *nats.Conn
	Replicas int
	// Shared says that other servers may serve the account too.
	Shared bool
	// Secrets begins one use of an account's secrets.
	Secrets func(account string) Secrets
	// Transport calls the addresses that the policy gives, and fails with OutOfReach for one that it may not.
	Transport  *http.Transport
	OutOfReach error
	// TelegramURL and SlackURL replace the addresses of their APIs, if set.
	TelegramURL, SlackURL string
	Log                   *slog.Logger
}

// Secrets fills in the ${NAME}s of a template, and takes what it gave out of other text.
type Secrets interface {
	URL(template string) (string, error)
	Header(template string) (string, error)
	// Add has a part of a secret taken out too.
	Add(value string)
	Redact(text string) string
}

// Notifier serves the notify entries of one account's policy.
type Notifier struct {
	Config
	// http calls Slack and the addresses that the policy gives, and botAPI Telegram.
	http, botAPI *http.Client
	source       *service.Notifications
	// channelsChanged has one listener at a time.
	channelsChanged signal
	// outdated has each operator's *outdated as a key.
	outdated sync.Map

	mu sync.Mutex
	// since holds the channels that the policy names, and the sequence at which each was first seen.
	since map[policy.Channel]uint64
	// chatsChanged is closed, and replaced, whenever they may have.
	chatsChanged signal
}

// New returns a notifier, which does nothing until it is run.
func New(config Config) *Notifier {
	return &Notifier{
		Config: config, http: newClient(config.Transport), botAPI: newClient(http.DefaultTransport.(*http.Transport).Clone()),
		channelsChanged: make(signal, 1), chatsChanged: make(signal),
	}
}

// Run delivers until ctx ends. While the policy names no channel it only waits.
func (n *Notifier) Run(ctx context.Context) {
	defer n.http.CloseIdleConnections()
	defer n.botAPI.CloseIdleConnections()
	// An account that cannot start is reported by whatever starts it.
	if persist(ctx, slog.New(slog.DiscardHandler), func() (err error) {
		n.source, err = n.Service.Notifications(ctx, n.Account)
		return err
	}) != nil {
		return
	}
	warn := func(notice string) { go n.Log.Warn(notice) } // the commit loop must not wait for a terminal
	_ = persist(ctx, n.Log, func() error { return n.source.WatchObserving(ctx, warn) })
	_ = persist(ctx, n.Log, func() error { return n.source.Watch(ctx, n.adopt) }) // fails only when ctx ends
	for n.channelsChanged.wait(ctx) {
		for len(n.channels()) > 0 && ctx.Err() == nil {
			_ = persist(ctx, n.Log, func() error { return n.takeTurn(ctx) })
		}
	}
}

func (n *Notifier) adopt(channels []policy.Channel) {
	n.mu.Lock()
	defer n.mu.Unlock()
	since := map[policy.Channel]uint64{}
	for _, channel := range channels {
		if since[channel] = n.since[channel]; since[channel] == 0 {
			since[channel] = n.source.Sequence()
		}
	}
	n.since = since
	n.channelsChanged.raise()
	close(n.chatsChanged)
	n.chatsChanged = make(signal)
}

// nextChange comes when the chats or the account's notices may next have changed.
func (n *Notifier) nextChange() signal {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.chatsChanged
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
	if store.history, err = n.source.History(ctx); err != nil {
		return err
	}
	if !n.Shared {
		n.runChannels(ctx, store)
		return nil
	}
	return store.withLease(ctx, func(ctx context.Context) { n.runChannels(ctx, store) })
}

func (n *Notifier) runChannels(ctx context.Context, store *store) {
	running := workerSet[policy.Channel]{}
	defer running.keep(ctx, nil, nil)
	for {
		since := n.channels()
		wanted := slices.Collect(maps.Keys(since))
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
		source: n.source, store: store, since: since, log: n.Log.With("channel", channel.Kind, "address", channel.Address),
		key:   channel.Kind + "." + fingerprint(channel.Address),
		named: func(p *policy.Policy) bool { return slices.ContainsFunc(p.Notify, channel.Same) },
	}
	f.retrier = &retrier{source: n.source, log: f.log, channel: channel.Kind + " " + channel.Address}
	switch channel.Kind {
	case policy.Webhook:
		f.run(ctx, n.newWebhook(f, channel))
	case policy.Slack:
		f.run(ctx, newAudience(f, f.key, projections.Credential{}, slackHook{n, channel}))
	case policy.SlackBot:
		f.retrier.persist(ctx, func() error { return n.runSlackApp(ctx, channel, f) })
	case policy.Email:
		n.runEmail(ctx, channel, f)
	case policy.Telegram:
		f.retrier.persist(ctx, func() error { return n.runTelegram(ctx, channel, f) })
	}
}

// fingerprint names a text in a key, without giving it away.
func fingerprint(text string) string { return events.Hash([]byte(text))[:32] }
