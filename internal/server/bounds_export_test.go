package server

import (
	"context"

	"github.com/countersign-ledger/countersign/internal/store/ledger"
	"github.com/countersign-ledger/countersign/internal/transport/httpapi"
)

// StartWithin is [Start] with bounds that a test can fill.
func StartWithin(ctx context.Context, config Config, quotas httpapi.Quotas, connections int) (*Server, error) {
	return startWithin(ctx, config, bounds{quotas: quotas, connections: connections})
}

// DefaultLedger lets a test stall the loop.
func (s *Server) DefaultLedger() *ledger.Ledger { return s.ledger }
