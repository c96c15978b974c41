package notify_test

import (
	"crypto/rand"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/dev/servertest"
	"github.com/countersign-ledger/countersign/internal/dev/telegramtest"
	"github.com/countersign-ledger/countersign/internal/server"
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
	servertest.Server
	api     *telegramtest.Server
	logFile string
	buyer   *client.Client
}

func open(t *testing.T, notify string, options ...func(*server.Config)) *site {
	s := &site{T: t, logFile: filepath.Join(t.TempDir(), "log")}
	clock := testharness.NewClock()
	s.api = telegramtest.Start(t, clock.Now)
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
	settings := func(c *server.Config) {
		c.PublicURL, c.Now, c.Log = "https://inbox.example", clock.Now, slog.New(slog.NewTextHandler(log, nil))
	}
	s.Server = *servertest.Start(t, "", append([]servertest.Option{settings}, options...)...)
	s.Clock, s.buyer = clock, s.Enrol("buyer", events.Agent)
	s.install(notify)
	for name, id := range map[string]int64{"lucy": lucy, "omar": omar} {
		must(s.Admin.CreateToken(t.Context(), client.TokenRequest{Name: name, Role: events.Operator, Telegram: id}))
	}
	return s
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (s *site) install(notify string) {
	must(s.Admin.PutPolicy(s.Context(), []byte(basePolicy+notify), client.PolicyOptions{Raise: true}))
}

func (s *site) logged() string { return string(must(os.ReadFile(s.logFile))) }

func (s *site) propose(tool, arguments string) client.Order {
	return must(s.buyer.Propose(s.Context(), client.Intent{Work: rand.Text(), Tool: tool, Arguments: events.JSON(arguments)}))
}

func (s *site) approve(o client.Order) {
	must(s.Admin.Approve(s.Context(), o.ID, client.ApproveRequest{Digest: o.Digest}))
}

func (s *site) claim(o client.Order) {
	must(s.buyer.Claim(s.Context(), o.ID, client.ClaimRequest{ClaimToken: o.ClaimToken, Attempt: attempt, Work: o.Work, Tool: o.Tool, Arguments: o.Arguments}))
}

const attempt = "one-attempt-of-enough-length"

func (s *site) report(o client.Order, status events.Status) {
	must(s.buyer.Report(s.Context(), o.ID, client.OutcomeRequest{Attempt: attempt, Status: status}))
}

func (s *site) read(o client.Order) client.Order { return must(s.Admin.Order(s.Context(), o.ID)) }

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
