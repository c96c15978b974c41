package natsapi_test

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/dev/servertest"
	"github.com/countersign-ledger/countersign/internal/server"
)

const (
	patience = 30 * time.Second
	password = "opensesame"
	policy   = `
ceiling: 100
operators: [admin]
tools:
  pay: {cost: {price: args.amount}, private: [memo]}
  note: {}
`
	payment = `{"work":"w","tool":"pay","arguments":{"amount":5,"memo":"rent"}}`
)

// site is a running server that agents can reach over NATS.
type site struct {
	t testing.TB
	servertest.Server
	// address is the broker's host and port.
	address string
}

func embedded(t testing.TB, options ...servertest.Option) *site {
	running := servertest.Start(t, policy, append(options, func(c *server.Config) { c.NATSListen = "127.0.0.1:0" })...)
	return &site{t: t, Server: *running, address: strings.TrimPrefix(running.NATSURL(), "nats://")}
}

// documented runs on a broker that has the manual's configuration.
func documented(t testing.TB) *site { return outside(t, documentedConfig(t)) }

func documentedConfig(t testing.TB) string {
	manual, err := os.ReadFile("../../../docs/guides/nats.md")
	require.NoError(t, err)
	config := regexp.MustCompile("(?s)```conf\n(.*?)```").FindStringSubmatch(string(manual))[1]
	return regexp.MustCompile(`\$[A-Z]+_PASSWORD`).ReplaceAllString(config, password)
}

func outside(t testing.TB, config string) *site {
	options := &natsserver.Options{NoSigs: true, NoLog: true}
	require.NoError(t, options.ProcessConfigString(config))
	options.Host, options.Port, options.JetStream, options.StoreDir = "127.0.0.1", -1, true, t.TempDir()
	broker, err := natsserver.NewServer(options)
	require.NoError(t, err)
	t.Cleanup(func() { broker.Shutdown(); broker.WaitForShutdown() })
	broker.Start()
	require.True(t, broker.ReadyForConnections(patience))
	address := broker.Addr().String()
	running := servertest.Start(t, policy, servertest.OnBroker(t, userURL("server", address)), servertest.WithoutExecutor,
		func(c *server.Config) { c.BrokerSyncs = true }) // one with no accounts cannot show its settings
	return &site{t: t, Server: *running, address: address}
}

func userURL(user, address string) string {
	return fmt.Sprintf("nats://%s:%s@%s", user, password, address)
}

func onBoth(t *testing.T, test func(*testing.T, *site)) {
	for name, begin := range map[string]func(testing.TB) *site{"embedded": func(t testing.TB) *site { return embedded(t) }, "outside": documented} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, begin(t))
		})
	}
}

func (s *site) token(admin *client.Client, name string, role events.Role) client.Token {
	token, err := admin.CreateToken(s.t.Context(), client.TokenRequest{Name: name, Role: role})
	require.NoError(s.t, err)
	return token
}

func (s *site) approve(order client.Order) {
	_, err := s.Admin.Approve(s.t.Context(), order.ID, client.ApproveRequest{Digest: order.Digest})
	require.NoError(s.t, err)
}

// agent is a plain nats.go client.
type agent struct {
	*nats.Conn
	t      testing.TB
	token  client.Token
	header nats.Header
}

func (s *site) agent(name string) *agent {
	return s.connect(name, s.token(s.Admin, name, events.Agent))
}

func (s *site) connect(user string, token client.Token) *agent {
	a := &agent{t: s.t, token: token}
	credential := nats.Token(token.Token)
	if s.Config.NATS != "" {
		credential, a.header = nats.UserInfo(user, password), nats.Header{"Authorization": {"Bearer " + token.Token}}
	}
	var err error
	a.Conn, err = nats.Connect(s.address, credential, nats.ReconnectWait(10*time.Millisecond), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	require.NoError(s.t, err)
	s.t.Cleanup(a.Close)
	return a
}

func (a *agent) request(subject, body string) (*nats.Msg, error) {
	return a.RequestMsg(&nats.Msg{Subject: "countersign." + subject, Data: []byte(body), Header: a.header}, patience)
}

// send makes a request without waiting for its answer.
func (a *agent) send(subject, reply, body string) {
	require.NoError(a.t, a.PublishMsg(&nats.Msg{Subject: "countersign." + subject, Reply: reply, Data: []byte(body), Header: a.header}))
}

func (a *agent) listen(subject string) *nats.Subscription {
	subscription, err := a.SubscribeSync(subject)
	require.NoError(a.t, err)
	require.NoError(a.t, a.Flush())
	return subscription
}

func ask[Answer any](a *agent, subject, body string) Answer {
	a.t.Helper()
	reply, err := a.request(subject, body)
	require.NoError(a.t, err)
	require.Empty(a.t, reply.Header.Get(micro.ErrorHeader), "%s", reply.Data)
	return decoded[Answer](a.t, reply)
}

func next[Answer any](t testing.TB, inbox *nats.Subscription) Answer {
	t.Helper()
	reply, err := inbox.NextMsg(patience)
	require.NoError(t, err)
	return decoded[Answer](t, reply)
}

func decoded[Answer any](t testing.TB, reply *nats.Msg) (answer Answer) {
	require.NoError(t, json.Unmarshal(reply.Data, &answer))
	return answer
}

func (a *agent) refused(code, subject, body string) *nats.Msg {
	a.t.Helper()
	reply, err := a.request(subject, body)
	require.NoError(a.t, err)
	require.Equal(a.t, code, reply.Header.Get(micro.ErrorHeader), "%.200s", reply.Data)
	return reply
}
