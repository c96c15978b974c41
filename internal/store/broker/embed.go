// Package broker gets a process its connection to NATS: to a server inside the
// process, which syncs every write and opens a port only if asked, or to one outside.
package broker

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

const (
	// Left alone, JetStream takes its limit from the space that is free when it
	// starts, and refuses writes past that. The disk itself is the better judge.
	maxStoreBytes  = 1 << 60
	maxMemoryBytes = 256 << 20 // no stream is kept in memory

	readyTimeout = 10 * time.Second // counted from when the store has loaded
)

// Embedded is a NATS server with JetStream inside this process.
type Embedded struct {
	server *server.Server
	log    *slog.Logger
	auth   *authenticator
	// reopening runs [Embedded.reopenWhenFree].
	reopening sync.WaitGroup
}

// Embed starts a server that stores its streams under dir. The caller must
// hold the directory's [Lock] until after Close. Unless address is empty, it has a
// port for agents there, who are kept waiting until [Embedded.Admit].
func Embed(dir, address string, log *slog.Logger) (*Embedded, error) {
	if dir == "" { // the server would choose a temporary one
		return nil, errors.New("the embedded broker needs a directory")
	}
	host, port, err := splitAddress(address)
	if err != nil {
		return nil, err
	}
	a := newAuthenticator(log)
	s, err := server.NewServer(&server.Options{
		Host:                       host,
		Port:                       port,
		CustomClientAuthentication: a,
		ServerName:                 "countersign",
		DontListen:                 address == "",
		NoSigs:                     true,
		JetStream:                  true,
		StoreDir:                   dir,
		SyncAlways:                 true,
		JetStreamMaxStore:          maxStoreBytes,
		JetStreamMaxMemory:         maxMemoryBytes,
	})
	if err != nil {
		return nil, fmt.Errorf("set up the embedded broker: %w", err)
	}
	a.server = s
	e := &Embedded{server: s, log: log, auth: a}
	if err := e.start(); err != nil {
		e.Close()
		return nil, fmt.Errorf("start the embedded broker in %s: %w", dir, err)
	}
	return e, nil
}

func splitAddress(address string) (host string, port int, err error) {
	if address == "" {
		return "", 0, nil
	}
	host, digits, err := net.SplitHostPort(address)
	number, badPort := strconv.ParseUint(digits, 10, 16)
	if err != nil || badPort != nil {
		return "", 0, fmt.Errorf("the broker cannot listen on %q; give a host and a port, such as 127.0.0.1:4222", address)
	}
	return host, cmp.Or(int(number), server.RANDOM_PORT), nil // to the server, 0 means 4222
}

// Addr is where agents connect, or nil.
func (e *Embedded) Addr() net.Addr { return e.server.Addr() }

func (e *Embedded) start() error {
	logger := &serverLog{log: e.log.With("part", "broker")}
	e.server.SetLogger(logger, false, false)
	e.server.Start()
	if fatal := logger.fatal.Load(); fatal != nil {
		return errors.New(*fatal)
	}
	if !e.server.ReadyForConnections(readyTimeout) || !e.server.JetStreamEnabled() {
		return errors.New("it did not become ready")
	}
	config := *e.server.JetStreamConfig()
	e.reopening.Go(func() { e.reopenWhenFree(&logger.full, config) })
	return nil
}

// Unbuffered has a commit written by whoever publishes it, which spares each one a wait for
// the connection's own goroutine. The write cannot deadlock with the connection's reader,
// since the broker goes on reading whether or not its answers are read.
func Unbuffered() nats.Option { return nats.WriteBufferSize(256) }

// Connect opens a connection that uses no socket. The caller closes it.
func (e *Embedded) Connect(more ...nats.Option) (*nats.Conn, error) {
	nc, err := nats.Connect("", slices.Concat(options(e.log), more, []nats.Option{nats.InProcessServer(e.server), nats.Token(e.auth.secret)})...)
	if err != nil {
		return nil, fmt.Errorf("connect to the embedded broker: %w", err)
	}
	return nc, nil
}

// Close stops the server, and returns when it has let go of its files.
func (e *Embedded) Close() {
	e.auth.close()
	e.reopening.Wait()
	e.server.Shutdown()
	e.server.WaitForShutdown()
}
