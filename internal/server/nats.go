package server

import (
	"context"
	"fmt"
	"time"

	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/service"
	"github.com/countersign-ledger/countersign/internal/store/broker"
	"github.com/countersign-ledger/countersign/internal/transport/natsapi"
)

// NATSURL is where the embedded broker listens for agents, or "".
func (s *Server) NATSURL() string { return s.natsURL }

// serveNATS answers agents, if they have a way to the broker. It takes a
// connection of its own, so that their traffic never queues ahead of the log's.
func (s *Server) serveNATS() error {
	n := s.node
	if n.NATS == "" && n.NATSListen == "" {
		return nil
	}
	conn, err := n.connect()
	if err != nil {
		return err
	}
	n.onClose(conn.Close)
	answering, err := natsapi.Start(natsapi.Config{Conn: conn, Embedded: n.embedded != nil, Service: s.service, Log: n.Log})
	if err != nil {
		return fmt.Errorf("answer agents over NATS: %w", err)
	}
	n.onClose(func() {
		ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
		defer cancel()
		answering.Shutdown(ctx)
	})
	if n.embedded == nil {
		return nil
	}
	s.natsURL = localURL("nats", n.embedded.Addr())
	return n.embedded.Admit(broker.AgentAccess{
		Public: natsapi.Name, Private: natsapi.AgentPrefix, Patience: service.LongestWait + time.Minute,
		Identify: func(ctx context.Context, token string) (broker.AgentIdentity, error) {
			return agentIdentity(answering.Identify(ctx, token))
		},
	})
}

func agentIdentity(caller *service.Caller, err error) (broker.AgentIdentity, error) {
	if code := refusal.CodeOf(err); code == refusal.Unauthenticated || code == refusal.Forbidden {
		err = broker.ErrRefused
	}
	if err != nil {
		return broker.AgentIdentity{}, err
	}
	return broker.AgentIdentity{Name: caller.ID(), Life: caller.Life()}, nil
}
