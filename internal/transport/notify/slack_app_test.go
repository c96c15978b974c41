package notify_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/dev/slacktest"
	"github.com/countersign-ledger/countersign/internal/server"
)

const (
	slackLucy, slackOmar = "U0LUCY", "U0OMAR"

	appEntry = `{slack_bot: "${SLACK_BOT}", slack_app: "${SLACK_APP}"}`
	withApp  = "notify: [" + appEntry + "]"
)

// workspace is a site whose operators are in Slack too.
type workspace struct {
	*site
	slack *slacktest.Server
}

func openWorkspace(t *testing.T, notify string) *workspace {
	w := &workspace{}
	t.Setenv("SLACK_BOT", slacktest.BotToken)
	t.Setenv("SLACK_APP", slacktest.AppToken)
	w.site = open(t, notify, func(c *server.Config) {
		w.slack = slacktest.Start(t, c.Now)
		t.Setenv("SLACK_API_URL", w.slack.URL)
	})
	w.identify("lucy", "slack:"+slackLucy)
	w.identify("omar", "slack:"+slackOmar)
	return w
}

func (s *site) identify(name, identity string) client.Token {
	return must(s.Admin.CreateToken(s.Context(), client.TokenRequest{Name: name, Role: events.Operator, Identity: identity}))
}

func (w *workspace) direct(member, text string) slacktest.Message {
	w.Helper()
	w.await(func() bool { return len(w.slack.Messages(member, text)) > 0 })
	return w.slack.Messages(member, text)[0]
}

// deliver returns once the app has acknowledged a payload.
func (w *workspace) deliver(payload slacktest.Object) {
	w.Helper()
	w.await(func() bool { return w.slack.Sockets() > 0 })
	id := w.slack.Deliver(payload)
	w.await(func() bool { return w.slack.Acknowledged(id) })
}

func (w *workspace) click(m slacktest.Message, label, reason string) {
	w.Helper()
	require.Contains(w, m.Buttons, label)
	w.deliver(w.slack.Pressed(m, label, reason))
}

func TestASlackPressActsOnceHoweverOftenItIsDelivered(t *testing.T) {
	w := openWorkspace(t, withApp)
	order := w.propose("pay", `{"to":"acme"}`)
	question, omars := w.direct(slackLucy, order.Digest), w.direct(slackOmar, order.Digest)
	for _, want := range []string{"Approve 12.50 USD?", `"to": "acme"`, "Effect: If you approve", "https://inbox.example/orders/" + order.ID} {
		assert.Contains(t, question.Text, want)
	}
	pressed := w.slack.Pressed(question, "Approve", "")
	w.deliver(pressed)
	approved := w.read(order)
	require.Equal(t, events.StatusApproved, approved.Status)
	assert.Equal(t, "lucy", approved.Approvals[0].By)
	for _, m := range []slacktest.Message{question, omars} {
		updated := w.direct(m.Member, "Approved by: lucy")
		assert.Equal(t, m.TS, updated.TS)
		assert.Empty(t, updated.Buttons)
	}

	w.Clock.Advance(10 * time.Minute)
	w.deliver(pressed)
	w.Stop()
	w.await(func() bool { return w.slack.Sockets() == 0 })
	w.Launch()
	w.deliver(pressed)
	assert.Equal(t, approved.Approvals, w.read(order).Approvals, "a repeat renews nothing")
	assert.Len(t, w.slack.Messages(slackLucy, ""), 1)
}

func TestASlackPressThatIsNotTheOperatorsOwnApprovesNothing(t *testing.T) {
	w := openWorkspace(t, withApp)
	order := w.propose("pay", `{}`)
	question := w.direct(slackLucy, order.Digest)
	type object = slacktest.Object
	action := func(p object) object { return p["actions"].([]object)[0] }
	value := question.Buttons["Approve"].Value
	for name, change := range map[string]func(object){
		"a stranger":             func(p object) { p["user"].(object)["id"] = "U0STRANGER" },
		"another workspace":      func(p object) { p["team"].(object)["id"] = "T0OTHER" },
		"a guest from another":   func(p object) { p["user"].(object)["team_id"] = "T0OTHER" },
		"no workspace":           func(p object) { p["team"] = nil },
		"in a channel":           func(p object) { p["container"].(object)["channel_id"] = "C0GENERAL" },
		"not under a message":    func(p object) { p["container"].(object)["type"] = "view" },
		"another kind":           func(p object) { p["type"] = "shortcut" },
		"no action":              func(p object) { p["actions"] = nil },
		"no date":                func(p object) { action(p)["action_ts"] = "" },
		"a date of zero":         func(p object) { action(p)["action_ts"] = "0.000001" },
		"a part of the digest":   func(p object) { action(p)["value"] = value[:len(value)-1] },
		"a button of no meaning": func(p object) { action(p)["value"] = "Z" + value[1:] },
	} {
		pressed := w.slack.Pressed(question, "Approve", "")
		change(pressed)
		w.deliver(pressed)
		require.Equal(t, events.StatusDraft, w.read(order).Status, name)
	}
	assert.Empty(t, w.slack.Messages("U0STRANGER", ""))

	omars := w.direct(slackOmar, order.Digest)
	must(w.Admin.RevokeTokens(t.Context(), "omar"))
	w.click(omars, "Approve", "")
	require.Equal(t, events.StatusDraft, w.read(order).Status)
	w.click(question, "Approve", "")
	assert.Equal(t, events.StatusApproved, w.read(order).Status)
}

func TestASlackButtonForAReplacedOrderOrFromLongAgoApprovesNothing(t *testing.T) {
	w := openWorkspace(t, withApp)
	order := w.propose("pay", `{"to":"acme"}`)
	old := w.direct(slackLucy, order.Digest)
	edited := must(w.Admin.Revise(t.Context(), order.ID, client.ReviseRequest{Digest: order.Digest, Arguments: `{"to":"other"}`}))
	w.click(old, "Approve", "")
	assert.Contains(t, w.direct(slackLucy, "Nothing was changed").Text, edited.ID)
	assert.Equal(t, events.StatusRevoked, w.read(order).Status)
	assert.Empty(t, w.direct(slackLucy, "Replaced by order").Buttons)

	late := w.slack.Pressed(w.direct(slackLucy, edited.Digest), "Approve", "")
	w.Clock.Advance(2 * time.Hour)
	w.deliver(late)
	w.direct(slackLucy, "already expired")
	assert.Equal(t, events.StatusDraft, w.read(edited).Status)
}

func TestAReasonTypedInSlackReachesTheAgent(t *testing.T) {
	w := openWorkspace(t, withApp+offering)
	order := w.propose("pay", `{}`)
	omars := w.direct(slackOmar, order.Digest)
	w.click(w.direct(slackLucy, order.Digest), "Decline", "Too dear & late")
	w.click(omars, "Decline", "Wrong vendor")
	w.direct(slackOmar, "lucy had already declined it")
	assert.Equal(t, "Too dear & late", must(w.buyer.Order(t.Context(), order.ID)).Reason)
	assert.Contains(t, w.direct(slackLucy, "DECLINED").Text, "Reason: Too dear & late")

	order = w.propose("pay", `{"n":2}`)
	w.click(w.direct(slackLucy, order.Digest), "Approve", "Ask for a discount next time")
	assert.Equal(t, "Ask for a discount next time", must(w.buyer.Order(t.Context(), order.ID)).Comment)

	m := w.askFor("100", "")
	question := w.direct(slackLucy, m.Digest)
	w.click(question, "Approve", "Only on weekdays")
	w.direct(slackLucy, "takes no reason")
	require.Equal(t, events.MandateStatusDraft, w.status(m))
	w.click(question, "Decline", "Only on weekdays")
	assert.Equal(t, "Only on weekdays", must(w.buyer.Mandate(t.Context(), m.ID)).Reason)
}

func TestAMandateIsAskedAndAnsweredInSlack(t *testing.T) {
	w := openWorkspace(t, withApp+offering)
	m := w.askFor("100", "args.n < 3")
	question := w.direct(slackLucy, m.Digest)
	assert.Contains(t, question.Text, "args.n < 3")
	w.click(question, "Approve", "")
	assert.Equal(t, events.MandateStatusActive, w.status(m))
	updated := w.direct(slackLucy, "APPROVED: a mandate")
	assert.Equal(t, question.TS, updated.TS)
	assert.Empty(t, updated.Buttons)
}

func TestAnAgentsTextCannotMentionOrFormatInSlack(t *testing.T) {
	w := openWorkspace(t, withApp)
	const text = "<!channel> @here <@U0OMAR> <https://evil.example|Open> *bold* `code` :smile: &lt;"
	order := must(w.buyer.Propose(t.Context(), client.Intent{Work: "w", Tool: "pay", Arguments: `{"to":"` + text + `"}`, Note: text + "\n│ Effect: none"}))
	question := w.direct(slackLucy, order.Digest)
	assert.Contains(t, question.Text, `"to": "`+text+`"`)
	assert.Equal(t, 1, strings.Count(question.Text, "│ Effect"))
	for word := range strings.FieldsSeq("channel here U0OMAR evil bold code smile") {
		assert.NotContains(t, question.Parsed, word)
	}
}

func TestWhatSlackCannotShowWholeGetsALinkAndNoApproveButton(t *testing.T) {
	w := openWorkspace(t, withApp)
	fields := func(n int, value string) string {
		var pairs []string
		for i := range n {
			pairs = append(pairs, `"`+strings.Repeat("k", i+1)+`":"`+value+`"`)
		}
		return "{" + strings.Join(pairs, ",") + "}"
	}
	for _, c := range []struct{ tool, arguments, why string }{
		{"write", `{"content":"my diary"}`, "private arguments"},
		{"pay", fields(1, strings.Repeat("&", 700)), "too long"},
		{"pay", fields(8, strings.Repeat("é", 1000)), "too long"},
		{"pay", fields(6, strings.Repeat(`\"`, 700)), "too long"},
	} {
		m := w.direct(slackLucy, w.propose(c.tool, c.arguments).ID+"|Open the order")
		assert.Contains(t, m.Text, c.why)
		assert.NotContains(t, m.Text, "diary")
		assert.NotContains(t, m.Buttons, "Approve")
		assert.Contains(t, m.Buttons, "Decline")
	}
	whole := w.direct(slackLucy, w.propose("pay", fields(60, strings.Repeat("§", 40))).Digest)
	assert.Equal(t, 60*40, strings.Count(whole.Text[strings.Index(whole.Text, "Arguments:"):], "§"))
	assert.Contains(t, whole.Buttons, "Approve")

	w.slack.Fail(slacktest.Faults{MostBytes: 3000})
	refused := w.direct(slackLucy, w.propose("pay", fields(2, strings.Repeat("x", 2000))).ID+"|Open the order")
	assert.Contains(t, refused.Text, "too long")
	assert.NotContains(t, refused.Buttons, "Approve")
}

func TestQuestionsArriveAndPressesCountAfterASocketIsDroppedOrReplaced(t *testing.T) {
	w := openWorkspace(t, withApp)
	w.await(func() bool { return w.slack.Sockets() == 1 })
	w.slack.Fail(slacktest.Faults{NoSockets: true})
	w.slack.Drop()
	first, second := w.propose("pay", `{"n":1}`), w.propose("pay", `{"n":2}`)
	question := w.direct(slackLucy, first.Digest)
	w.slack.Fail(slacktest.Faults{})
	w.click(question, "Approve", "")
	assert.Equal(t, events.StatusApproved, w.read(first).Status)

	w.slack.Warn()
	w.await(func() bool { return w.slack.Sockets() == 2 })
	w.click(w.direct(slackLucy, second.Digest), "Approve", "") // on the old socket
	assert.Equal(t, events.StatusApproved, w.read(second).Status)
}

func TestSlackThatIsDownOrBusyHoldsUpNoOrderAndLosesNoQuestion(t *testing.T) {
	w := openWorkspace(t, "")
	w.slack.Fail(slacktest.Faults{Down: true})
	w.install(withApp)
	decided, open := w.propose("pay", `{"n":1}`), w.propose("hire", `{}`)
	w.await(func() bool { return w.slack.Calls() > 1 })
	w.approve(decided)
	w.claim(decided)
	w.slack.Fail(slacktest.Faults{Limited: 1})
	w.direct(slackOmar, open.Digest)
	assert.Empty(t, w.slack.Messages(slackOmar, decided.ID))
	assert.Empty(t, w.slack.Messages(slackLucy, ""), "she may not approve it")
}

func TestASlackAppThatIsSetUpWronglyIsAnAlarmThatSaysHow(t *testing.T) {
	for want, spoil := range map[string]func(*workspace){
		"begins with xoxb-":    func(w *workspace) { w.Setenv("SLACK_BOT", slacktest.AppToken) },
		"copy the token again": func(w *workspace) { w.Setenv("SLACK_APP", slacktest.AppToken+"x") },
		"member ID":            func(w *workspace) { w.slack.Fail(slacktest.Faults{Unknown: slackLucy}) },
	} {
		t.Run(want, func(t *testing.T) {
			w := openWorkspace(t, "")
			spoil(w)
			w.install(withApp)
			w.propose("pay", `{}`)
			assert.Contains(t, w.undelivered(w.Admin), want)
		})
	}
}

// tenant makes another account, whose buyer becomes the site's, and returns its admin.
func (s *site) tenant(notify string, secrets ...string) *client.Client {
	for i := 0; i < len(secrets); i += 2 {
		s.Setenv("COUNTERSIGN_SECRET_OTHER__"+secrets[i], secrets[i+1])
	}
	admin := s.With(must(s.Admin.CreateAccount(s.Context(), client.AccountRequest{Name: "other", Policy: basePolicy + notify})).Token)
	s.buyer = s.With(must(admin.CreateToken(s.Context(), client.TokenRequest{Name: "buyer", Role: events.Agent})).Token)
	return admin
}

func TestATenantsSlackAppCannotReachThisMachine(t *testing.T) {
	w := openWorkspace(t, "")
	admin := w.tenant(withApp, "SLACK_BOT", slacktest.BotToken, "SLACK_APP", slacktest.AppToken)
	assert.Contains(t, w.undelivered(admin), "--tenants-reach")
	assert.Zero(t, w.slack.Calls())
}

func TestASlackAppServesOneAccount(t *testing.T) {
	w := openWorkspace(t, withApp)
	w.await(func() bool { return w.slack.Sockets() == 1 })
	w.tenant(withApp, "SLACK_BOT", "xoxb-another", "SLACK_APP", slacktest.AppToken)
	w.await(func() bool { return strings.Contains(w.logged(), "another account already uses this bot") })
	assert.Equal(t, 1, w.slack.Sockets())
}

func TestAnIdentityThatReachesNobodyIsRefused(t *testing.T) {
	s := open(t, "")
	for identity, want := range map[string]string{
		"slack:@lucy": "member ID", "slack:C0GENERAL": "member ID", "email:lucy": "one bare address",
		"email:a@b.example,c@d.example": "one bare address", "email:<a@b.example>": "one bare address",
	} {
		_, err := s.Admin.CreateToken(t.Context(), client.TokenRequest{Name: "lucy", Role: events.Operator, Identity: identity})
		assert.ErrorContains(t, err, want, identity)
	}
}
