package notify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-telegram/bot"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/concurrent"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/service"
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
func (n *Notifier) runTelegram(ctx context.Context, entry policy.Channel, f follower) (err error) {
	t := &telegram{
		Notifier: n, channel: f, secret: entry.Address, use: n.Secrets(n.Account),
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
	if err := t.claimBot(ctx, policy.Telegram, t.token); err != nil {
		return err
	}
	people := directory{events.TelegramProvider, strconv.FormatInt(t.bot.ID(), 10), func(person service.Chat) (channel, string) {
		return chat{t, person.Identity.TelegramUser()}, person.Identity.Subject
	}}
	defer concurrent.Spawn(ctx, func(ctx context.Context) { n.runPeople(ctx, f, people) })()
	return t.poll(ctx)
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
