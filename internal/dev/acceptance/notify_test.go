package acceptance_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/dev/telegramtest"
)

func TestAButtonWorksAfterAKill(t *testing.T) {
	const chat = 1001
	api := telegramtest.Start(t, time.Now)
	t.Setenv("TELEGRAM_API_URL", api.URL)
	t.Setenv("BOT", telegramtest.Token)
	s := openShop(t)
	_, err := s.admin.PutPolicy(t.Context(), []byte(readFile(t, s.policyFile)+"\nnotify: [{telegram: \"${BOT}\"}]\n"), client.PolicyOptions{})
	require.NoError(t, err)
	_, err = s.admin.CreateToken(t.Context(), client.TokenRequest{Name: "lucy", Role: events.Operator, Telegram: chat})
	require.NoError(t, err)
	order := s.propose(tubs("monday", 2))
	await(t, "the question arrives", func() bool { return len(api.Messages(chat, order.ID)) > 0 })
	next := s.propose(tubs("tuesday", 3)) // by its message, the first one's id is stored
	await(t, "the next question arrives", func() bool { return len(api.Messages(chat, next.ID)) > 0 })
	question := api.Messages(chat, order.ID)[0]

	s.server.kill()
	api.Push("callback_query", telegramtest.Pressed(question, "Approve"))
	restarted := time.Now()
	s.reopen()
	await(t, "the message says so", func() bool { return len(api.Messages(chat, "CONFIRMED: 5.00 USD")) > 0 })

	assert.Equal(t, question.ID, api.Messages(chat, "CONFIRMED: ")[0].ID)
	assert.True(t, s.order(order.ID).Approvals[0].ExpiresAt.Before(restarted.Add(time.Hour)), "its time runs from before the kill")
	assert.Equal(t, events.StatusDraft, s.order(next.ID).Status)
	assert.Equal(t, 1, s.supplier.Posts())
	assert.NotContains(t, s.server.output(), telegramtest.Token)
}
