package server_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/server"
	"github.com/countersign-ledger/countersign/streams"
	"github.com/countersign-ledger/countersign/testharness"
)

const askingPolicy = "operators: [lucy]\ntools: {'*': {}}\n"

// mailRoom is a receiver that remembers each request's key and body.
type mailRoom struct {
	url  string
	mu   sync.Mutex
	seen []string
}

func startMailRoom(t *testing.T) *mailRoom {
	room := &mailRoom{}
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		room.mu.Lock()
		defer room.mu.Unlock()
		room.seen = append(room.seen, r.Header.Get("Authorization")+" "+string(body))
		fmt.Fprint(w, "{}")
	}))
	t.Cleanup(receiver.Close)
	room.url = receiver.URL
	return room
}

func (m *mailRoom) requests() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return append([]string(nil), m.seen...)
}

func (m *mailRoom) policy(currency string) string {
	return fmt.Sprintf(`currency: %s
operators: [lucy]
destinations:
  mail: {protocol: http, url: "%s", headers: {Authorization: "${MAIL_KEY}"}}
tools:
  send: {destination: mail, path: /letters, private: [text]}
`, currency, m.url)
}

func letter(work string) client.Intent {
	return client.Intent{Work: work, Tool: "send", Arguments: `{"text":"for your eyes only"}`}
}

// found makes an account, and enrols lucy and buyer in it through another server at once.
func (s *site) found(name, policy string, via *site) *site {
	s.t.Helper()
	account, err := s.Admin.CreateAccount(s.t.Context(), client.AccountRequest{Name: name, Policy: policy})
	require.NoError(s.t, err)
	tenant := &site{Server: s.Server, t: s.t}
	tenant.Tokens = map[string]client.Token{"admin": {Token: account.Token}}
	tenant = tenant.servedBy(via)
	tenant.lucy, tenant.buyer = tenant.Enrol("lucy", events.Operator), tenant.Enrol("buyer", events.Agent)
	return tenant
}

// servedBy is the same account, reached through another site's server.
func (s *site) servedBy(via *site) *site {
	moved := *s
	moved.Server.Server = via.Server.Server
	for name, person := range map[string]**client.Client{"admin": &moved.Admin, "lucy": &moved.lucy, "buyer": &moved.buyer} {
		if s.Tokens[name].Token != "" {
			*person = moved.As(name)
		}
	}
	return &moved
}

func (s *site) stopAndStart() {
	require.NoError(s.t, s.Close())
	s.Launch()
	*s = *s.servedBy(s)
}

func (s *site) accountNames() (names []string) {
	list, err := s.Admin.Accounts(s.t.Context())
	require.NoError(s.t, err)
	for _, account := range list.Accounts {
		assert.Empty(s.t, account.Token)
		assert.False(s.t, account.CreatedAt.IsZero())
		names = append(names, account.Name)
	}
	return names
}

func giveMailKey(t testing.TB, data, account, value string) {
	require.NoError(t, os.MkdirAll(filepath.Join(data, "secrets"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(data, "secrets", account+".env"), []byte("MAIL_KEY="+value+"\n"), 0o600))
}

func TestNothingOfOneAccountIsOfUseInAnother(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) (*site, *site){
		"embedded": func(t *testing.T) (*site, *site) {
			s := startSite(t, askingPolicy)
			return s, s
		},
		"two servers": func(t *testing.T) (*site, *site) {
			s := startSite(t, askingPolicy, onBroker(t, testharness.StartBroker(t).URL()))
			return s, s.beside()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			first, second := start(t)
			room := startMailRoom(t)
			north, south := first.found("north", room.policy("USD"), second), second.found("south", room.policy("JPY"), first)
			north.put("customers", "only-north", `{"name":"only-north"}`)
			north.propose(letter("only-north"))
			theirs, ours := north.propose(letter("monday")), south.propose(letter("monday"))
			keptApart(t, north, south, theirs, ours)

			first.stopAndStart()
			second.stopAndStart()
			north, south = north.servedBy(first), south.servedBy(second)
			keptApart(t, north, south, theirs, ours)
			assert.Equal(t, []string{"default", "north", "south"}, second.accountNames())

			for _, s := range []*site{first, second} {
				giveMailKey(t, s.Config.Data, "default", "the-default-key")
				giveMailKey(t, s.Config.Data, "north", "the-north-key")
			}
			north.await(north.approve(theirs), events.StatusConfirmed)
			south.approve(ours)
			eventually(t, func() bool {
				order := south.read(ours)
				return strings.Contains(order.Failure+order.HoldDetail, "MAIL_KEY")
			})
			assert.Equal(t, []string{`the-north-key {"text":"for your eyes only"}`}, room.requests())
		})
	}
}

// keptApart checks that south can do nothing with what is north's. Each has
// proposed the same letter, under the same names.
func keptApart(t *testing.T, north, south *site, theirs, ours client.Order) {
	t.Helper()
	ctx := t.Context()
	assert.Equal(t, "USD JPY", north.budget().Currency+" "+south.budget().Currency)
	for _, account := range []string{"south", "default", "nowhere", "", "north.>"} {
		_, err := south.With(strings.Replace(north.Tokens["admin"].Token, "north", account, 1)).Budget(ctx)
		refusedWith(t, "unauthenticated", err)
	}
	_, err := south.Admin.RevokeToken(ctx, north.Tokens["lucy"].ID)
	refusedWith(t, "not_found", err)

	assert.NotEqual(t, theirs.ID, ours.ID)
	_, err = south.buyer.Order(ctx, theirs.ID)
	refusedWith(t, "not_found", err)
	_, err = south.lucy.Approve(ctx, theirs.ID, client.ApproveRequest{Digest: theirs.Digest})
	refusedWith(t, "not_found", err)
	_, err = south.lucy.Revoke(ctx, theirs.ID, client.ReasonRequest{})
	refusedWith(t, "not_found", err)
	_, err = south.Admin.Record(ctx, "customers", "only-north")
	refusedWith(t, "not_found", err)

	northern, err := north.lucy.Orders(ctx, client.OrderFilter{Limit: 1})
	require.NoError(t, err)
	require.NotEmpty(t, northern.Next)
	for _, cursor := range []string{northern.Next, ""} {
		page, err := south.lucy.Orders(ctx, client.OrderFilter{Cursor: cursor})
		require.NoError(t, err)
		for _, order := range page.Orders {
			assert.Equal(t, ours.ID, order.ID)
		}
	}

	hash := strings.TrimSuffix(strings.TrimPrefix(string(northern.Orders[0].Arguments), `{"text":`), "}")
	require.Contains(t, hash, "hmac-sha256:")
	log := south.wholeLog()
	require.Contains(t, log, "hmac-sha256:")
	for _, text := range []string{hash, theirs.ID, "only-north", north.Tokens["lucy"].ID, "for your eyes only"} {
		assert.NotContains(t, log, text)
	}
	assert.Contains(t, north.read(theirs).Arguments, "for your eyes only")
}

// wholeLog is the text of the account's event stream, up to a mark that it writes.
func (s *site) wholeLog() string {
	s.put("marks", "end", fmt.Sprintf(`{"after":%d}`, s.budget().Sequence))
	end := fmt.Sprintf(`{"after":%d}`, s.budget().Sequence-1)
	var text strings.Builder
	for event, err := range s.lucy.Events(s.t.Context(), "0") {
		require.NoError(s.t, err)
		if text.WriteString(string(event.Data)); strings.Contains(string(event.Data), end) {
			break
		}
	}
	return text.String()
}

func TestOnlyAdminsOfTheDefaultAccountMakeAccounts(t *testing.T) {
	t.Parallel()
	broker := testharness.StartBroker(t)
	s := startSite(t, askingPolicy, onBroker(t, broker.URL()))
	north := s.found("north", "", s)
	for _, person := range []*client.Client{s.lucy, s.buyer, north.Admin} {
		_, err := person.CreateAccount(t.Context(), client.AccountRequest{Name: "south"})
		refusedWith(t, "forbidden", err)
		_, err = person.Accounts(t.Context())
		refusedWith(t, "forbidden", err)
	}
	for request, code := range map[client.AccountRequest]string{
		{Name: "north"}:                      "not_eligible",
		{Name: "default"}:                    "not_eligible",
		{Name: "../South"}:                   "invalid_request",
		{Name: "south", Admin: "two words"}:  "invalid_request",
		{Name: "south", Policy: "celing: 1"}: "invalid_policy",
	} {
		_, err := s.Admin.CreateAccount(t.Context(), request)
		refusedWith(t, code, err)
	}
	_, err := streams.Open(t.Context(), broker.Connect(t), "south")
	assert.ErrorIs(t, err, streams.ErrNoLog, "a refusal leaves nothing behind")
	assert.Equal(t, []string{"default", "north"}, s.accountNames())
}

func TestOfManyRequestsForOneNameOneGetsTheAccount(t *testing.T) {
	t.Parallel()
	s := startSite(t, askingPolicy, onBroker(t, testharness.StartBroker(t).URL()))
	servers := []*site{s, s.beside()}
	made := make([]client.Account, 8)
	each(len(made), func(i int) {
		var err error
		if made[i], err = servers[i%2].Admin.CreateAccount(t.Context(), client.AccountRequest{Name: "north", Admin: fmt.Sprint("admin-", i)}); err != nil {
			refusedWith(t, "not_eligible", err)
		}
	})
	winners := 0
	for i, account := range made {
		if account.Token != "" {
			winners++
			belongsTo(t, s.With(account.Token), fmt.Sprint("admin-", i))
		}
	}
	assert.Equal(t, 1, winners)
}

// belongsTo checks that an account has an admin's starter policy, and no other live token.
func belongsTo(t *testing.T, admin *client.Client, name string) {
	t.Helper()
	policy, _, err := admin.Policy(t.Context())
	require.NoError(t, err)
	assert.Contains(t, string(policy), fmt.Sprintf("operators: [%q]", name))
	list, err := admin.Tokens(t.Context())
	require.NoError(t, err)
	for _, token := range list.Tokens {
		assert.Equal(t, token.Name == name, token.RevokedAt.IsZero(), token.Name)
	}
}

func deleteLog(t *testing.T, broker *testharness.Broker, account string) {
	js, err := jetstream.New(broker.Connect(t))
	require.NoError(t, err)
	require.NoError(t, js.DeleteStream(t.Context(), "COUNTERSIGN_"+account))
}

// A default account begun afresh leaves the others just as a crash before
// listing them would.
func TestAskingAgainFinishesAnAccountButTakesNoneThatWasUsed(t *testing.T) {
	t.Parallel()
	broker := testharness.StartBroker(t)
	shared := onBroker(t, broker.URL())
	before := startSite(t, askingPolicy, shared)
	unseen, err := before.Admin.CreateAccount(t.Context(), client.AccountRequest{Name: "opened", Admin: "first"})
	require.NoError(t, err)
	before.found("used", "", before)
	require.NoError(t, before.Close())
	deleteLog(t, broker, "default")
	_, err = streams.Create(t.Context(), broker.Connect(t), "empty", 1)
	require.NoError(t, err)

	s := startSite(t, askingPolicy, shared)
	for _, name := range []string{"empty", "opened"} {
		account, err := s.Admin.CreateAccount(t.Context(), client.AccountRequest{Name: name, Admin: "second"})
		require.NoError(t, err)
		belongsTo(t, s.With(account.Token), "second")
	}
	_, err = s.With(unseen.Token).Budget(t.Context())
	refusedWith(t, "unauthenticated", err)
	_, err = s.Admin.CreateAccount(t.Context(), client.AccountRequest{Name: "used"})
	refusedWith(t, "not_eligible", err)
	assert.Equal(t, []string{"default", "empty", "opened"}, s.accountNames())
}

func TestAnAccountWithoutItsLogStopsNoOther(t *testing.T) {
	t.Parallel()
	broker := testharness.StartBroker(t)
	s := startSite(t, askingPolicy, onBroker(t, broker.URL()))
	lost, emptied, sound := s.found("lost", "", s), s.found("emptied", "", s), s.found("sound", "", s)
	deleteLog(t, broker, "lost")
	_, err := lost.Admin.Budget(t.Context())
	refusedWith(t, "unavailable", err)
	isReady(t, s)

	require.NoError(t, s.Close())
	deleteLog(t, broker, "emptied")
	_, err = streams.Create(t.Context(), broker.Connect(t), "emptied", 1)
	require.NoError(t, err)
	s.stopAndStart()
	for _, via := range []*site{s, s.beside()} {
		_, err = lost.servedBy(via).Admin.Budget(t.Context())
		assert.Contains(t, refusedWith(t, "unavailable", err).Detail, "its log is missing")
		_, err = emptied.servedBy(via).Admin.Budget(t.Context())
		assert.Contains(t, refusedWith(t, "unavailable", err).Detail, "restore")
		_, err = via.Admin.CreateAccount(t.Context(), client.AccountRequest{Name: "lost"})
		refusedWith(t, "not_eligible", err)
		sound.servedBy(via).hasMoney("0.00", "0.00")
		isReady(t, via)
	}
	_, err = streams.Open(t.Context(), broker.Connect(t), "lost")
	assert.ErrorIs(t, err, streams.ErrNoLog)
}

func isReady(t *testing.T, s *site) {
	response, err := http.Get(s.URL() + "/readyz")
	require.NoError(t, err)
	defer response.Body.Close()
	assert.Equal(t, http.StatusOK, response.StatusCode)
}

func TestAnExecutorAndAProjectorAloneTakeUpEveryAccount(t *testing.T) {
	t.Parallel()
	s := startSite(t, askingPolicy, onBroker(t, testharness.StartBroker(t).URL()), withoutExecutor)
	room := startMailRoom(t)
	sending, projecting := s.Config, s.Config
	sending.Data, projecting.Data = t.TempDir(), t.TempDir()
	served := func(name string, tenant *site) {
		giveMailKey(t, sending.Data, name, "key-of-"+name)
		tenant.await(tenant.approve(tenant.propose(letter("monday"))), events.StatusConfirmed)
		assert.Contains(t, room.requests(), "key-of-"+name+` {"text":"for your eyes only"}`)
		eventually(t, func() bool {
			_, err := os.Stat(filepath.Join(projecting.Data, "views", name+".db"))
			return err == nil
		})
	}
	early := s.found("early", room.policy("USD"), s)

	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() { assert.NoError(t, server.RunExecutor(ctx, sending)) })
	running.Go(func() { assert.NoError(t, server.RunProjector(ctx, projecting, "")) })
	served("early", early)
	served("late", s.found("late", room.policy("USD"), s))
}

func TestShutdownFinishesTheSendOfAnAccountStartedLate(t *testing.T) {
	t.Parallel()
	s, supplier := startSite(t, askingPolicy), testharness.StartSupplier(t)
	north := s.found("north", "operators: [lucy]\ndestinations: {shop: {protocol: receipt, url: '"+supplier.URL()+"/orders/{order}'}}\ntools: {ping: {destination: shop}}", s)
	arrived, release := supplier.Hold()
	order := north.approve(north.propose(client.Intent{Work: "monday", Tool: "ping", Arguments: "{}"}))
	<-arrived
	var closing sync.WaitGroup
	closing.Go(func() { assert.NoError(t, s.Close()) })
	eventually(t, func() bool { _, err := north.lucy.Budget(t.Context()); return err != nil })
	release()
	closing.Wait()

	s.Config.NoExecutor = true
	s.Launch()
	assert.Equal(t, events.StatusConfirmed, north.servedBy(s).read(order).Status)
}

func TestTheSigningKeyRecoversAnyListedAccount(t *testing.T) {
	t.Parallel()
	s := startSite(t, askingPolicy)
	s.found("north", "currency: JPY\n"+askingPolicy, s)
	require.NoError(t, s.Close())
	_, err := server.RecoverAdmin(t.Context(), server.Config{Data: s.Config.Data, Account: "south"})
	assert.ErrorContains(t, err, `no account "south"`)
	token, err := server.RecoverAdmin(t.Context(), server.Config{Data: s.Config.Data, Account: "north", Now: s.Clock.Now})
	require.NoError(t, err)

	s.Launch()
	budget, err := s.With(token).Budget(t.Context())
	require.NoError(t, err)
	assert.EqualValues(t, "JPY", budget.Currency)
}
