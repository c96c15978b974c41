package testharness

import (
	"log/slog"
	"net"
	"strconv"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/countersign-ledger/countersign/internal/store/broker"
)

const (
	loopback     = "127.0.0.1"
	startTimeout = 20 * time.Second
)

// accounts lets any client in, and lets it read the broker's settings.
const accounts = `
system_account: SYS
no_auth_user: anyone
accounts {
  SYS { exports: [{service: "$SYS.REQ.SERVER.PING.JSZ", response_type: stream}] }
  TESTS {
    jetstream: enabled
    imports: [{service: {account: SYS, subject: "$SYS.REQ.SERVER.PING.JSZ"}}]
    users: [{user: anyone}]
  }
}`

// Broker is a real NATS server with JetStream, which syncs every write and
// shows its clients that it does. Stop and restart it from the test's own goroutine.
type Broker struct {
	t      testing.TB
	store  string
	port   int
	server *server.Server
}

// StartBroker starts a broker on a free loopback port, with an empty store.
func StartBroker(t testing.TB) *Broker {
	t.Helper()
	b := &Broker{t: t, store: t.TempDir(), port: server.RANDOM_PORT}
	t.Cleanup(b.Stop)
	b.Restart()
	b.port = b.server.Addr().(*net.TCPAddr).Port
	return b
}

// URL is where the broker listens, before and after a restart.
func (b *Broker) URL() string {
	return "nats://" + net.JoinHostPort(loopback, strconv.Itoa(b.port))
}

// Connect opens a connection like the ledger's own, until t ends.
func (b *Broker) Connect(t testing.TB) *nats.Conn {
	t.Helper()
	return connect(t, b.URL())
}

// Stop shuts the broker down, if it is running, and keeps its store.
func (b *Broker) Stop() {
	if b.server != nil {
		b.server.Shutdown()
		b.server.WaitForShutdown()
		b.server = nil
	}
}

// Restart stops the broker if it is running, and starts it on the same port
// and store. Clients reconnect a moment after it returns.
func (b *Broker) Restart() {
	b.t.Helper()
	b.Stop()
	options := &server.Options{
		Host: loopback, Port: b.port, NoSigs: true, NoLog: true,
		JetStream: true, StoreDir: b.store, SyncAlways: true,
	}
	if err := options.ProcessConfigString(accounts); err != nil {
		b.t.Fatalf("set up a broker: %v", err)
	}
	s, err := server.NewServer(options)
	if err != nil {
		b.t.Fatalf("set up a broker: %v", err)
	}
	b.server = s
	s.Start()
	if !s.ReadyForConnections(startTimeout) {
		b.t.Fatalf("the broker did not start on port %d", b.port)
	}
}

func connect(t testing.TB, url string) *nats.Conn {
	t.Helper()
	nc, err := broker.Connect(url, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(nc.Close)
	return nc
}
