package notify_test

import (
	"crypto/rand"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/server"
	"github.com/countersign-ledger/countersign/internal/transport/notify/telegramtest"
	"github.com/countersign-ledger/countersign/testharness"
)

const (
	lucy, omar, stranger = 1001, 1002, 6666

	withBot    = `notify: [{telegram: "${BOT}"}]`
	basePolicy = `
ceiling: 1000.00
question_ttl: 3d
operators: [admin, lucy, omar]
rules: [{name: omars, effect: ask, tool: hire, from: [omar]}]
tools:
  pay: {cost: {price: "12.50"}}
  write: {private: [content]}
  "*": {}
`
)

// site is a real server, whose operators lucy and omar have chat identities.
type site struct {
	*testing.T
	config       server.Config
	server       *server.Server
	clock        *testharness.Clock
	api          *telegramtest.Server
	logFile      string
	tokens       [2]string
	admin, buyer *client.Client
}

func open(t *testing.T, notify string, options ...func(*server.Config)) *site {
	s := &site{T: t, clock: testharness.NewClock(), logFile: filepath.Join(t.TempDir(), "log")}
	s.api = telegramtest.Start(t, s.clock.Now)
	t.Setenv("TELEGRAM_API_URL", s.api.URL)
	t.Setenv("BOT", telegramtest.Token)
	log := must(os.Create(s.logFile))
	t.Cleanup(func() {
		assert.NotContains(t, s.logged(), "token-for-tests")
		assert.NoError(t, log.Close())
		if t.Failed() {
			t.Log(s.logged())
		}
	})
	s.config = server.Config{Data: t.TempDir(), Listen: "127.0.0.1:0", PublicURL: "https://inbox.example", Now: s.clock.Now, Log: slog.New(slog.NewTextHandler(log, nil))}
	for _, apply := range options {
		apply(&s.config)
	}
	s.server = s.launch(s.config)
	s.tokens[0] = strings.TrimSpace(string(must(os.ReadFile(filepath.Join(s.config.Data, "admin.token")))))
	s.admin = s.client(s.tokens[0])
	s.tokens[1] = must(s.admin.CreateToken(t.Context(), client.TokenRequest{Name: "buyer", Role: events.Agent})).Token
	s.buyer = s.client(s.tokens[1])
	s.install(notify)
	for name, id := range map[string]int64{"lucy": lucy, "omar": omar} {
		must(s.admin.CreateToken(t.Context(), client.TokenRequest{Name: name, Role: events.Operator, Telegram: id}))
	}
	return s
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (s *site) launch(config server.Config) *server.Server {
	started := must(server.Start(s.Context(), config))
	s.Cleanup(func() { assert.NoError(s, started.Close()) })
	return started
}

func (s *site) use(started *server.Server) {
	s.server = started
	s.admin, s.buyer = s.client(s.tokens[0]), s.client(s.tokens[1])
}

func (s *site) client(token string) *client.Client {
	c := must(client.New(s.server.URL(), token))
	s.Cleanup(c.Close)
	return c
}

func (s *site) install(notify string) {
	must(s.admin.PutPolicy(s.Context(), []byte(basePolicy+notify), client.PolicyOptions{Raise: true}))
}

func (s *site) logged() string { return string(must(os.ReadFile(s.logFile))) }

func (s *site) propose(tool, arguments string) client.Order {
	return must(s.buyer.Propose(s.Context(), client.Intent{Work: rand.Text(), Tool: tool, Arguments: events.JSON(arguments)}))
}

func (s *site) approve(o client.Order) {
	must(s.admin.Approve(s.Context(), o.ID, client.ApproveRequest{Digest: o.Digest}))
}

func (s *site) claim(o client.Order) {
	must(s.buyer.Claim(s.Context(), o.ID, client.ClaimRequest{ClaimToken: o.ClaimToken, Attempt: attempt, Work: o.Work, Tool: o.Tool, Arguments: o.Arguments}))
}

const attempt = "one-attempt-of-enough-length"

func (s *site) report(o client.Order, status events.Status) {
	must(s.buyer.Report(s.Context(), o.ID, client.OutcomeRequest{Attempt: attempt, Status: status}))
}

func (s *site) read(o client.Order) client.Order { return must(s.admin.Order(s.Context(), o.ID)) }

func (s *site) await(holds func() bool) {
	s.Helper()
	require.Eventually(s, holds, 20*time.Second, 2*time.Millisecond)
}

// message waits for one that holds a text.
func (s *site) message(chat int64, text string) telegramtest.Message {
	s.Helper()
	s.await(func() bool { return len(s.api.Messages(chat, text)) > 0 })
	return s.api.Messages(chat, text)[0]
}

// push returns once the bot has dealt with the update.
func (s *site) push(kind string, content telegramtest.Object) {
	s.Helper()
	s.api.Push(kind, content)
	s.await(s.api.Confirmed)
}

func (s *site) press(m telegramtest.Message, label string) {
	s.Helper()
	require.Contains(s, m.Buttons, label)
	s.push("callback_query", telegramtest.Pressed(m, label))
}

func approval(o client.Order) string { return fmt.Sprintf("/approve %s %s", o.ID, o.Digest) }
