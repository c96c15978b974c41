package natsapi

import (
	"context"
	"strings"

	"github.com/nats-io/nats.go/micro"

	"github.com/countersign-ledger/countersign/internal/service"
	"github.com/countersign-ledger/countersign/internal/transport/wire"
)

// AgentPrefix, and then the sender's ID, begins the subject of a request that
// came through the embedded broker. No agent can publish there by itself.
const AgentPrefix = Name + ".from"

// Identify finds the agent behind a new connection to the embedded broker.
func (a *API) Identify(ctx context.Context, token string) (*service.Caller, error) {
	caller, err := a.identifyAgent(ctx, token)
	if err != nil {
		return nil, err
	}
	if _, known := a.agents.LoadOrStore(caller.ID(), caller); !known {
		context.AfterFunc(caller.Life(), func() { a.agents.Delete(caller.ID()) })
	}
	return caller, nil
}

func (a *API) identifyAgent(ctx context.Context, token string) (*service.Caller, error) {
	caller, err := a.Service.Identify(ctx, token)
	if err != nil {
		return nil, err
	}
	return caller, caller.CheckAgent()
}

// credentialOf is an agent's ID on the embedded broker, and otherwise a token or "".
func (a *API) credentialOf(r micro.Request) string {
	if !a.Embedded {
		token, _ := wire.Bearer(r.Headers().Get("Authorization"))
		return token
	}
	id, _, _ := strings.Cut(strings.TrimPrefix(r.Subject(), AgentPrefix+"."), ".")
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
	case !a.Embedded:
		return a.identifyAgent(a.ctx, credential)
	}
	if caller, found := a.agents.Load(credential); found {
		return caller.(*service.Caller), nil
	}
	return nil, service.ErrUnauthenticated
}
