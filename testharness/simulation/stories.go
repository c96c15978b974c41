package simulation

import (
	"cmp"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/projections"
)

// story is an agent's wish for one thing, and what people do about it.
type story struct {
	*world
	wish
	token string
	// worker is empty in work that is not leased.
	worker     string
	generation int64
	// beats are the pauses of its burst. Stories that share them share commits.
	beats []time.Duration
	order *projections.Order
}

// beginStories starts a burst in one piece of work an agent, and returns its size.
func (w *world) beginStories() int {
	w.staff.favourite = w.random.IntN(len(w.processes))
	work, size, leased := w.newName("work"), 1+w.random.IntN(40), w.oneIn(5)
	beats := make([]time.Duration, 4)
	for i := range beats {
		beats[i] = w.upTo(pick(w, 10*time.Millisecond, time.Second, 15*time.Second))
	}
	coder := w.drawCoder()
	w.beginJob(work, coder)
	for range size {
		s := &story{world: w, beats: beats, wish: wish{agent: pick(w, agents...), work: work, tool: pick(w, tools...), product: pick(w, products...)}}
		if coder != "" {
			s.agent, s.tool = coder, toolNamed(terminal)
		}
		if s.token = w.newName("claim"); !s.tool.keyed {
			s.wish.call = w.newName("call")
		}
		if s.tool.attaches {
			s.product = pick(w, products[:2]...) // so that retries meet
		}
		if leased {
			s.worker = pick(w, "usual", "usual", "usual", "rival")
		}
		w.stories = append(w.stories, s)
		w.spawn(nil, s.tell)
	}
	return size
}

func (s *story) tell() {
	if s.drawQuantity(); s.begin() {
		s.follow()
	}
}

// follow takes the story on from its order.
func (s *story) follow() {
	for _, beat := range s.beats {
		s.sleep(beat - s.elapsed%max(beat, 1)) // to the next multiple, where the others are too
		s.order = cmp.Or(s.look(s.order.ID), s.order)
		if s.order.Status == events.StatusConfirmed {
			s.followUp()
		}
		if s.tool.attaches && !s.order.Status.Open() && !s.oneIn(4) {
			s.hear()
		}
		if !s.order.Status.Open() && !s.oneIn(8) {
			return
		}
		s.goOn()
	}
}

func (s *story) drawQuantity() {
	if s.quantity = 1 + s.random.IntN(9); s.tool.attaches {
		s.quantity = pick(s.world, 2, 8)
	}
}

func (s *story) begin() bool {
	if s.oneIn(12) {
		return s.importIt()
	}
	return s.propose()
}

// followUp is what people do once something has been bought.
func (s *story) followUp() {
	if s.oneIn(8) {
		s.adjust()
	}
	if s.tool.pinned && !s.oneIn(4) {
		s.updateJob(s.product)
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
	case s.oneIn(25):
		s.withdraw()
	case s.oneIn(80):
		s.cancel()
	case s.tool.protocol == "" && s.oneIn(40):
		s.burn()
	case status == events.StatusDraft && s.oneIn(12):
		s.decline()
	case status == events.StatusUnknown && s.oneIn(3):
		s.resolve()
	case s.tool.protocol == "" && status != events.StatusDraft && !s.oneIn(5):
		s.spawn(nil, s.claim)
		if s.oneIn(3) {
			s.claim()
		}
	case s.signs && !s.oneIn(3):
		if s.signOrder(); s.oneIn(2) {
			s.signOrder()
		}
	default:
		s.approve()
	}
}

func (s *story) intent() decide.Intent {
	intent := decide.Intent{Work: s.work, Call: s.wish.call, Generation: s.generation, Attach: s.tool.attaches}
	intent = must(decide.ReadIntent(s.staff.rules, keyedHash, s.agent, s.tool.name, []byte(s.arguments()), intent))
	s.complete(&intent)
	intent.PrepareAhead(s.staff.rules, &s.staff.recordCache)
	return intent
}

// complete does for an intent what the service would: it gives it a claim token,
// and stores its private values.
func (s *story) complete(intent *decide.Intent) {
	intent.Claim = events.ClaimToken{Seed: s.token, Hash: events.Hash([]byte(s.token))}
	if len(intent.Private) > 0 {
		intent.Vault = s.newName("handle")
		s.vault[intent.Vault] = intent.Private
	}
}

func (s *story) propose() bool {
	s.lease()
	s.model.ask(proposing{s.wish, s.generation})
	actor, intent := s.actor(s.agent), s.intent()
	rule := decide.Propose
	if s.oneIn(3) {
		rule, intent.Attempt = decide.ProposeAndClaim, s.newAttempt()
	}
	proposed := s.adopt(func(state *decide.State) (string, []events.Event, error) { return rule(state, actor, intent) })
	if order := s.order; proposed && intent.Attempt != "" && s.tool.protocol == "" && order.Status == events.StatusSending {
		s.count("reached: a proposal claims")
		s.spawn(nil, func() { s.run(actor, order.ID, intent.Attempt) })
	}
	if proposed && s.order.Call != s.wish.call {
		s.count("reached: a retry joins an order")
	}
	return proposed
}

// revise changes the quantity. Without a key only an operator can, since the
// agent's new proposal would be another purchase.
func (s *story) revise() {
	was, change := s.quantity, s.edit
	if s.tool.keyed && s.oneIn(2) {
		change = s.propose
	}
	if s.drawQuantity(); !change() {
		s.quantity = was
	}
}

func (s *story) edit() bool {
	edited := s.wish
	edited.work, edited.call = s.order.Work, s.order.Call
	s.model.ask(edited)
	actor, revision := s.operator(), decide.Revision{Order: s.order.ID, Digest: s.order.Digest, Intent: s.intent()}
	return s.adopt(func(state *decide.State) (string, []events.Event, error) {
		return decide.Revise(state, actor, revision)
	})
}

func (s *story) adopt(c command) bool {
	r := s.world.call(c, func(r reply) fact { return fact{"order", r.order.ID, r.order.Digest} })
	if r.err != nil {
		return false
	}
	if o := s.model.byID[r.order.ID]; o.agent != s.agent || o.tool != s.tool || o.product != s.product {
		violation("no authority: a caller who asked for %+v was given order %s", s.wish, o.id)
	}
	s.order, s.token = r.order, r.order.Claim.Seed
	return true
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

func (s *story) adjust() {
	actor, to := s.operator(), pick(s.world, 0, s.order.Amount/2, 2*s.order.Amount)
	c := decide.Adjustment{Order: s.order.ID, Amount: dollars(to), Evidence: "The invoice."}
	s.model.ask(adjusting{c.Order, to})
	_ = s.callFor(fact{"cost", c.Order, c.Amount}, func(state *decide.State) ([]events.Event, error) { return decide.Adjust(state, actor, c) })
}
