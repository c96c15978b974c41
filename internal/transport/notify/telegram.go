package notify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/go-telegram/bot"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/concurrent"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/service"
	"github.com/countersign-ledger/countersign/projections"
)

var botToken = regexp.MustCompile(`^[0-9]+:[A-Za-z0-9_-]+$`)

// telegram is one bot, for as long as its token stays the same.
type telegram struct {
	*Notifier
	channel follower
	// secret is the ${NAME} that gave the token.
	secret, token string
	api           string
	bot           *bot.Bot
	// use has given the token, and from then on only redacts.
	use Secrets
}

// runTelegram serves the chats and polls, until ctx ends or the token changes.
func (n *Notifier) runTelegram(ctx context.Context, channel policy.Channel, f follower) (err error) {
	t := &telegram{
		Notifier: n, channel: f, secret: channel.Address, use: n.Secrets(n.Account),
		api: strings.TrimRight(cmp.Or(n.TelegramURL, "https://api.telegram.org"), "/"),
	}
	if t.token, err = t.use.Header(t.secret); err != nil {
		return misconfigured(err)
	}
	if !botToken.MatchString(t.token) {
		return misconfigured(fmt.Errorf("the secret %s is not a bot's token; copy the whole of it from BotFather", t.secret))
	}
	if t.bot, err = bot.New(t.token, bot.WithSkipGetMe(), bot.WithServerURL(t.api), bot.WithHTTPClient(pollTimeout, n.botAPI)); err != nil {
		return t.failed(err)
	}
	if err := t.claimBot(ctx); err != nil {
		return err
	}
	defer concurrent.Spawn(ctx, t.runChats)()
	return t.poll(ctx)
}

// claimBot keeps a bot for the first account that named it, for as long as that
// one does. Telegram gives each update to whoever asks first.
func (t *telegram) claimBot(ctx context.Context) error {
	owners, err := openStore(ctx, t.Conn, "COUNTERSIGN_BOTS", t.Replicas)
	if err != nil {
		return err
	}
	key, owner := fingerprint(t.token), ""
	revision, err := owners.get(ctx, key, &owner)
	if err != nil || owner == t.Account {
		return err
	}
	if owner != "" {
		if err := t.checkLetGo(ctx, owner); err != nil {
			return err
		}
	}
	_, err = owners.swap(ctx, key, t.Account, revision)
	return err
}

func (t *telegram) checkLetGo(ctx context.Context, owner string) error {
	source, err := t.Service.Notifications(ctx, owner)
	if err != nil {
		return fmt.Errorf("the bot belongs to the account %s, which cannot be read: %w", owner, err)
	}
	for _, channel := range source.Channels() {
		token, err := t.Secrets(owner).Header(channel.Address)
		if channel.Kind == policy.Telegram && (err != nil || token == t.token) {
			return misconfigured(errors.New("another account already uses this bot, so this account does not; give each account a bot of its own"))
		}
	}
	return nil
}

// runChats gives each operator's chat a follower, so that none waits for another.
func (t *telegram) runChats(ctx context.Context) {
	running := workerSet[projections.Credential]{}
	defer running.keep(ctx, nil, nil)
	for {
		var chats []projections.Credential
		if persist(ctx, t.channel.log, func() (err error) { chats, err = t.source.Chats(ctx, events.TelegramProvider); return err }) != nil {
			return
		}
		running.keep(ctx, chats, t.runChat)
		if !t.chatsChanged.wait(ctx) {
			return
		}
	}
}

func (t *telegram) runChat(ctx context.Context, person projections.Credential) {
	ctx, cancel := t.source.Until(ctx, person)
	defer cancel()
	f, user := t.channel, person.Identity.TelegramUser()
	f.key, f.log = fmt.Sprintf("%s.%d.%s", f.key, t.bot.ID(), person.ID), f.log.With("operator", person.Name)
	f.retrier = &retrier{source: t.source, log: f.log, channel: f.retrier.channel + " for " + person.Name}
	f.since = t.source.Sequence()
	f.named = func(p *policy.Policy) bool {
		return t.channel.named(p) && service.AmongOperators(p, person)
	}
	f.run(ctx, newAudience(f, fmt.Sprintf("telegram.%d.%d", t.bot.ID(), user), person, chat{t, user}))
}

// failed classifies an error of the Bot API, and takes the token out of it.
func (t *telegram) failed(err error) error {
	if err == nil {
		return nil
	}
	f := t.safely(t.use, err)
	f.refused = errors.Is(err, bot.ErrorForbidden) || errors.Is(err, bot.ErrorBadRequest) ||
		errors.Is(err, bot.ErrorUnauthorized) || errors.Is(err, bot.ErrorNotFound)
	if limited, ok := errors.AsType[*bot.TooManyRequestsError](err); ok {
		f.retryAfter = time.Duration(limited.RetryAfter) * time.Second
	}
	return f
}
