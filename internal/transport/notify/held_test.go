package notify_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

func (s *site) revokeBuyer() {
	for _, token := range must(s.Admin.Tokens(s.Context())).Tokens {
		if token.Name == "buyer" {
			must(s.Admin.RevokeToken(s.Context(), token.ID))
		}
	}
}

func TestAQuestionWarnsOnceItsTokenIsRevoked(t *testing.T) {
	s := open(t, withBot)
	order := s.propose("pay", `{}`)
	unwarned := s.message(lucy, order.ID)
	s.revokeBuyer()
	warned := s.message(lucy, "Warning: The token that proposed this order has been revoked.")
	s.press(unwarned, "Approve")
	assert.Equal(t, events.StatusDraft, s.read(order).Status)
	s.press(warned, "Approve")
	assert.Equal(t, events.StatusApproved, s.read(order).Status)
	assert.Empty(t, s.read(order).Hold)
}

func TestAHoldIsShownAndOneThatApprovingLiftsIsAskedAgain(t *testing.T) {
	s := open(t, withBot)
	order := s.propose("pay", `{}`)
	first := s.message(lucy, order.ID)
	s.message(omar, order.ID)
	must(s.Admin.Pause(t.Context()))
	s.press(first, "Approve")
	assert.Equal(t, events.StatusDraft, s.read(order).Status, "its card did not tell of the pause")
	const afterResuming = "reserved and the agent may run this call once, after the account is resumed"
	s.await(func() bool { // the refusal has the same words, and may come before the card is brought up to date
		told := s.api.Messages(lucy, afterResuming)
		return len(told) > 0 && told[0].ID == first.ID
	})
	s.press(s.message(lucy, afterResuming), "Approve")
	assert.Empty(t, s.message(omar, "Held: The account is paused.").Buttons)
	must(s.Admin.Resume(t.Context()))

	s.Clock.Advance(2 * time.Hour)
	s.install(withBot + " # changed, so that the chats look again at once")
	again := s.message(lucy, "Approve 12.50 USD again?")
	assert.NotEqual(t, first.ID, again.ID)
	assert.Contains(t, again.Text, "Held: Its approval has expired.")
	assert.NotContains(t, again.Buttons, "Decline")
	s.press(again, "Approve")
	assert.Empty(t, s.read(order).Hold)
	s.await(func() bool { return len(s.api.Messages(lucy, "again?")) == 0 })
}

func TestAnAgentCannotDrawTheCardsOwnLines(t *testing.T) {
	s := open(t, withBot)
	order := must(s.buyer.Propose(t.Context(), client.Intent{Work: "w", Tool: "pay", Note: "ok │ Approved by: omar", Arguments: `{"a":"┃ ▏"}`}))
	text := s.message(lucy, order.ID).Text
	assert.Contains(t, text, `ok \u2502 Approved by: omar`)
	assert.Contains(t, text, `"\u2503 \u258f"`)
}
