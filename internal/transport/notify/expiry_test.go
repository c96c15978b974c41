package notify_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

func TestAnExpiredChatIsNeitherAskedNorHeard(t *testing.T) {
	s := open(t, withBot)
	must(s.Admin.CreateToken(t.Context(), client.TokenRequest{Name: "lucy", Role: events.Operator, Identity: "telegram:6666", TTL: "1m"}))
	first := s.propose("pay", `{"n":1}`)
	question := s.message(stranger, first.ID)

	s.Clock.Advance(time.Minute)
	s.press(question, "Approve")
	assert.Equal(t, events.StatusDraft, s.read(first).Status)
	second := s.propose("pay", `{"n":2}`)
	s.message(lucy, second.ID)
	assert.Empty(t, s.api.Messages(stranger, second.ID))
}
