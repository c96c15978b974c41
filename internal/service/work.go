package service

import (
	"cmp"
	"context"
	"slices"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
	"github.com/countersign-ledger/countersign/projections"
)

// Lease takes or renews the lease of the caller's work.
func (c *Caller) Lease(ctx context.Context, work string, request client.LeaseRequest) (client.Lease, error) {
	ttl, err := duration("ttl", request.TTL)
	if err != nil {
		return client.Lease{}, err
	}
	var leased events.WorkLeased
	_, err = c.tenant.Ledger.Do(ctx, ledger.Command{Decide: func(s *decide.State) (_ []events.Event, err error) {
		leased, err = decide.LeaseWork(s, c.actor(), decide.Lease{Work: work, Worker: request.Worker, TTL: ttl, Generation: request.Generation})
		return []events.Event{leased}, err
	}})
	return client.Lease{Generation: leased.Generation, ExpiresAt: leased.ExpiresAt}, err
}

// Cancel stops an agent's work, and revokes its orders.
func (c *Caller) Cancel(ctx context.Context, work string, request client.CancelRequest) (client.CancelledWork, error) {
	if c.credential.Role == events.Agent {
		request.Agent = cmp.Or(request.Agent, c.credential.Name)
	}
	cancelled := client.CancelledWork{Agent: request.Agent, Work: work}
	cancel := command(c, decide.CancelWork, decide.Cancellation{Agent: request.Agent, Work: work, Worker: request.Worker, Generation: request.Generation})
	cancelWork := cancel.Decide
	cancel.Decide = func(s *decide.State) ([]events.Event, error) {
		open := s.OpenIn(request.Agent, work)
		all := len(open)
		cancelled.InFlight = len(slices.DeleteFunc(open, func(o *projections.Order) bool { return o.Status.Unsent() }))
		cancelled.Stopped = all - cancelled.InFlight
		return cancelWork(s)
	}
	_, err := c.tenant.Ledger.Do(ctx, c.withdraws(cancel))
	return cancelled, err
}
