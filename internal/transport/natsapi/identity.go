package natsapi

import (
	"context"
	"strings"
	"time"

	"github.com/nats-io/nats.go/micro"

	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/service"
	"github.com/countersign-ledger/countersign/internal/store/broker"
	"github.com/countersign-ledger/countersign/internal/transport/wire"
)

// guestPrefix, and then the sender's ID, begins the subject of a request that
// came through the embedded broker. No agent can publish there by itself.
const guestPrefix = name + ".from"

func (a *API) door() broker.Door {
	return broker.Door{Public: name, Private: guestPrefix, Patience: service.LongestWait + time.Minute, Identify: a.identifyGuest}
}

func (a *API) identifyGuest(ctx context.Context, token string) (broker.Guest, error) {
	caller, err := a.identifyAgent(ctx, token)
	if code := refusal.CodeOf(err); code == refusal.Unauthenticated || code == refusal.Forbidden {
		return broker.Guest{}, broker.ErrRefused
	}
	if err != nil {
		return broker.Guest{}, err
	}
	if _, known := a.guests.LoadOrStore(caller.ID(), caller); !known {
		context.AfterFunc(caller.Life(), func() { a.guests.Delete(caller.ID()) })
	}
	return broker.Guest{Name: caller.ID(), Life: caller.Life()}, nil
}

func (a *API) identifyAgent(ctx context.Context, token string) (*service.Caller, error) {
	caller, err := a.Service.Identify(ctx, token)
	if err != nil {
		return nil, err
	}
	return caller, caller.CheckAgent()
}

// credentialOf is a guest's ID on the embedded broker, and otherwise a token or "".
func (a *API) credentialOf(r micro.Request) string {
	if a.Embedded == nil {
		token, _ := wire.Bearer(r.Headers().Get("Authorization"))
		return token
	}
	id, _, _ := strings.Cut(strings.TrimPrefix(r.Subject(), guestPrefix+"."), ".")
	return id
}

func (a *API) authenticate(credential string) (*service.Caller, error) {
	caller, err := a.holderOf(credential)
	if err != nil {
		return nil, err
	}
	return caller, caller.Count()
}

func (a *API) holderOf(credential string) (*service.Caller, error) {
	switch {
	case credential == "":
		return nil, wire.ErrNoToken
	case a.Embedded == nil:
		return a.identifyAgent(a.ctx, credential)
	}
	if caller, found := a.guests.Load(credential); found {
		return caller.(*service.Caller), nil
	}
	return nil, decide.ErrUnauthenticated
}
