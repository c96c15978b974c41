package simulation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
)

// job is a tree of mandates over a burst of stories, and what people and agents do about it.
type job struct {
	*world
	// tree has the root first.
	tree []held
	// coder is set if the burst is all that agent's shell lines.
	coder string
}

type held struct {
	grant
	id, digest string
}

// beginJob is for some work whose stories are about to begin. Their first orders may come before its mandate.
func (w *world) beginJob(work, coder string) {
	if w.oneIn(3) {
		return
	}
	w.spawn(nil, func() {
		j := &job{world: w, coder: coder}
		if !j.begin(work) {
			return
		}
		for range 12 {
			j.sleep(j.upTo(pick(w, time.Millisecond, time.Millisecond, 100*time.Millisecond, 5*time.Second)))
			j.goOn()
		}
	})
}

// drawOffer now and then leaves out the largest mandates.
func (w *world) drawOffer(t *terms) {
	t.mandatesUpTo, t.eachTime = pick[events.Amount](w, 10_000, 30_000, 30_000, 30_000), pick(w, "", "", pick(w, tools...).name)
}

// mandatesText goes on from the policy's last rule.
func (t terms) mandatesText() (text string) {
	if t.eachTime != "" {
		text = "  - {name: always, effect: ask, tool: " + t.eachTime + ", each_time: true}\n"
	}
	return text + "mandates: {up_to: " + dollars(t.mandatesUpTo) + ", ttl: 1h}\n"
}

func (j *job) drawGrant() grant {
	return j.forCoder(grant{
		agent: pick(j.world, agents...), call: j.newName("call"),
		tools: pick(j.world, "*", "*", "*", "booking local refund stock"), handTo: pick(j.world, "*", "*", "*", "buyer helper", ""),
		total: pick[events.Amount](j.world, 3000, 8000, 30_000), each: pick[events.Amount](j.world, 0, 0, 1500, 2500),
		count: pick(j.world, 0, 0, 3, 12), quantity: pick(j.world, 0, 0, 0, 6), ttl: pick(j.world, 2*time.Second, 15*time.Second, time.Hour),
	})
}

func (g grant) stated() decide.StatedTerms {
	t := decide.StatedTerms{
		Agent: g.agent, Work: g.work, Parent: g.parent, Call: g.call, Tools: strings.Fields(g.tools), HandTo: strings.Fields(g.handTo), Total: dollars(g.total),
	}
	t.Command, t.File = g.patterns()
	if g.each > 0 {
		t.Each = dollars(g.each)
	}
	if g.count > 0 {
		t.Count = &g.count
	}
	if g.quantity > 0 {
		t.When = fmt.Sprintf(quantityUpTo, g.quantity)
	}
	if g.ttl > 0 {
		t.TTL = g.ttl.String()
	}
	return t
}

func (j *job) begin(work string) bool {
	g := j.drawGrant()
	if g.ttl == time.Hour || j.oneIn(2) {
		g.work = work
	}
	if !j.propose(g, pick(j.world, g.agent, g.agent, pick(j.world, people...))) {
		return false
	}
	if j.sleep(j.upTo(pick(j.world, time.Millisecond, time.Second))); j.oneIn(10) {
		j.stop()
	}
	if j.approve(); j.oneIn(2) {
		j.approve()
	}
	return true
}

func (j *job) goOn() {
	switch {
	case j.oneIn(25):
		j.stop()
	case j.oneIn(40):
		j.finish()
	case j.oneIn(40):
		j.edit()
	case j.oneIn(40):
		j.narrowOffer()
	case j.oneIn(5):
		j.approve()
	default:
		j.handOn()
	}
}

func (j *job) propose(g grant, by string) bool {
	actor := j.actor(by)
	return j.adopt(g, by, func(s *decide.State) (string, []events.Event, error) {
		return decide.ProposeMandate(s, actor, g.stated())
	})
}

func (j *job) adopt(g grant, by string, c command) bool {
	j.model.ask(granting{g, by})
	var digest string
	r := j.call(func(s *decide.State) (string, []events.Event, error) {
		id, list, err := c(s)
		for _, event := range list {
			if e, proposed := event.(events.MandateProposed); proposed {
				digest = e.Digest // the same in every try, unless the policy has moved a tool
			}
		}
		return id, list, err
	}, func(r reply) fact { return fact{"mandate", r.said, yes} })
	if r.err == nil {
		j.tree = append(j.tree, held{g, r.said, digest})
	}
	return r.err == nil
}

// handOn is mostly the holder's doing, and mostly within the parent's terms.
func (j *job) handOn() {
	parent, g := pick(j.world, j.tree[len(j.tree)-1], pick(j.world, j.tree...)), j.drawGrant()
	g.parent, g.work = parent.id, parent.work
	if !j.oneIn(4) {
		g.total, g.each, g.count, g.ttl = min(g.total, parent.total), 0, 0, 0
	}
	if j.propose(g, pick(j.world, parent.agent, parent.agent, parent.agent, pick(j.world, agents...))) {
		j.count(fmt.Sprint("reached: a hand-off at depth ", len(j.model.mandate(j.tree[len(j.tree)-1].id).chain)-1))
	}
}

func (j *job) approve() {
	if j.signs && !j.oneIn(3) {
		j.signMandate()
		return
	}
	root, name := j.tree[0], pick(j.world, people...)
	if j.oneIn(30) {
		name = root.agent
	}
	actor, c := j.actor(name), decide.MandateApproval{Mandate: root.id, Digest: root.digest}
	j.model.ask(endorsing{root.id, string(actor)})
	_ = j.callFor(fact{"approved", root.id + name, yes}, func(s *decide.State) ([]events.Event, error) { return decide.ApproveMandate(s, actor, c) })
}

// edit begins a new tree, whose root wants an approval of its own.
func (j *job) edit() {
	old, by := j.tree[0], pick(j.world, people...)
	g, actor := old.grant, j.actor(by)
	g.total /= 2
	c := decide.MandateRevision{Mandate: old.id, Digest: old.digest, Terms: g.stated()}
	if j.adopt(g, by, func(s *decide.State) (string, []events.Event, error) { return decide.ReviseMandate(s, actor, c) }) {
		j.tree = j.tree[len(j.tree)-1:]
	}
}

func (j *job) stop() {
	rule, id := pick(j.world, decide.RevokeMandate, decide.RevokeMandate, decide.DeclineMandate), pick(j.world, j.tree...).id
	actor := j.actor(pick(j.world, slices.Concat(people, agents)...))
	err := j.callFor(fact{"mandate", id, yes}, func(s *decide.State) ([]events.Event, error) {
		return rule(s, actor, decide.MandateObjection{Mandate: id})
	})
	if err == nil && !j.model.mandate(id).over(j.model.time) {
		violation("lost: mandate %s goes on, though a caller was told that it had been stopped", id)
	}
}

func (j *job) narrowOffer() {
	t := j.staff.terms
	t.mandatesUpTo = 5000
	j.install(t)
	j.sleep(j.upTo(time.Second))
	t = j.staff.terms
	t.mandatesUpTo = 30_000
	j.install(t)
}

func (j *job) finish() {
	d := pick(j.world, j.tree...)
	actor := j.actor(d.agent)
	_ = j.callFor(fact{"mandate", d.id, yes}, func(s *decide.State) ([]events.Event, error) { return decide.FinishMandate(s, actor, d.id) })
}

// checkMandates requires that a server and the model agree on which are active, and on what each has used.
func (w *world) checkMandates(s *decide.State) {
	for _, d := range w.model.mandates {
		shown := s.Mandate(d.id)
		if shown == nil {
			violation("lost: a server does not know mandate %s", d.id)
		}
		status := shown.At(s.Now).Status
		if amount, count := w.model.usedOf(d); shown.Tree.Used() != amount || shown.Tree.Count != count {
			violation("wrong totals: mandate %s has used %+v, and its %d orders add up to %d", d.id, shown.Tree, count, amount)
		}
		if (status == events.MandateStatusActive) != d.active(s.Now) {
			violation("no authority: mandate %s is %s, and the model has %+v", d.id, status, *d)
		}
		w.reached["mandate: orders that count against one"] += shown.Own.Count
		w.count("mandate: " + string(status) + " " + string(shown.At(s.Now).Ended))
	}
}
