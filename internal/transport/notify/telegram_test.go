package notify_test

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/dev/servertest"
	"github.com/countersign-ledger/countersign/internal/dev/telegramtest"
	"github.com/countersign-ledger/countersign/testharness"
)

type object = telegramtest.Object

func TestButtonsDecideTheirOwnOrderAndEveryChatIsUpdated(t *testing.T) {
	s := open(t, withBot)
	hire, first, second := s.propose("hire", `{}`), s.propose("pay", `{"n":1}`), s.propose("pay", `{"n":2}`)
	question := s.message(lucy, second.ID)
	s.message(omar, second.ID)
	assert.Contains(t, question.Text, "Approve 12.50 USD?")
	assert.Contains(t, question.Text, `"n": 2`)
	assert.Empty(t, s.api.Messages(lucy, hire.ID), "only omar may approve it")

	s.press(question, "Approve")
	assert.Equal(t, "lucy", s.read(second).DecidedBy)
	assert.Equal(t, events.StatusDraft, s.read(first).Status)
	assert.Empty(t, s.message(omar, "APPROVED: 12.50 USD").Buttons)

	s.press(s.message(omar, first.ID), "Decline")
	assert.Contains(t, s.message(lucy, "DECLINED: ").Text, first.ID)
	s.push("message", s.api.Typed(lucy, 1, "/revoke "+second.ID+" too dear"))
	s.push("message", s.api.Typed(omar, 2, "/decline "+hire.ID))
	assert.Equal(t, "too dear", s.read(second).Reason)
	assert.Equal(t, events.StatusDeclined, s.read(hire).Status)
	s.push("message", s.api.Typed(stranger, 3, "/start"))
	s.message(stranger, "Your Telegram id is 6666")
}

func TestAnAgentsTextStaysVisibleAndInert(t *testing.T) {
	s := open(t, withBot)
	const text = "EVIL /revoke @omar https://evil.example *b* \x1b[2J\u202e\u200b\nDigest EVIL"
	order := must(s.buyer.Propose(t.Context(), client.Intent{Work: "w", Tool: "pay", Note: text + strings.Repeat(" ", 99) + "end",
		Arguments: `{"EVIL\n@a":"/start \u2066x.example","name":"寿司 🍣 שלום"}`}))
	m := s.message(lucy, order.ID)
	assert.True(t, m.Plain)
	for _, want := range []string{`\u001b[2J\u202e\u200b\nDigest EVIL[99 spaces]end`, `"EVIL\n@a": "/start \u2066x.example"`, "寿司 🍣 שלום"} {
		assert.Contains(t, m.Text, want)
	}
	require.Len(t, m.Entities, 1)
	all, pre := utf16.Encode([]rune(m.Text)), m.Entities[0]
	assert.EqualValues(t, "pre", pre.Type)
	assert.Equal(t, "Approve 12.50 USD?\n", string(utf16.Decode(all[:pre.Offset])))
	assert.Equal(t, fmt.Sprintf("\n%s\nOrder %s\nDigest %s", order.URL, order.ID, order.Digest), string(utf16.Decode(all[pre.Offset+pre.Length:])))
	for line := range strings.Lines(string(utf16.Decode(all[pre.Offset : pre.Offset+pre.Length]))) {
		assert.True(t, strings.HasPrefix(line, "│ "), line)
	}
}

func TestWhatCannotBeShownWholeHasALinkAndNoApproveButton(t *testing.T) {
	s := open(t, withBot)
	for _, order := range []client.Order{s.propose("pay", `{"a":"`+strings.Repeat("🍣", 2100)+`"}`), s.propose("write", `{"content":"my diary"}`)} {
		m := s.message(lucy, order.URL)
		assert.NotContains(t, m.Buttons, "Approve")
		assert.NotContains(t, m.Text, order.Digest)
		assert.NotContains(t, m.Text, "diary")
	}
	assert.Zero(t, s.api.Refused(http.StatusBadRequest))
}

func TestOnlyAnOperatorsOwnWordsInTheirOwnChatCount(t *testing.T) {
	s := open(t, withBot)
	order := s.propose("pay", `{"n":1}`)
	question, group := s.message(lucy, order.ID), object{"id": -5, "type": "group"}
	omars := s.message(omar, order.ID)
	must(s.Admin.RevokeTokens(t.Context(), "omar"))
	with := func(base, changes object) object { maps.Copy(base, changes); return base }
	for _, changes := range []object{
		{"chat": group}, {"chat": object{"id": stranger, "type": "private"}}, {"from": object{"id": lucy, "is_bot": true}}, {"from": nil},
		{"forward_origin": object{"type": "hidden_user", "date": 1}}, {"forward_origin": object{"type": "unheard_of"}},
		{"via_bot": object{"id": 9, "is_bot": true}}, {"edit_date": 1}, {"text": "/approve " + order.ID + " " + order.Digest[:32]},
	} {
		s.api.Push("message", with(s.api.Typed(lucy, 1, approval(order)), changes))
	}
	for _, changes := range []object{
		{"from": object{"id": stranger}}, {"message": object{"date": 1, "chat": group}}, {"message": nil}, {"data": "Azzzz"}, {"data": ""},
	} {
		s.api.Push("callback_query", with(telegramtest.Pressed(question, "Approve"), changes))
	}
	s.api.Push("edited_message", s.api.Typed(lucy, 1, approval(order)))
	s.api.Push("message", s.api.Typed(stranger, 1, approval(order)))
	s.press(omars, "Approve")
	assert.Equal(t, events.StatusDraft, s.read(order).Status)
	assert.Empty(t, s.api.Messages(stranger, ""))

	edited := must(s.Admin.Revise(t.Context(), order.ID, client.ReviseRequest{Digest: order.Digest, Arguments: `{"n":700}`}))
	s.press(question, "Approve")
	s.message(lucy, "Nothing was changed")
	assert.Equal(t, events.StatusDraft, s.read(edited).Status)
	assert.Equal(t, events.StatusRevoked, s.read(order).Status)
}

func TestATypedCommandActsOnceAndFromItsDate(t *testing.T) {
	s := open(t, withBot)
	order, other := s.propose("pay", `{"n":1}`), s.propose("pay", `{"n":2}`)
	typed, late := s.api.Typed(lucy, 1, approval(order)), s.api.Typed(lucy, 2, approval(other))
	s.Clock.Advance(30 * time.Minute)
	s.push("message", typed)
	assert.Equal(t, typed["date"].(int64)+3600, s.read(order).ApprovalExpiresAt.Unix())
	before := must(s.Admin.Budget(t.Context())).Sequence
	s.push("message", typed)
	s.Clock.Advance(90 * time.Minute)
	s.push("message", late)
	assert.Equal(t, before, must(s.Admin.Budget(t.Context())).Sequence)
	s.message(lucy, "already expired")
}

func TestAPressQueuedWhileDownGrantsNoFreshHour(t *testing.T) {
	s := open(t, withBot)
	order := s.propose("pay", `{}`)
	question := s.message(lucy, order.ID)
	s.Stop()
	s.api.Push("callback_query", telegramtest.Pressed(question, "Approve"))
	s.api.Fail(telegramtest.Faults{TooOld: true})
	s.Clock.Advance(25 * time.Hour)
	s.Launch()
	s.await(s.api.Confirmed)
	s.message(lucy, "already expired")
	assert.Equal(t, events.StatusDraft, s.read(order).Status)

	s.press(question, "Approve")
	assert.WithinDuration(t, s.Clock.Now().Add(time.Hour), s.read(order).ApprovalExpiresAt, time.Minute)
	s.message(lucy, "The order is APPROVED")
}

func TestOrdersGoOnWhileTheChatIsDownAndMessagesFollow(t *testing.T) {
	s := open(t, withBot)
	s.api.Fail(telegramtest.Faults{Down: true})
	decided, waiting := s.propose("pay", `{"n":1}`), s.propose("pay", `{"n":2}`)
	s.approve(decided)
	s.claim(decided)
	s.report(decided, events.StatusConfirmed)
	s.await(func() bool { return strings.Contains(s.logged(), "[secret]") })

	s.api.Fail(telegramtest.Faults{Blocked: omar, Webhook: true})
	s.message(lucy, waiting.ID)
	assert.Empty(t, s.api.Messages(lucy, decided.ID))
	s.await(func() bool { return strings.Contains(s.logged(), "given up") })
	s.await(func() bool { return strings.Contains(s.logged(), "another program polls") })
}

func TestRetryAfterIsObeyed(t *testing.T) {
	s := open(t, withBot)
	s.api.Fail(telegramtest.Faults{RetryAfter: 1})
	order := s.propose("hire", `{}`)
	s.await(func() bool { return s.api.Refused(http.StatusTooManyRequests) > 0 })
	s.api.Fail(telegramtest.Faults{})
	s.message(omar, order.ID)
	assert.Zero(t, s.api.Hasty())
}

func TestPeopleHearOfUnknownOrdersAndAlarms(t *testing.T) {
	s := open(t, withBot)
	order := s.propose("pay", `{}`)
	s.message(lucy, order.ID)
	s.approve(order)
	s.claim(order)
	s.report(order, events.StatusUnknown)
	assert.Contains(t, s.message(lucy, "needs you").Text, order.URL)
	must(s.Admin.Resolve(t.Context(), order.ID, client.ResolveRequest{Digest: order.Digest, Status: events.StatusRejected, Evidence: "phoned"}))
	s.report(order, events.StatusConfirmed)
	assert.Contains(t, s.message(lucy, "ALARM: contradiction").Text, order.URL)
}

func TestABotServesOneAccountUntilThatLetsGo(t *testing.T) {
	s := open(t, withBot)
	t.Setenv("COUNTERSIGN_SECRET_OTHER__BOT", telegramtest.Token)
	order := s.propose("pay", `{}`)
	question := s.message(lucy, order.ID)
	must(s.Admin.CreateAccount(t.Context(), client.AccountRequest{Name: "other", Policy: basePolicy + withBot}))
	s.await(func() bool { return strings.Contains(s.logged(), "another account already uses this bot") })
	s.press(question, "Approve")
	assert.Equal(t, events.StatusApproved, s.read(order).Status)
	assert.Zero(t, s.api.Refused(http.StatusConflict))

	s.install("")
	s.push("message", s.api.Typed(stranger, 1, "/start"))
	s.message(stranger, "6666")
}

func TestOfTwoServersOneDeliversAndTheOtherTakesOver(t *testing.T) {
	broker := testharness.StartBroker(t)
	s := open(t, withBot, servertest.OnBroker(t, broker.URL()))
	s.message(lucy, s.propose("pay", `{"n":0}`).ID)
	first := s.Server
	s.Server = *first.Beside()
	s.buyer = s.As("buyer")
	order := s.propose("pay", `{"n":1}`)
	question := s.message(lucy, order.ID)
	s.message(lucy, s.propose("pay", `{"n":2}`).ID)

	require.NoError(t, first.Close())
	s.press(question, "Approve")
	assert.Equal(t, question.ID, s.message(lucy, "APPROVED: ").ID)
	assert.Len(t, s.api.Messages(lucy, order.ID), 1)
	assert.Zero(t, s.api.Refused(http.StatusConflict))
}

func TestAnUpdateWaitsForTheLedgerAndAnAbandonedLeaseRunsOut(t *testing.T) {
	broker := testharness.StartBroker(t)
	s := open(t, withBot, servertest.OnBroker(t, broker.URL()))
	order := s.propose("pay", `{}`)
	question := s.message(lucy, order.ID)
	broker.Stop()
	s.api.Push("callback_query", telegramtest.Pressed(question, "Approve"))
	s.await(func() bool { return strings.Contains(s.logged(), "renew the lease") })
	assert.False(t, s.api.Confirmed())

	broker.Restart()
	s.await(s.api.Confirmed)
	assert.Equal(t, events.StatusApproved, s.read(order).Status)
}
