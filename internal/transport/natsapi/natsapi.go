// Package natsapi serves agents over NATS, as a micro service. Like package httpapi
// it only translates, and it shares that package's bodies and refusals. On the
// embedded broker a request's subject says who sent it, since the broker puts
// that there; on an outside broker the token comes in a header.
package natsapi

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/countersign-ledger/countersign/internal/concurrent"
	"github.com/countersign-ledger/countersign/internal/service"
	"github.com/countersign-ledger/countersign/internal/transport/wire"
)

const (
	// Name is that of the service and its queue group, and the first token of its subjects.
	Name    = "countersign"
	version = "1.0.0" // of the subjects and their bodies
)

// Config is what an [API] runs on.
type Config struct {
	// Conn is for the API alone, and Shutdown closes it.
	Conn *nats.Conn
	// Embedded says that the broker is this process's, and asks [API.Identify] who connects.
	Embedded bool
	Service  *service.Service
	Log      *slog.Logger
}

// API is the running service.
type API struct {
	Config
	micro   micro.Service
	load    load
	workers concurrent.Pool
	agents  sync.Map // Caller.ID → *service.Caller
	ctx     context.Context
	cutOff  context.CancelFunc
}

// Start returns once requests are answered.
func Start(config Config) (_ *API, err error) {
	a := &API{Config: config, workers: make(concurrent.Pool)}
	a.ctx, a.cutOff = context.WithCancel(context.Background())
	a.micro, err = micro.AddService(a.Conn, micro.Config{
		Name: Name, Version: version, QueueGroup: Name, Description: "Agents' intents, orders and claims",
	})
	if err != nil {
		return nil, err
	}
	for _, e := range endpoints {
		if err := a.add(e); err != nil {
			return nil, err
		}
	}
	return a, a.Conn.Flush()
}

func (a *API) add(e endpoint) error {
	prefix := Name
	if a.Embedded {
		prefix = AgentPrefix + ".*"
	}
	return a.micro.AddEndpoint(e.name, micro.HandlerFunc(func(r micro.Request) { a.accept(e, r) }),
		micro.WithEndpointSubject(prefix+"."+e.subject),
		// micro would stop the whole service when a subscription overflowed, and accept never waits.
		micro.WithEndpointPendingLimits(-1, -1))
}

// Shutdown takes no more requests, and answers those under way until ctx ends.
func (a *API) Shutdown(ctx context.Context) {
	defer a.Conn.Close()
	defer a.cutOff()
	defer context.AfterFunc(ctx, a.cutOff)()
	a.Service.Drain()
	_ = a.micro.Stop() // fails only if the connection has gone
	a.load.drain()
	closed := a.Conn.StatusChanged(nats.CLOSED)
	if a.Conn.Drain() == nil {
		select {
		case <-closed:
		case <-ctx.Done():
		}
	}
}

// accept hands a request to a goroutine of its own. micro calls it for one
// request at a time, and commands share a commit only if they wait together.
func (a *API) accept(e endpoint, r micro.Request) {
	if r.Reply() != "" && !a.isInbox(r.Reply()) {
		return
	}
	credential := a.credentialOf(r)
	weight := wire.Weight(r.Data())
	if weight > wire.MaxWeight {
		a.fail(e, r, wire.ErrTooHeavy)
		return
	}
	done, err := a.load.take(credential, weight)
	if err != nil {
		a.fail(e, r, err)
		return
	}
	a.workers.Go(func() {
		defer done()
		if err := a.run(e, r, credential); err != nil {
			a.fail(e, r, err)
		}
	})
}

// run answers a request, unless it fails.
func (a *API) run(e endpoint, r micro.Request, credential string) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	caller, err := a.authenticate(credential)
	if err != nil {
		return err
	}
	if len(r.Data()) > wire.MaxBodyBytes {
		return wire.ErrTooLarge
	}
	if e.name == "list" {
		defer a.load.awaitListing(caller.ID())()
	}
	answer, err := e.run(call{ctx: service.WithPriority(a.ctx, caller.ID(), service.Ordinary), caller: caller, subject: strings.Split(r.Subject(), ".")}, r.Data())
	if err != nil || r.Reply() == "" {
		return err
	}
	return a.reply(r.Reply(), answer)
}
