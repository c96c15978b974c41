package decide

import (
	"cmp"
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/projections"
)

const (
	defaultLeaseTTL = time.Minute
	maxLeaseTTL     = 24 * time.Hour
	// maxRevokedAtOnce keeps a cancellation within one commit. Sweeping revokes the rest.
	maxRevokedAtOnce = 500
)

// Lease asks for an agent's work on behalf of one worker.
type Lease struct {
	Work, Worker string
	// TTL is 0 for the default.
	TTL time.Duration
	// Generation is the one to renew, or 0 to take the lease.
	Generation int64
}

// LeaseWork gives work to a worker, or renews its holder's lease.
func LeaseWork(s *State, actor Actor, c Lease) (events.WorkLeased, error) {
	agent, err := Authorize(s, actor, ToAct)
	if err := cmp.Or(err, checkLabel("work", c.Work), checkLabel("worker", c.Worker), workGoesOn(s, agent.Name, c.Work)); err != nil {
		return events.WorkLeased{}, err
	}
	if c.TTL < 0 || c.TTL > maxLeaseTTL {
		return events.WorkLeased{}, refusal.New(refusal.InvalidRequest, "ttl is %s, and a lease lasts a day at most. Give 24h or less, and renew it.", c.TTL)
	}
	if c.Generation != 0 {
		if err := holdsLease(s, agent.Name, c.Work, c.Generation); err != nil {
			return events.WorkLeased{}, err
		}
	}
	work := s.Work(agent.Name, c.Work)
	switch {
	case !s.Now.Before(work.LeaseEndsAt):
		work.Generation++
	case work.Worker != c.Worker:
		return events.WorkLeased{}, refusal.New(refusal.LeaseLost, "Worker %q has this work until %s. Leave it to them, or try again then.", work.Worker, work.LeaseEndsAt.Format(time.RFC3339))
	}
	return events.WorkLeased{
		Agent: agent.Name, Work: c.Work, Worker: c.Worker,
		Generation: work.Generation, ExpiresAt: s.Now.Add(cmp.Or(c.TTL, defaultLeaseTTL)),
	}, nil
}

func holdsLease(s *State, agent, name string, generation int64) error {
	switch work := s.Work(agent, name); {
	case work.Generation == 0 && generation == 0:
		return nil
	case work.Generation == 0:
		return refusal.New(refusal.LeaseLost, "Work %q was never leased. Check its name, or leave out the generation.", name)
	case generation == 0:
		return refusal.New(refusal.LeaseLost, "Work %q has been leased. Lease it, and give the generation that you get.", name)
	case generation != work.Generation:
		return refusal.New(refusal.LeaseLost, "Generation %d does not hold work %q. Stop, since the work has passed to another worker.", generation, name)
	case !s.Now.Before(work.LeaseEndsAt):
		return refusal.New(refusal.LeaseLost, "The lease of work %q has run out. Lease it again without a generation, and use the new one.", name)
	}
	return nil
}

// callerIn says, for the log, which worker acts on an order of some work.
func callerIn(orderWork, ownWork string, generation int64) events.Caller {
	if ownWork == orderWork {
		ownWork = ""
	}
	return events.Caller{Generation: generation, CallerWork: ownWork}
}

// Cancellation names the work to cancel. Worker and Generation are optional,
// and keep a worker from cancelling what has passed to another.
type Cancellation struct {
	Agent, Work, Worker string
	Generation          int64
}

// CancelWork bars further proposals and admissions in an agent's work, and
// revokes its orders.
func CancelWork(s *State, actor Actor, c Cancellation) ([]events.Event, error) {
	canceller, err := mayCancel(s, actor, c)
	if err != nil {
		return nil, err
	}
	switch work := s.Work(c.Agent, c.Work); {
	case work.Cancelled:
		return nil, nil
	case work.Generation != 0 && (cmp.Or(c.Generation, work.Generation) != work.Generation || cmp.Or(c.Worker, work.Worker) != work.Worker):
		return nil, refusal.New(refusal.LeaseLost, "Work %q has passed to another worker. Leave it to them.", c.Work)
	}
	list := one(events.WorkCancelled{Agent: c.Agent, Work: c.Work, By: canceller.Name})
	orders := slices.DeleteFunc(s.OpenIn(c.Agent, c.Work), func(o *projections.Order) bool { return o.Revoked })
	for _, order := range orders[:min(len(orders), maxRevokedAtOnce)] {
		list = append(list, revokeCancelled(order, canceller.Name)...)
	}
	return list, nil
}

func mayCancel(s *State, actor Actor, c Cancellation) (projections.Credential, error) {
	canceller, err := Authorize(s, actor, ToAct)
	if err != nil {
		canceller, err = operator(s, actor)
	} else if c.Agent != canceller.Name {
		err = refusal.New(refusal.Forbidden, "An agent can cancel only its own work. Leave out agent.")
	}
	return canceller, cmp.Or(err, knownAgent(s, c.Agent), checkLabel("work", c.Work))
}

// knownAgent keeps a mistyped name from looking like a run that was stopped.
func knownAgent(s *State, name string) error {
	switch {
	case name == "":
		return refusal.New(refusal.InvalidRequest, "Work is named within one agent. Say whose it is, with agent (--agent).")
	case !s.HasAgent(name):
		return refusal.New(refusal.NotFound, "No agent is named %.128q, so nothing was cancelled. See `countersign token list`.", name)
	}
	return nil
}

func revokeCancelled(order *projections.Order, by string) []events.Event {
	return revoke(order, by, "Its work was cancelled.")
}

func cancelled(s *State, order *projections.Order) bool {
	return s.Work(order.Agent, order.Work).Cancelled
}

func workGoesOn(s *State, agent, work string) error {
	if s.Work(agent, work).Cancelled {
		return refusal.New(refusal.NotEligible, "Work %q was cancelled and takes nothing more. Stop it; a new task needs other work.", work)
	}
	return nil
}
