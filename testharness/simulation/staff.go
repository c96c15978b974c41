package simulation

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/policy"
)

// staff is what the account's people know and hold.
type staff struct {
	// terms and rules are the latest that anyone tried to install.
	terms       terms
	rules       *policy.Policy
	compiled    map[string]*policy.Policy
	actors      map[string]decide.Actor
	passkeys    map[string][]passkey
	recordCache decide.RecordCache
	// favourite is the server that gets most calls for now.
	favourite int
}

const admin = "admin"

func (w *world) actor(name string) decide.Actor { return w.staff.actors[name] }

func (w *world) operator() decide.Actor { return w.actor(pick(w, people...)) }

func (w *world) openAccount() {
	w.staff = staff{compiled: map[string]*policy.Policy{}, actors: map[string]decide.Actor{}, passkeys: map[string][]passkey{}}
	t := terms{operators: people, idempotent: true, denied: "nothing", releaseExpired: w.oneIn(4), approvalTTL: pick(w, 10*time.Second, time.Hour, time.Hour)}
	w.drawLimits(&t)
	first, token := w.compile(t), w.newToken(admin, events.Admin)
	must(0, w.callFor(fact{"policy", "", first.Source}, func(s *decide.State) ([]events.Event, error) { return decide.Open(s, publicKey, first, token) }))
	w.staff.actors[admin] = decide.Actor(token.ID())
	for _, name := range slices.Concat(agents, people) {
		w.issue(name)
	}
	for _, product := range products {
		w.setPrice(product)
		w.updateJob(product)
	}
}

// drawLimits makes each limit tight in about one policy of twelve.
func (w *world) drawLimits(t *terms) {
	limit := func(tight int64) events.Amount {
		if w.oneIn(12) {
			return events.Amount(2000 + w.random.Int64N(tight))
		}
		return 1_000_000
	}
	t.ceiling, t.perAgent, t.perDay = limit(120_000), limit(40_000), limit(60_000)
	t.windows = w.drawWindows()
	w.drawOffer(t)
	t.observing = w.drawObserving()
	t.automaticLimit, t.twoOver = pick[events.Amount](w, 0, 900, 2000, 2000), pick[events.Amount](w, 1000, 2000, 5000)
}

func (w *world) compile(t terms) *policy.Policy {
	source := t.text()
	if w.staff.compiled[source] == nil {
		w.staff.compiled[source] = must(policy.Parse([]byte(source)))
	}
	w.model.policies[source] = t
	w.staff.terms, w.staff.rules = t, w.staff.compiled[source]
	return w.staff.rules
}

// changeSomething moves the ground under the orders that are on their way.
func (w *world) changeSomething() {
	change := pick(w, w.changePolicy, w.changePolicy, w.changePrice, w.changeToken, w.rotateToken, w.pauseAWhile)
	if w.signs && w.oneIn(2) {
		change = w.changeSigning
	}
	delay := w.upTo(pick(w, 10*time.Millisecond, 3*time.Second))
	w.spawn(nil, func() {
		w.sleep(delay)
		change()
	})
}

func (w *world) changePolicy() {
	was := w.staff.terms
	t := was
	switch w.random.IntN(7) {
	case 0:
		t.operators = pick(w, people, people[1:], people[:2])
	case 1:
		t.denied = pick(w, "nothing", pick(w, products...))
	case 2:
		t.moved = pick(w, tools...).name
	case 3:
		t.idempotent = !t.idempotent
	case 4:
		t.exposed = !t.exposed
	default:
		w.drawLimits(&t)
	}
	if w.install(t); w.oneIn(2) {
		w.sleep(w.upTo(10 * time.Second))
		w.install(was)
	}
}

func (w *world) install(t terms) {
	if w.offerPolicy(t); w.signs {
		w.answerChanges()
		w.compile(w.model.terms) // since t may still be waiting
	}
}

// offerPolicy is told either that the policy is installed, or that it has been proposed.
func (w *world) offerPolicy(t terms) {
	w.count("change: policy")
	c := decide.PolicyChange{Policy: w.compile(t), Raise: true}
	w.call(func(s *decide.State) (string, []events.Event, error) {
		s.Offer(c.Policy)
		list, err := decide.SetPolicy(s, w.actor(admin), c)
		installs := s.Policy.Source == c.Policy.Source
		if len(list) > 0 {
			_, installs = list[0].(events.PolicySet)
		}
		return strconv.FormatBool(installs), list, err
	}, func(r reply) fact {
		if r.said == yes {
			return fact{"policy", "", c.Policy.Source}
		}
		return fact{"proposed", c.Policy.Source, yes}
	})
}

func (w *world) changePrice() {
	w.count("change: price")
	product := pick(w, products...)
	w.setPrice(product)
	w.sleep(w.upTo(10 * time.Second))
	w.setPrice(product)
}

func (w *world) setPrice(product string) {
	w.putRecord("products", product, fmt.Sprintf(`{"price":%d}`, pick(w, 250, 300)))
}

func (w *world) updateJob(name string) {
	w.putRecord("jobs", name, fmt.Sprintf(`{"version":%q}`, w.newName("v")))
}

func (w *world) putRecord(kind, name, value string) {
	c := decide.RecordChange{Kind: kind, Name: name, Value: events.JSON(value)}
	_ = w.callFor(fact{kind, name, value}, func(s *decide.State) ([]events.Event, error) { return decide.PutRecord(s, w.actor(admin), c) })
}

func (w *world) changeToken() {
	w.count("change: credential")
	name := pick(w, slices.Concat(agents, people)...)
	old := decide.TokenChoice{ID: string(w.actor(name))}
	_ = w.callFor(fact{"live", old.ID, no}, func(s *decide.State) ([]events.Event, error) { return decide.RevokeTokens(s, w.actor(admin), old) })
	w.issue(name)
}

// rotateToken replaces a token with one that soon expires, and goes on using that for a while.
func (w *world) rotateToken() {
	w.count("change: credential replaced")
	name := pick(w, slices.Concat(agents, people)...)
	ttl := pick(w, time.Second, 3*time.Second)
	w.issueFor(name, ttl, w.actor(name))
	w.sleep(ttl + w.upTo(2*time.Second))
	w.issue(name)
}

func (w *world) issue(name string) { w.issueFor(name, 0, "") }

func (w *world) issueFor(name string, ttl time.Duration, replaces decide.Actor) {
	token := w.newToken(name, events.Operator)
	token.TTL, token.Replaces, w.model.lifetimes[token.ID()] = ttl, string(replaces), ttl
	if slices.Contains(agents, name) {
		token.Role = events.Agent
	}
	_ = w.callFor(fact{"live", token.ID(), yes}, func(s *decide.State) ([]events.Event, error) { return decide.IssueToken(s, w.actor(admin), token) })
	w.staff.actors[name] = decide.Actor(token.ID())
}

func (w *world) newToken(name string, role events.Role) decide.Token {
	return decide.Token{Hash: events.Hash([]byte(w.newName("token"))), Name: name, Role: role}
}

func (w *world) pauseAWhile() {
	w.count("change: pause")
	w.setPaused(true)
	w.sleep(w.upTo(8 * time.Second))
	w.setPaused(false)
}

func (w *world) setPaused(paused bool) {
	rule, actor := decide.Resume, w.actor(people[1]) // whom every policy names
	if paused {
		rule = decide.Pause
	}
	_ = w.callFor(fact{"paused", "", strconv.FormatBool(paused)}, func(s *decide.State) ([]events.Event, error) { return rule(s, actor) })
}
