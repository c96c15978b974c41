package notify_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/dev/passkeytest"
	"github.com/countersign-ledger/countersign/internal/dev/telegramtest"
)

const everyChannel = `notify: [{telegram: "${BOT}"}, {slack: "${SLACK}"}, {webhook: "${HOOK}", secret: "${KEY}"}, ` + appEntry + ", " + mailEntry + "]"

var signedPolicy = strings.Replace(basePolicy, "tool: hire, from: [omar]", "tool: pay, signed: true", 1)

// enrolPasskey has a new token of an operator's enrol one.
func (s *site) enrolPasskey(name string) {
	token := must(s.Admin.CreateToken(s.Context(), client.TokenRequest{Name: name, Role: events.Operator}))
	body := must(json.Marshal(passkeytest.New(s.Config.PublicURL).Enrolment()))
	request := must(http.NewRequestWithContext(s.Context(), http.MethodPost, s.URL()+"/v1/passkeys", bytes.NewReader(body)))
	request.Close, request.Header = true, http.Header{"Authorization": {"Bearer " + token.Token}, "Content-Type": {"application/json"}}
	response, err := http.DefaultClient.Do(request)
	require.NoError(s, err)
	require.NoError(s, response.Body.Close())
	require.Equal(s, http.StatusOK, response.StatusCode)
}

func TestWhatNeedsASignatureGetsALinkAndNoApproveButton(t *testing.T) {
	w := openWorkspace(t, "")
	w.enrolPasskey("lucy")
	must(w.Admin.PutPolicy(t.Context(), []byte(signedPolicy+`notify: [{telegram: "${BOT}"}, `+appEntry+"]"+offering), client.PolicyOptions{Raise: true}))
	order := w.propose("pay", `{}`)
	for _, link := range []string{order.URL, w.askFor("100", "").URL} {
		for _, who := range []struct {
			chat   int64
			member string
		}{{lucy, slackLucy}, {omar, slackOmar}} { // omar has no passkey yet
			inTelegram, inSlack := w.message(who.chat, link), w.direct(who.member, link)
			for _, text := range []string{inTelegram.Text, inSlack.Text} {
				assert.Contains(t, text, "Sign it with your passkey")
			}
			for _, buttons := range []any{inTelegram.Buttons, inSlack.Buttons} {
				assert.NotContains(t, buttons, "Approve")
				assert.Contains(t, buttons, "Decline")
			}
		}
	}
	w.push("message", w.api.Typed(lucy, 1, approval(order)))
	assert.Contains(t, w.message(lucy, "Nothing was changed").Text, "passkey")
	assert.Equal(t, events.StatusDraft, w.read(order).Status)
}

func TestEveryChannelIsToldOnceOfAWaitingKeyOrPolicyThoughAnOperatorIsRevoked(t *testing.T) {
	post, hook, shared := mailServer(t), receive(t, "HOOK"), receive(t, "SLACK")
	w := openWorkspace(t, "")
	w.identify("lucy", "email:"+lucysMail)
	must(w.Admin.PutPolicy(t.Context(), []byte(signedPolicy+everyChannel), client.PolicyOptions{Raise: true}))
	must(w.Admin.RevokeTokens(t.Context(), "lucy"))
	expect := func(title, kind string) {
		w.message(lucy, title)
		w.message(omar, title)
		w.direct(slackLucy, title)
		w.direct(slackOmar, title)
		w.mails(post, title, 1)
		for r, want := range map[*receiver]string{shared: title, hook: `"type":"notice.` + kind + `"`} {
			body := string(r.next().body)
			assert.Contains(t, body, want)
			assert.Contains(t, body, "https://inbox.example/refuse?code=")
		}
	}
	w.enrolPasskey("lucy")
	expect("A NEW PASSKEY", "passkey_pending")
	require.NotNil(t, must(w.Admin.PutPolicy(t.Context(), []byte(basePolicy), client.PolicyOptions{Raise: true})).Pending)
	expect("A NEW POLICY", "policy_pending")

	opened, err := http.Get(w.URL() + regexp.MustCompile(`/refuse\S+`).FindString(post.Mails(lucysMail, "A NEW PASSKEY")[0].Body))
	require.NoError(t, err)
	require.NoError(t, opened.Body.Close())
	assert.Equal(t, http.StatusOK, opened.StatusCode)
	assert.Equal(t, "waiting", must(w.Admin.Change(t.Context(), 1)).Status, "opening the link refuses nothing")

	w.Restart()
	order := w.propose("write", `{}`)
	w.enrolPasskey("omar")
	w.await(func() bool {
		return len(w.api.Messages(lucy, "A NEW PASSKEY")) > 1 && len(w.slack.Messages(slackOmar, order.ID)) > 0
	})
	assert.Len(t, w.api.Messages(lucy, "code=default.1."), 1)
	assert.Len(t, w.slack.Messages(slackOmar, "code=default.1."), 1)
	assert.Empty(t, w.api.Messages(lucy, order.ID), "a revoked identity hears of no order")
}

// An admin can make any number of agents, and so more questions than a chat takes in 72 hours.
func TestANoticeGoesAheadOfABacklogOfQuestions(t *testing.T) {
	s := open(t, "")
	for range 3 {
		s.propose("pay", `{}`)
	}
	s.api.Fail(telegramtest.Faults{RetryAfter: 1})
	must(s.Admin.PutPolicy(t.Context(), []byte(signedPolicy+withBot), client.PolicyOptions{Raise: true}))
	s.await(func() bool { return s.api.Refused(http.StatusTooManyRequests) >= 2 })
	s.enrolPasskey("omar")
	s.api.Fail(telegramtest.Faults{})
	notice := s.message(lucy, "A NEW PASSKEY")
	s.await(func() bool { return len(s.api.Messages(lucy, "Approve 12.50")) == 3 })
	assert.Less(t, notice.ID, s.api.Messages(lucy, "Approve 12.50")[1].ID)
}
