package simulation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/events"
)

type lease struct {
	worker     string
	generation int64
	until      time.Time
}

// proposing is a worker's request to propose, and claimer is who is behind an attempt.
type (
	proposing struct {
		wish
		generation int64
	}
	claimer struct {
		work       string
		generation int64
	}
)

// hearing is an agent's word that it has an outcome, and withdrawing its request to revoke its own order.
type (
	hearing     struct{ order string }
	withdrawing struct{ order, agent string }
)

func (m *model) checkWithdrawal(o *order, e events.Revoked) {
	if e.Withdrawn && !m.asked[withdrawing{o.id, o.agent}] {
		violation("no authority: order %s was withdrawn, and not by its agent", o.id)
	}
}

func (m *model) hear(o *order) {
	if !m.asked[hearing{o.id}] {
		violation("no authority: the agent never said that it heard the outcome of order %s", o.id)
	}
}

// importing is the admin's request to import, and adjusting an operator's to correct a cost.
type (
	importing struct {
		wish
		sent bool
	}
	adjusting struct {
		order string
		to    events.Amount
	}
)

func (m *model) lease(e events.WorkLeased) {
	held := m.leases[e.Agent+e.Work]
	if !m.time.Before(held.until) {
		held = lease{worker: e.Worker, generation: held.generation + 1}
	}
	if held.worker != e.Worker || held.generation != e.Generation {
		violation("no authority: %s was given generation %d of %s, which is %+v", e.Worker, e.Generation, e.Work, held)
	}
	held.until = e.ExpiresAt
	m.leases[e.Agent+e.Work] = held
	m.set(fact{"lease", e.Agent + e.Work, fmt.Sprint(e.Worker, e.Generation)})
}

// generation is the one that may act in some work now, or -1 if none may.
func (m *model) generation(agent, work string) int64 {
	held := m.leases[agent+work]
	if held.generation > 0 && !m.time.Before(held.until) || m.holds(fact{"cancelled", agent + work, yes}) {
		return -1
	}
	return held.generation
}

func (m *model) checkClaimer(o *order, attempt string) {
	by := m.claimers[attempt]
	if by.generation != m.generation(o.agent, by.work) || by.work != o.work && m.generation(o.agent, o.work) != 0 {
		violation("no authority: order %s was claimed by %+v, who does not hold its work", o.id, by)
	}
}

// wasAskedFor reports whether somebody who may do so now asked for a proposal.
func (m *model) wasAskedFor(w wish, e events.Proposed) bool {
	switch {
	case e.Imported.By != "":
		return m.asked[importing{w, e.Imported.Sent}]
	case e.Editor != "":
		return m.asked[w] && m.byID[e.Supersedes].credential == e.Credential
	case m.holders[e.Credential] != w.agent:
		return false
	case w.tool.attaches && e.Supersedes != "": // a retry under another name may have repriced it
		return m.byID[e.Supersedes].wish == w && m.generation(w.agent, w.work) >= 0
	}
	return m.asked[proposing{w, m.generation(w.agent, w.work)}]
}

// takeOver takes the admin's word, or a lookup's, that an order which is unsent here was sent.
func (m *model) takeOver(o *order, e events.SentEarlier) {
	if found := e.By == "" && m.lostSends[o.id]; !found && !m.asked[importing{o.wish, true}] || !o.status.Unsent() {
		violation("no authority: nobody imported order %s as sent", o.id)
	}
	o.imported, o.sentBefore = true, true
}

// checkJoins refuses a new order where a retry had one to join.
func (m *model) checkJoins(w wish) {
	for _, latest := range slices.Backward(m.orders) {
		if latest.agent != w.agent || latest.tool != w.tool || latest.arguments() != w.arguments() {
			continue
		}
		waiting := latest.status == events.StatusApproved || latest.status == events.StatusDraft && m.time.Sub(latest.made) < questionTTL
		waiting = waiting && (m.generation(w.agent, latest.work) == 0 || w.tool.protocol != "" && !m.holds(fact{"cancelled", w.agent + latest.work, yes}))
		doubtful := latest.status == events.StatusUnknown && m.time.Sub(latest.made) < questionTTL
		unheard := !latest.settled.IsZero() && m.time.Sub(latest.settled) < questionTTL && !m.asked[hearing{latest.id}]
		if latest.status == events.StatusSending || doubtful || unheard || waiting {
			violation("bought twice: a retry made an order of its own, though order %s is %s", latest.id, latest.status)
		}
		return
	}
}

// pinTaken reports whether another order has acted on the job that an order
// pins, at that version, or may be acting on it now.
func (m *model) pinTaken(o *order) bool {
	return o.tool.pinned && slices.ContainsFunc(m.orders, func(other *order) bool {
		acted := other.status == events.StatusConfirmed && other.version == o.version
		return other != o && other.tool.pinned && other.product == o.product && (acted || other.status.InFlight())
	})
}

func (m *model) adjust(o *order, e events.Adjusted) {
	if !m.asked[adjusting{o.id, e.To}] || o.status != events.StatusConfirmed || !slices.Contains(m.terms.operators, e.By) {
		violation("no authority: no operator adjusted order %s to %d", o.id, e.To)
	}
	m.setCost(o, e.To)
}

func (m *model) setCost(o *order, cost events.Amount) {
	o.cost = cost
	m.set(fact{"cost", o.id, dollars(cost)})
}

// checkSecrets requires that the log says nothing of a private value.
func (m *model) checkSecrets(o *order, event events.OrderEvent) {
	if o.private && strings.Contains(fmt.Sprint(event), secret) {
		violation("leak: the %s event of order %s has its private value", event.Type(), o.id)
	}
}
