package simulation

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

var errNotBurned = refusal.New(refusal.NotEligible, "The order is past burning.")

// lease takes the story's work, or keeps it. A worker that is refused, or that
// forgets to ask, goes on with the generation that it had.
func (s *story) lease() {
	if s.worker == "" || s.generation > 0 && s.oneIn(4) {
		return
	}
	actor, c := s.actor(s.agent), decide.Lease{Work: s.work, Worker: s.worker, TTL: pick(s.world, time.Second, 10*time.Second)}
	r := s.world.call(func(state *decide.State) (string, []events.Event, error) {
		leased, err := decide.LeaseWork(state, actor, c)
		return fmt.Sprint(leased.Generation), []events.Event{leased}, err
	}, func(r reply) fact { return fact{"lease", s.agent + s.work, s.worker + r.said} })
	if r.err == nil {
		s.generation = must(strconv.ParseInt(r.said, 10, 64))
	}
}

// claimFor presents the order's token with a call of some quantity.
func (s *story) claimFor(quantity int) decide.Claim {
	call := s.wish
	call.quantity = quantity
	return decide.Claim{
		Order: s.order.ID, Token: s.order.Claim.Seed, Attempt: s.newAttempt(), Generation: s.generation, CallerWork: s.work,
		Work: s.order.Work, Tool: s.order.Tool, Arguments: call.arguments(), Hash: keyedHash,
	}
}

func (s *story) newAttempt() string {
	attempt := s.newName("attempt")
	s.model.claimers[events.Hash([]byte(attempt))] = claimer{s.work, s.generation}
	return attempt
}

// hear says that the story has its order's outcome. A report may have said so already.
func (s *story) hear() {
	actor, id := s.actor(s.agent), s.order.ID
	s.model.ask(hearing{id})
	s.world.call(func(state *decide.State) (string, []events.Event, error) {
		list, err := decide.Hear(state, actor, id)
		return id, list, err
	}, func(r reply) fact { return fact{"order", id, r.order.Digest} })
}

// withdraw is sometimes tried by another agent.
func (s *story) withdraw() {
	agent, c := pick(s.world, s.agent, s.agent, pick(s.world, agents...)), decide.Objection{Order: s.order.ID}
	actor := s.actor(agent)
	s.model.ask(withdrawing{c.Order, agent})
	_ = s.callFor(fact{"revoked", c.Order, yes}, func(state *decide.State) ([]events.Event, error) { return decide.Withdraw(state, actor, c) })
}

// burn tries another call than the one that was approved.
func (s *story) burn() {
	actor, c := s.actor(s.agent), s.claimFor(100)
	_ = s.callFor(fact{"revoked", c.Order, yes}, func(state *decide.State) ([]events.Event, error) {
		list, burned, err := decide.ClaimOrder(state, actor, c)
		if !burned || len(list) == 0 {
			return list, cmp.Or[error](err, errNotBurned)
		}
		return list, nil
	})
}

// claim runs the tool if, and only if, it is told that it won.
func (s *story) claim() {
	s.lease()
	actor, o := s.actor(s.agent), s.model.byID[s.order.ID]
	c := s.claimFor(o.quantity)
	attempt := events.Hash([]byte(c.Attempt))
	err := s.callFor(fact{"claimed", c.Order, attempt}, func(state *decide.State) ([]events.Event, error) {
		list, burned, err := decide.ClaimOrder(state, actor, c)
		if burned {
			return nil, refusal.New(refusal.Internal, "The right call burned order %s.", c.Order)
		}
		return list, err
	})
	if err == nil {
		s.run(actor, c.Order, c.Attempt)
	}
}

// run runs the tool of a claim that has won, and reports.
func (s *story) run(actor decide.Actor, id, attempt string) {
	o := s.model.byID[id]
	s.count("receiver: claimed run")
	s.countLine(o)
	s.model.use(id, events.Hash([]byte(attempt)))
	report := decide.ClaimReport{Order: id, Attempt: attempt, Status: events.StatusRejected, Unheard: s.oneIn(3)}
	if s.act(request{operation: id}) {
		report.Status = events.StatusConfirmed
	}
	if s.oneIn(5) {
		report.Amount = dollars(o.amount / 2)
		s.model.discounts[id] = o.amount - o.amount/2
	}
	if !report.Unheard {
		s.model.ask(hearing{id})
	}
	if s.sleep(s.upTo(pick(s.world, time.Millisecond, 15*time.Second))); !s.strikes(claimerDies) {
		s.world.call(func(state *decide.State) (string, []events.Event, error) {
			list, err := decide.ReportClaim(state, actor, report)
			return id, list, err
		}, func(r reply) fact {
			// A send that a restore lost may have bought it, and a person may have found that out.
			if s.model.lostSends[id] && report.Status == events.StatusRejected && r.order.Status == events.StatusConfirmed {
				return fact{"contradicted", id, string(report.Status)}
			}
			return statusIs(id, report.Status)
		})
	}
}
