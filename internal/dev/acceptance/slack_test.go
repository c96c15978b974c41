package acceptance_test

import (
	"net/http"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/dev/mailtest"
	"github.com/countersign-ledger/countersign/internal/dev/slacktest"
)

func TestSlackAndMailGetTheirQuestionsAfterAKill(t *testing.T) {
	const member, mailbox = "U0LUCY", "lucy@shop.example"
	slack, post := slacktest.Start(t, time.Now), mailtest.Start(t, mailtest.Options{})
	t.Setenv("SLACK_API_URL", slack.URL)
	t.Setenv("BOT", slacktest.BotToken)
	t.Setenv("APP", slacktest.AppToken)
	t.Setenv("SMTP", "smtp://"+post.Address)
	s := openShop(t)
	const notify = `notify: [{slack_bot: "${BOT}", slack_app: "${APP}"}, {email: "${SMTP}", from: countersign@shop.example}]`
	_, err := s.admin.PutPolicy(t.Context(), []byte(readFile(t, s.policyFile)+"\n"+notify), client.PolicyOptions{})
	require.NoError(t, err)
	for _, identity := range []string{"slack:" + member, "email:" + mailbox} {
		_, err = s.admin.CreateToken(t.Context(), client.TokenRequest{Name: "lucy", Role: events.Operator, Identity: identity})
		require.NoError(t, err)
	}
	arrives := func(order client.Order) {
		await(t, "the question arrives", func() bool {
			mails := post.Mails(mailbox, order.ID)
			return len(slack.Messages(member, order.ID)) > 0 && len(mails) > 0 && mails[len(mails)-1].Code == 250
		})
	}
	order := s.propose(tubs("monday", 2))
	arrives(order)
	arrives(s.propose(tubs("tuesday", 3))) // by its message, the first one's is stored
	question := slack.Messages(member, order.ID)[0]

	slack.Fail(slacktest.Faults{Down: true})
	post.Answer(451, 451, 451)
	unsent := s.propose(tubs("wednesday", 4))
	await(t, "mail is tried", func() bool { return len(post.Mails(mailbox, unsent.ID)) > 0 })
	s.server.kill()
	await(t, "the socket closes", func() bool { return slack.Sockets() == 0 })
	slack.Fail(slacktest.Faults{})
	post.Answer()
	s.reopen()
	arrives(unsent)
	tries := post.Mails(mailbox, unsent.ID)
	assert.Equal(t, tries[0].Header.Get("Message-Id"), tries[len(tries)-1].Header.Get("Message-Id"))

	// A mail scanner opens every link.
	opened, err := http.Get(regexp.MustCompile(`http\S+`).FindString(tries[len(tries)-1].Body))
	require.NoError(t, err)
	require.NoError(t, opened.Body.Close())
	assert.Equal(t, events.StatusDraft, s.order(unsent.ID).Status)

	await(t, "the socket opens", func() bool { return slack.Sockets() == 1 })
	pressed := slack.Pressed(question, "Approve", "")
	slack.Deliver(pressed)
	await(t, "the message says so", func() bool { return len(slack.Messages(member, "CONFIRMED: 5.00 USD")) > 0 })
	repeat := slack.Deliver(pressed)
	await(t, "the repeat is acknowledged", func() bool { return slack.Acknowledged(repeat) })

	assert.Equal(t, question.TS, slack.Messages(member, "CONFIRMED: ")[0].TS)
	assert.Len(t, post.Mails(mailbox, order.ID), 1)
	assert.Equal(t, 1, s.supplier.Posts())
	assert.NotContains(t, s.server.output(), "token-for-tests")
}
