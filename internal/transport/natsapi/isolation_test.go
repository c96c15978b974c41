package natsapi_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

// pending returns what has reached a subscription by now.
func pending(a *agent, subscription *nats.Subscription) (bodies []string) {
	require.NoError(a.t, a.Flush())
	for {
		message, err := subscription.NextMsg(time.Millisecond)
		if err != nil {
			return bodies
		}
		if len(message.Data) > 0 {
			bodies = append(bodies, string(message.Data))
		}
	}
}

func TestAgentsSeeNothingOfEachOther(t *testing.T) {
	onBoth(t, func(t *testing.T, s *site) {
		account, err := s.Admin.CreateAccount(t.Context(), client.AccountRequest{Name: "other", Policy: policy})
		require.NoError(t, err)
		buyer := s.agent("buyer")
		namesake := s.connect("planner", s.token(s.With(account.Token), "buyer", events.Agent))
		for i, other := range []*agent{s.agent("planner"), namesake} {
			var heard []*nats.Subscription
			for _, subject := range []string{">", "_INBOX.>", "_R_.>", "countersign.>", "*.intents", "_INBOX_countersign.>", "$JS.>", "$SYS.>"} {
				heard = append(heard, other.listen(subject))
			}
			order := ask[client.Order](buyer, "intents", fmt.Sprintf(`{"work":"w%d","tool":"pay","arguments":{"amount":5,"memo":"rent"}}`, i))
			s.approve(order)
			for _, subscription := range heard {
				assert.Empty(t, pending(other, subscription), subscription.Subject)
			}
			other.refused("not_found", "orders."+order.ID+".get", "")
			assert.Empty(t, ask[client.OrderPage](other, "orders", "").Orders)
			other.Close()
		}
	})
}

func TestAnAgentCannotReachAnothersInboxOrTheLog(t *testing.T) {
	onBoth(t, func(t *testing.T, s *site) {
		buyer, planner := s.agent("buyer"), s.agent("planner")
		order := ask[client.Order](planner, "intents", payment)
		before := ask[client.Budget](buyer, "budget", "").Sequence
		inbox, answers := buyer.listen(nats.NewInbox()), planner.listen(nats.NewInbox())
		require.NoError(t, planner.Publish(inbox.Subject, []byte("forged")))
		require.NoError(t, planner.Publish("countersign.log.default", []byte("forged")))
		require.NoError(t, planner.PublishRequest("$JS.API.STREAM.MSG.GET.COUNTERSIGN_default", answers.Subject, []byte(`{"seq":1}`)))
		for _, reply := range []string{inbox.Subject, "countersign.log.default", "countersign.vault.default.x", "$JS.API.STREAM.DELETE.COUNTERSIGN_default"} {
			own := planner.listen(reply)
			planner.send("budget", reply, "")
			_, _ = own.NextMsg(100 * time.Millisecond) // if it is answered at all, then in its own account
			require.NoError(t, own.Unsubscribe())
		}
		for _, subject := range []string{"orders." + order.ID + ".approve", "log.default", "from.default_" + buyer.token.ID + ".budget"} {
			_, err := planner.request(subject, fmt.Sprintf(`{"digest":%q}`, order.Digest))
			assert.ErrorIs(t, err, nats.ErrNoResponders, subject)
		}
		assert.Empty(t, pending(buyer, inbox))
		assert.NotContains(t, fmt.Sprint(pending(planner, answers)), `"data"`)
		assert.Equal(t, before, ask[client.Budget](buyer, "budget", "").Sequence)
		ask[client.Order](buyer, "intents", payment)
		assert.Equal(t, before+1, ask[client.Budget](buyer, "budget", "").Sequence, "nothing else was appended")
	})
}

func TestInASharedAccountOnlyInboxesAreAnswered(t *testing.T) {
	t.Parallel()
	buyer := outside(t, "max_payload: 2MB").agent("buyer")
	for _, reply := range []string{"countersign.log.default", "countersign.vault.default.x", "_INBOX_countersign.a.b", "elsewhere"} {
		heard := buyer.listen(reply)
		buyer.send("intents", reply, payment)
		buyer.refused("invalid_request", "intents", "") // taken in turn, after that one
		assert.Empty(t, pending(buyer, heard), reply)
	}
	assert.Empty(t, ask[client.OrderPage](buyer, "orders", "").Orders)
	own := buyer.listen("_INBOX_buyer.a")
	buyer.send("budget", own.Subject, "")
	assert.Equal(t, "USD", next[client.Budget](t, own).Currency)
	buyer.refused("too_large", "intents", string(make([]byte, 1<<20+1)))
}

func TestAgentsCanBeUsersOfTheServicesOwnAccount(t *testing.T) {
	t.Parallel()
	s := outside(t, strings.NewReplacer(
		"WRITER: {", `WRITER: { allow_responses: {expires: "6m"}`,
		"{user: executor,", `{user: guest, password: `+password+`, permissions: {publish: ["countersign.intents"], subscribe: ["_INBOX_guest.>"]}}, {user: executor,`,
	).Replace(documentedConfig(t)))
	guest := s.agent("guest")
	inbox := guest.listen("_INBOX_guest.a")
	guest.send("intents", inbox.Subject, payment)
	assert.Equal(t, events.StatusDraft, next[client.Order](t, inbox).Status)
}

func TestOnAnOutsideBrokerEachRequestNeedsAnAgentsToken(t *testing.T) {
	t.Parallel()
	s := documented(t)
	s.connect("buyer", s.token(s.Admin, "admin", events.Admin)).refused("forbidden", "work.cancel", `{"work":"w"}`)
	buyer := s.agent("buyer")
	ask[client.Budget](buyer, "budget", "")
	_, err := s.Admin.RevokeToken(t.Context(), buyer.token.ID)
	require.NoError(t, err)
	buyer.refused("unauthenticated", "budget", "")
	buyer.header = nil
	buyer.refused("unauthenticated", "budget", "")
}

func TestOnlyLiveAgentsConnectToTheEmbeddedBroker(t *testing.T) {
	t.Parallel()
	s := embedded(t)
	tokens := []string{"", "nonsense"}
	for _, role := range []events.Role{events.Admin, "operator", "auditor", "feed"} {
		tokens = append(tokens, s.token(s.Admin, "lucy-"+string(role), role).Token)
	}
	for _, token := range tokens {
		_, err := nats.Connect(s.address, nats.Token(token))
		assert.ErrorIs(t, err, nats.ErrAuthorization)
	}
	buyer, planner := s.agent("buyer"), s.agent("planner")
	second, err := nats.Connect(s.address, nats.UserInfo("anyone", buyer.token.Token), nats.NoReconnect())
	require.NoError(t, err)
	defer second.Close()
	_, err = s.Admin.RevokeToken(t.Context(), buyer.token.ID)
	require.NoError(t, err)
	assert.Eventually(t, func() bool { return buyer.IsClosed() && second.IsClosed() }, patience, 5*time.Millisecond)
	ask[client.Budget](planner, "budget", "")
}
