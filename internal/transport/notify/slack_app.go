package notify

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/concurrent"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/service"
)

// recheckTokensEvery is how soon a changed secret is taken up.
const recheckTokensEvery = 2 * time.Second

// slackApp is one app in one workspace, for as long as its tokens stay the same.
// It writes by the Web API and listens by Socket Mode, and neither waits for the other.
type slackApp struct {
	*Notifier
	channel            follower
	api                string
	botToken, appToken string
	// team is the workspace's id.
	team string
	// use has given the tokens, and from then on only redacts.
	use Secrets
}

// runSlackApp serves the operators and listens, until ctx ends or a token changes.
func (n *Notifier) runSlackApp(ctx context.Context, entry policy.Channel, f follower) (err error) {
	s := &slackApp{Notifier: n, channel: f, use: n.Secrets(n.Account), api: strings.TrimRight(cmp.Or(n.SlackURL, "https://slack.com/api"), "/")}
	if s.botToken, err = s.token(ctx, entry.Address, "xoxb-", "Bot User OAuth Token"); err != nil {
		return err
	}
	if s.appToken, err = s.token(ctx, entry.Secret, "xapp-", "app-level token"); err != nil {
		return err
	}
	bot, err := s.call(ctx, s.botToken, "auth.test", object{})
	if err != nil {
		return err
	}
	s.team = bot.Team
	people := directory{events.SlackProvider, fingerprint(bot.Team + " " + bot.User), func(person service.Chat) (channel, string) {
		return slackChat{s, person.Identity.Subject}, fingerprint(person.Identity.Subject)
	}}
	defer concurrent.Spawn(ctx, func(ctx context.Context) { n.runPeople(ctx, f, people) })()
	defer concurrent.Spawn(ctx, s.listen)()
	for concurrent.Sleep(ctx, recheckTokensEvery) {
		if !n.secretIs(entry.Address, s.botToken) || !n.secretIs(entry.Secret, s.appToken) {
			break
		}
	}
	return errTokenChanged
}

func (s *slackApp) token(ctx context.Context, secret, prefix, name string) (string, error) {
	token, err := s.use.Header(secret)
	if err != nil {
		return "", misconfigured(err)
	}
	if !strings.HasPrefix(token, prefix) {
		return "", &failure{text: fmt.Sprintf("the secret %s is not Slack's %s, which begins with %s", secret, name, prefix), refused: true}
	}
	return token, s.claimBot(ctx, policy.SlackBot, token)
}
