// Package servertest starts the real server for a test: on a free loopback
// port, with a data directory of its own and a clock that can be moved on.
// Whatever it starts is stopped when the test ends.
package servertest

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/server"
	"github.com/countersign-ledger/countersign/testharness"
)

// Server is a running server. Use it from the test's own goroutine.
type Server struct {
	*server.Server
	// Config is what the next start will use.
	Config server.Config
	Clock  *testharness.Clock
	Admin  *client.Client
	// Tokens holds the first token of each name, and that of "admin".
	Tokens map[string]client.Token

	t testing.TB
}

// An Option changes the settings before the server starts.
type Option = func(*server.Config)

// WithoutExecutor leaves approved orders unsent.
func WithoutExecutor(c *server.Config) { c.NoExecutor = true }

// InDirectory uses a data directory that the test has prepared.
func InDirectory(data string) Option { return func(c *server.Config) { c.Data = data } }

// OnBroker uses an outside broker, and a key that other servers can share.
func OnBroker(t testing.TB, url string) Option {
	key := filepath.Join(t.TempDir(), "signing.key")
	_, err := server.NewKey(key)
	require.NoError(t, err)
	return func(c *server.Config) { c.NATS, c.KeyFile = url, key }
}

// Start returns once the server answers. With no policy, it is given no policy file.
func Start(t testing.TB, policy string, options ...Option) *Server {
	t.Helper()
	s := newServer(t)
	if policy != "" {
		s.Config.PolicyFile = filepath.Join(t.TempDir(), "policy.yaml")
		require.NoError(t, os.WriteFile(s.Config.PolicyFile, []byte(policy), 0o600))
	}
	s.Launch(options...)
	token, err := os.ReadFile(filepath.Join(s.Config.Data, "admin.token"))
	require.NoError(t, err)
	s.Tokens["admin"] = client.Token{Token: strings.TrimSpace(string(token))}
	s.Admin = s.As("admin")
	return s
}

// Open starts a server on a directory that already has a log. It knows no token, and has no Admin.
func Open(t testing.TB, data string, options ...Option) *Server {
	t.Helper()
	s := newServer(t)
	s.Launch(append(options, InDirectory(data))...)
	return s
}

func newServer(t testing.TB) *Server {
	s := &Server{t: t, Clock: testharness.NewClock(), Tokens: map[string]client.Token{}}
	s.Config = server.Config{Data: t.TempDir(), Listen: "127.0.0.1:0", Now: s.Clock.Now}
	return s
}

// Launch starts a stopped server again, with any changes to its settings.
func (s *Server) Launch(options ...Option) {
	s.t.Helper()
	for _, apply := range options {
		apply(&s.Config)
	}
	started, err := server.Start(s.t.Context(), s.Config)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { assert.NoError(s.t, started.Close()) })
	s.Server = started
}

// Stop stops the server. It will be launched at the same address, so its clients stay good.
func (s *Server) Stop() {
	s.t.Helper()
	address, err := url.Parse(s.URL())
	require.NoError(s.t, err)
	s.Config.Listen = address.Host
	require.NoError(s.t, s.Close())
}

// Restart is [Server.Stop] and then [Server.Launch].
func (s *Server) Restart(options ...Option) {
	s.t.Helper()
	s.Stop()
	s.Launch(options...)
}

// Beside starts another server on the same outside broker, with the same clock and tokens.
func (s *Server) Beside(options ...Option) *Server {
	s.t.Helper()
	other := &Server{t: s.t, Config: s.Config, Clock: s.Clock, Tokens: s.Tokens}
	other.Config.Data, other.Config.Listen = s.t.TempDir(), "127.0.0.1:0"
	other.Launch(options...)
	other.Admin = other.As("admin")
	return other
}

// Enrol makes a token, and returns a client that holds it.
func (s *Server) Enrol(name string, role events.Role) *client.Client {
	s.t.Helper()
	token, err := s.Admin.CreateToken(s.t.Context(), client.TokenRequest{Name: name, Role: role})
	require.NoError(s.t, err)
	if _, known := s.Tokens[name]; !known {
		s.Tokens[name] = token
	}
	return s.With(token.Token)
}

// As returns a client that holds a name's first token.
func (s *Server) As(name string) *client.Client { return s.With(s.Tokens[name].Token) }

// With returns a client that holds a token.
func (s *Server) With(token string) *client.Client {
	s.t.Helper()
	c, err := client.New(s.URL(), token)
	require.NoError(s.t, err)
	s.t.Cleanup(c.Close)
	return c
}
