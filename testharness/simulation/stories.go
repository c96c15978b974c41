package simulation

import (
	"cmp"
	"fmt"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/projections"
)

// story is an agent's wish for one thing, and what people do about it.
type story struct {
	*world
	wish
	token string
	// beats are the pauses of its burst. Stories that share them share commits.
	beats []time.Duration
	order *projections.Order
}

// beginStories starts a burst in one piece of work an agent, and returns its size.
func (w *world) beginStories() int {
	w.staff.favourite = w.random.IntN(len(w.processes))
	work, size := w.newName("work"), 1+w.random.IntN(40)
	beats := make([]time.Duration, 4)
	for i := range beats {
		beats[i] = w.upTo(pick(w, 10*time.Millisecond, time.Second, 15*time.Second))
	}
	for range size {
		s := &story{world: w, beats: beats, wish: wish{agent: pick(w, agents...), work: work, tool: pick(w, tools...), product: pick(w, products...)}}
		if s.token = w.newName("claim"); !s.tool.keyed {
			s.wish.call = w.newName("call")
		}
		w.spawn(nil, s.tell)
	}
	return size
}

func (s *story) tell() {
	if s.quantity = 1 + s.random.IntN(9); !s.propose() {
		return
	}
	for _, beat := range s.beats {
		s.sleep(beat - s.elapsed%max(beat, 1)) // to the next multiple, where the others are too
		s.order = cmp.Or(s.look(s.order.ID), s.order)
		if !s.order.Status.Open() && !s.oneIn(8) {
			return
		}
		s.goOn()
	}
}

func (s *story) goOn() {
	switch status := s.order.Status; {
	case s.oneIn(12) || !status.Open():
		s.propose()
	case s.oneIn(15):
		s.revise()
	case s.oneIn(12):
		s.revoke()
	case s.oneIn(80):
		s.cancel()
	case status == events.StatusDraft && s.oneIn(12):
		s.decline()
	case status == events.StatusUnknown && s.oneIn(3):
		s.resolve()
	case s.tool.protocol == "" && status != events.StatusDraft && !s.oneIn(5):
		s.spawn(nil, s.claim)
		if s.oneIn(3) {
			s.claim()
		}
	default:
		s.approve()
	}
}

func (s *story) intent() decide.Intent {
	s.model.ask(s.wish)
	arguments := fmt.Appendf(nil, `{"sku":%q,"quantity":%d}`, s.product, s.quantity)
	hash := func(value events.JSON) string { return events.Hash([]byte(value)) }
	intent := decide.Intent{Work: s.work, Call: s.wish.call, Claim: events.ClaimToken{Seed: s.token, Hash: hash(events.JSON(s.token))}}
	intent = must(decide.ReadIntent(s.staff.rules, hash, s.agent, s.tool.name, arguments, intent))
	intent.Foresee(s.staff.rules, &s.staff.glimpse)
	return intent
}

func (s *story) propose() bool {
	actor, intent := s.actor(s.agent), s.intent()
	return s.adopt(func(state *decide.State) (string, []events.Event, error) { return decide.Propose(state, actor, intent) })
}

// revise changes the quantity. Without a key only an operator can, since the
// agent's new proposal would be another purchase.
func (s *story) revise() {
	was, change := s.quantity, s.edit
	if s.tool.keyed && s.oneIn(2) {
		change = s.propose
	}
	if s.quantity = 1 + s.random.IntN(9); !change() {
		s.quantity = was
	}
}

func (s *story) edit() bool {
	actor, revision := s.operator(), decide.Revision{Order: s.order.ID, Digest: s.order.Digest, Intent: s.intent()}
	return s.adopt(func(state *decide.State) (string, []events.Event, error) {
		return decide.Revise(state, actor, revision)
	})
}

func (s *story) adopt(c command) bool {
	r := s.world.call(c, func(r reply) fact { return fact{"order", r.order.ID, r.order.Digest} })
	if r.err == nil {
		s.order, s.token = r.order, r.order.Claim.Seed
	}
	return r.err == nil
}

func (s *story) approve() {
	actor := s.operator()
	if s.oneIn(30) {
		actor = s.actor(s.agent)
	}
	c := decide.Approval{Order: s.order.ID, Digest: s.order.Digest, TTL: pick(s.world, 3*time.Second, time.Hour, time.Hour)}
	s.model.ask(consent{order: c.Order, credential: string(actor), ttl: c.TTL})
	_ = s.callFor(fact{"approval", c.Order + string(actor), yes}, func(state *decide.State) ([]events.Event, error) { return decide.Approve(state, actor, c) })
}

func (s *story) revoke() {
	actor, c := s.operator(), decide.Objection{Order: s.order.ID}
	_ = s.callFor(fact{"revoked", c.Order, yes}, func(state *decide.State) ([]events.Event, error) { return decide.Revoke(state, actor, c) })
}

func (s *story) decline() {
	actor, c := s.operator(), decide.Objection{Order: s.order.ID}
	_ = s.callFor(statusIs(c.Order, events.StatusDeclined), func(state *decide.State) ([]events.Event, error) { return decide.Decline(state, actor, c) })
}

func (s *story) cancel() {
	actor, c := s.actor(s.agent), decide.Cancellation{Agent: s.agent, Work: s.work}
	_ = s.callFor(fact{"cancelled", c.Agent + c.Work, yes}, func(state *decide.State) ([]events.Event, error) { return decide.CancelWork(state, actor, c) })
}

func (s *story) resolve() {
	actor := s.operator()
	c := decide.Resolution{Order: s.order.ID, Digest: s.order.Digest, Status: s.receivers.inquire(s.order.ID), Evidence: "Asked the receiver."}
	_ = s.callFor(statusIs(c.Order, c.Status), func(state *decide.State) ([]events.Event, error) { return decide.Resolve(state, actor, c) })
}

// claim runs the tool if, and only if, it is told that it won.
func (s *story) claim() {
	actor, order := s.actor(s.agent), s.order
	c := decide.Claim{Order: order.ID, Token: order.Claim.Seed, Attempt: s.newName("attempt"), Work: order.Work, Tool: order.Tool, Arguments: order.Arguments}
	attempt := events.Hash([]byte(c.Attempt))
	err := s.callFor(fact{"claimed", c.Order, attempt}, func(state *decide.State) ([]events.Event, error) {
		list, burned, err := decide.ClaimOrder(state, actor, c)
		if burned {
			return nil, refusal.New(refusal.Internal, "The right call burned order %s.", c.Order)
		}
		return list, err
	})
	if err != nil {
		return
	}
	s.count("receiver: claimed run")
	s.model.use(c.Order, attempt)
	report := decide.ClaimReport{Order: c.Order, Attempt: c.Attempt, Status: events.StatusRejected}
	if s.act(c.Order, "") {
		report.Status = events.StatusConfirmed
	}
	if s.sleep(s.upTo(pick(s.world, time.Millisecond, 15*time.Second))); !s.strikes(claimerDies) {
		_ = s.callFor(statusIs(c.Order, report.Status), func(state *decide.State) ([]events.Event, error) { return decide.ReportClaim(state, actor, report) })
	}
}
