package notify_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

const reminding = "\nremind_after: 4h\nescalate: {after: 12h, to: [lucy]}"

// heard is what a webhook's message is about.
type heard struct {
	Type, ID string
	To       []string
}

// hear passes over a repeat, as a receiver is told to.
func (r *receiver) hear() heard {
	var got struct {
		Type string
		Data struct {
			Order, Mandate struct{ ID string }
			To             []string
		}
	}
	d := r.next()
	require.NoError(r.t, json.Unmarshal(d.body, &got))
	r.dropRepeatsOf = d.header.Get("webhook-id")
	return heard{got.Type, got.Data.Order.ID + got.Data.Mandate.ID, got.Data.To}
}

func TestEveryChannelIsRemindedAndEscalatedToOnceOverRestarts(t *testing.T) {
	post, hook, shared := mailServer(t), receive(t, "HOOK"), receive(t, "SLACK")
	w := openWorkspace(t, `notify: [{telegram: "${BOT}"}, {slack: "${SLACK}"}, {webhook: "${HOOK}", secret: "${KEY}"}, `+appEntry+", "+mailEntry+"]"+offering+reminding)
	w.identify("lucy", "email:"+lucysMail)
	var inChannel, posted []string
	drain := func(r *receiver, into *[]string) []string {
		for len(r.got) > 0 {
			*into = append(*into, string(r.next().body))
		}
		return *into
	}
	// told gives the messages about something that each has had: lucy's three, omar's two, and the two that are shared.
	told := func(id string) (counts [7]int) {
		counts = [7]int{
			len(w.api.Messages(lucy, id)), len(w.slack.Messages(slackLucy, id)), len(post.Mails(lucysMail, id)),
			len(w.api.Messages(omar, id)), len(w.slack.Messages(slackOmar, id)),
		}
		for i, bodies := range [][]string{drain(shared, &inChannel), drain(hook, &posted)} {
			for _, body := range bodies {
				if strings.Contains(body, "/"+id) {
					counts[5+i]++
				}
			}
		}
		return counts
	}
	// settle waits for a new question to reach everyone, which comes after all that was owed.
	settle := func() {
		marker := w.propose("write", `{}`)
		w.await(func() bool { return told(marker.ID) == [7]int{1, 1, 1, 1, 1, 1, 1} })
		must(w.Admin.Decline(t.Context(), marker.ID, client.ReasonRequest{}))
		w.await(func() bool { return told(marker.ID)[6] == 2 })
	}
	order, omars, mandate := w.propose("pay", `{}`), w.propose("hire", `{}`), w.askFor("1", "")
	expect := func(ofBoth, ofOmars [7]int) {
		t.Helper()
		w.await(func() bool {
			return told(order.ID) == ofBoth && told(mandate.ID) == ofBoth && told(omars.ID) == ofOmars
		})
		settle()
		w.Restart()
		settle()
		require.Equal(t, [][7]int{ofBoth, ofBoth, ofOmars}, [][7]int{told(order.ID), told(mandate.ID), told(omars.ID)})
	}
	w.Clock.Advance(4*time.Hour - 5*time.Minute)
	expect([7]int{1, 1, 1, 1, 1, 1, 1}, [7]int{0, 0, 0, 1, 1, 1, 1})
	w.Clock.Advance(5 * time.Minute)
	expect([7]int{2, 2, 2, 2, 2, 2, 2}, [7]int{0, 0, 0, 2, 2, 2, 2})
	w.Clock.Advance(8 * time.Hour)
	expect([7]int{3, 3, 3, 2, 2, 3, 3}, [7]int{0, 0, 0, 2, 2, 2, 2})

	mails := post.Mails(lucysMail, order.ID)
	assert.Contains(t, mails[1].Header.Get("Subject"), "Reminder: Approve 12.50 USD?")
	assert.Contains(t, mails[2].Header.Get("Subject"), "Escalated")
	assert.NotEqual(t, mails[0].Header.Get("Message-Id"), mails[1].Header.Get("Message-Id"))
	assert.Contains(t, strings.Join(inChannel, ""), "Escalated to: lucy")
	for _, kind := range []string{"order.reminder", "order.escalated", "mandate.reminder", "mandate.escalated"} {
		assert.Contains(t, strings.Join(posted, ""), `"type":"`+kind+`"`)
	}

	w.press(w.api.Messages(lucy, order.ID)[2], "Approve")
	w.await(func() bool {
		return len(w.api.Messages(lucy, "APPROVED: 12.50")) == 3 && len(w.slack.Messages(slackLucy, "APPROVED: 12.50")) == 3
	})
}

func TestWhatCameDueWhileTheServerWasStoppedIsOneMessage(t *testing.T) {
	s := open(t, withBot+reminding)
	order, decided := s.propose("pay", `{"n":1}`), s.propose("pay", `{"n":2}`)
	s.message(lucy, decided.ID)
	must(s.Admin.Decline(t.Context(), decided.ID, client.ReasonRequest{}))
	s.message(lucy, "DECLINED")
	s.Stop()
	s.Clock.Advance(13 * time.Hour)
	s.Launch()
	assert.Contains(t, s.message(lucy, "Escalated").Text, order.ID)
	s.install(withBot + reminding + "\n# which begins a round")
	s.message(lucy, s.propose("pay", `{"n":3}`).ID)
	assert.Len(t, s.api.Messages(lucy, order.ID), 2)
	assert.Len(t, s.api.Messages(lucy, decided.ID), 1)
}

func TestOnlyThoseWhoHaveYetToApproveAreAskedAgain(t *testing.T) {
	hook := receive(t, "HOOK")
	s := open(t, "")
	two := strings.Replace(basePolicy, "from: [omar]", "approvers: 2", 1) + `notify: [{telegram: "${BOT}"}, {webhook: "${HOOK}", secret: "${KEY}"}]`
	must(s.Admin.PutPolicy(t.Context(), []byte(two+"\nremind_after: 1h\nescalate: {after: 2h, to: [lucy, omar]}"), client.PolicyOptions{Raise: true}))
	order := s.propose("hire", `{}`)
	assert.Equal(t, "order.draft", hook.hear().Type)
	s.message(omar, order.ID)
	s.press(s.message(lucy, order.ID), "Approve")
	s.Clock.Advance(2 * time.Hour)
	assert.Equal(t, []heard{{"order.reminder", order.ID, nil}, {"order.escalated", order.ID, []string{"omar"}}}, []heard{hook.hear(), hook.hear()})
	s.message(omar, "Escalated to: omar")
	s.install(withBot)
	s.message(lucy, s.propose("pay", `{}`).ID)
	assert.Len(t, s.api.Messages(lucy, order.ID), 1)
}

func TestAWebhookHearsOfAMandateThatEndsWithNobodyActingOnIt(t *testing.T) {
	hook := receive(t, "HOOK")
	s := open(t, withHook+offering)
	active := s.askFor("100", "")
	require.Equal(t, "mandate.draft", hook.hear().Type)
	must(s.Admin.ApproveMandate(t.Context(), active.ID, client.ApproveMandateRequest{Digest: active.Digest}))
	declined, unanswered := s.askFor("101", ""), s.askFor("102", "")
	must(s.Admin.DeclineMandate(t.Context(), declined.ID, client.ReasonRequest{}))
	for _, want := range []string{"active", "draft", "draft", "declined"} {
		require.Equal(t, "mandate."+want, hook.hear().Type)
	}
	s.Clock.Advance(25 * time.Hour)
	assert.Equal(t, heard{Type: "mandate.expired", ID: active.ID}, hook.hear())
	// A stop may repeat the last message, so each is followed by one about an order.
	nothingElse := func() {
		order := s.propose("pay", `{}`)
		must(s.Admin.Decline(t.Context(), order.ID, client.ReasonRequest{}))
		require.Equal(t, []heard{{Type: "order.draft", ID: order.ID}, {Type: "order.declined", ID: order.ID}}, []heard{hook.hear(), hook.hear()})
	}
	nothingElse()
	s.Stop()
	s.Clock.Advance(3 * 24 * time.Hour)
	s.Launch()
	assert.Equal(t, heard{Type: "mandate.expired", ID: unanswered.ID}, hook.hear())

	withdrawn := s.askFor("103", "")
	assert.Equal(t, heard{Type: "mandate.draft", ID: withdrawn.ID}, hook.hear())
	s.install(withHook)
	assert.Equal(t, heard{Type: "mandate.revoked", ID: withdrawn.ID}, hook.hear())
	require.Equal(t, events.MandateStatusRevoked, s.status(withdrawn))
	nothingElse()
	s.Restart()
	nothingElse()
}
