package notify_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

const oneOfTwo, sends = "Nothing is sent until there are enough", "If you approve"

func (s *site) needTwo(notify string) {
	rules := strings.Replace(basePolicy, "rules: [", "rules: [{name: two, effect: ask, tool: pay, approvers: 2}, ", 1)
	must(s.Admin.PutPolicy(s.Context(), []byte(rules+notify), client.PolicyOptions{Raise: true}))
}

func TestACardThatSaysNothingIsSentCannotGiveTheLastApproval(t *testing.T) {
	w := openWorkspace(t, "")
	w.needTwo(`notify: [{telegram: "${BOT}"}, ` + appEntry + "]")
	order := w.propose("pay", `{}`)
	inSlack, inTelegram := w.direct(slackLucy, oneOfTwo), w.message(lucy, oneOfTwo)
	w.approve(order)

	w.click(inSlack, "Approve", "")
	require.Equal(t, events.StatusDraft, w.read(order).Status)
	w.direct(slackLucy, "other than you were shown")
	w.press(inTelegram, "Approve")
	require.Equal(t, events.StatusDraft, w.read(order).Status)

	w.await(func() bool { return strings.Contains(w.message(lucy, order.Digest).Text, sends) })
	w.press(w.message(lucy, order.Digest), "Approve")
	assert.Equal(t, events.StatusApproved, w.read(order).Status)
}

func TestACardWhoseButtonIsRefusedIsBroughtUpToDate(t *testing.T) {
	s := open(t, withBot)
	order := s.propose("pay", `{}`)
	old := s.message(lucy, sends)
	s.needTwo(withBot)
	s.press(old, "Approve")
	require.Empty(t, s.read(order).Approvals)

	s.await(func() bool { return strings.Contains(s.message(lucy, order.Digest).Text, oneOfTwo) })
	s.press(s.message(lucy, order.Digest), "Approve")
	assert.Len(t, s.read(order).Approvals, 1)
}

func TestACardOffersApproveAgainOnceAFirstApprovalHasExpired(t *testing.T) {
	s := open(t, "")
	s.needTwo(withBot)
	order := s.propose("pay", `{}`)
	s.press(s.message(lucy, oneOfTwo), "Approve")
	require.NotContains(t, s.message(lucy, "Approved by: lucy").Buttons, "Approve")
	s.Clock.Advance(25 * time.Hour)
	s.await(func() bool { return strings.Contains(s.message(lucy, order.Digest).Text, oneOfTwo) })
	assert.Contains(t, s.message(lucy, order.Digest).Buttons, "Approve")
}

func TestASecondPressDoesWhatTheFirstDid(t *testing.T) {
	w := openWorkspace(t, withApp)
	order := w.propose("pay", `{}`)
	question := w.direct(slackLucy, order.Digest)
	w.click(question, "Approve", "Go on")
	first := w.read(order).Approvals
	w.Clock.Advance(2 * time.Second)
	w.click(question, "Approve", "Go on")
	w.click(question, "Approve", "But not today")
	w.direct(slackLucy, "Nothing was changed")
	assert.Len(t, w.slack.Messages(slackLucy, "Nothing was changed"), 1, "only the comment that is dropped is told of")
	assert.Equal(t, first, w.read(order).Approvals)
}

func TestAChatNamesTheFileThatTheInboxNames(t *testing.T) {
	s := open(t, withBot)
	order := s.propose("write", `{"file_path":"cart/total.go","content":"my diary"}`)
	assert.Contains(t, s.message(lucy, order.ID).Text, "What: write: cart/total.go")
}
