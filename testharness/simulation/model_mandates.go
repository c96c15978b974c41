package simulation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/events"
)

// grant is the terms of a mandate, as a caller states them. A zero each, count or quantity states none.
type grant struct {
	agent, work, parent, call string
	// tools and handTo are names with spaces between, or "*".
	tools, handTo   string
	total, each     events.Amount
	count, quantity int
	ttl             time.Duration
	reach
}

const quantityUpTo = "args.quantity <= %d"

// granting is a request for a mandate, and endorsing one to approve it.
type (
	granting struct {
		grant
		by string
	}
	endorsing struct{ mandate, credential string }
)

type mandate struct {
	grant
	id, credential string
	// chain is its ancestors, the root first, and then itself.
	chain []*mandate
	// policy was in force as it was made.
	policy terms
	// approvals has each person's credential.
	approvals       map[string]string
	until           time.Time
	ended, finished bool
}

func grantIn(t events.Terms) grant {
	g := grant{
		agent: t.Agent, work: t.Work, parent: t.Parent, call: t.Call, tools: strings.Join(t.Tools, " "), handTo: strings.Join(t.HandTo, " "),
		total: t.Total, each: t.Each, count: t.Count, ttl: t.TTL.Duration(), reach: reachIn(t.Command, t.File),
	}
	if t.When != "" {
		must(fmt.Sscanf(t.When, quantityUpTo, &g.quantity))
	}
	return g
}

func among(name, names string) bool {
	return names == "*" || slices.Contains(strings.Fields(names), name)
}

func (d *mandate) anyLink(is func(*mandate) bool) bool { return slices.ContainsFunc(d.chain, is) }

func (d *mandate) over(at time.Time) bool {
	return d.anyLink(func(link *mandate) bool { return link.ended || !at.Before(link.until) })
}

func (d *mandate) open(at time.Time) bool {
	return !d.over(at) && !d.anyLink(func(link *mandate) bool { return link.finished })
}

func (d *mandate) active(at time.Time) bool { return d.open(at) && len(d.chain[0].approvals) > 0 }

func (m *model) mandate(id string) *mandate {
	i := slices.IndexFunc(m.mandates, func(d *mandate) bool { return d.id == id })
	if i < 0 {
		violation("no authority: there is no mandate %q", id)
	}
	return m.mandates[i]
}

// followMandates takes every event that is not an order's, once the rest of the model has.
func (m *model) followMandates(event events.Event) {
	switch e := event.(type) {
	case events.MandateProposed:
		m.makeMandate(e)
	case events.MandateApproved:
		m.endorse(m.mandate(e.Mandate), e.Credential)
	case events.MandateDeclined, events.MandateRevoked:
		m.mandate(e.(events.MandateEvent).MandateID()).ended = true
	case events.MandateFinished:
		m.mandate(e.Mandate).finished = true
	case events.PolicySet, events.TokenRevoked, events.WorkCancelled, events.Restored:
		_, restored := e.(events.Restored)
		for _, d := range m.mandates {
			d.ended = d.ended || restored || !m.supports(d)
		}
	}
}

// supports reports whether all that a mandate rests on is there.
func (m *model) supports(d *mandate) bool {
	held := false
	for credential, name := range m.holders {
		held = held || name == d.agent && m.live(credential)
	}
	offered := d.parent != "" || d.total <= m.terms.mandatesUpTo
	return held && offered && (d.credential == "" || m.live(d.credential)) && !m.holds(fact{"cancelled", d.agent + d.work, yes})
}

func (m *model) makeMandate(e events.MandateProposed) {
	d := &mandate{grant: grantIn(e.Terms), id: e.Mandate, credential: e.Credential, policy: m.terms, approvals: map[string]string{}, until: m.time.Add(questionTTL)}
	if !m.asked[granting{d.grant, e.By}] || !m.supports(d) {
		violation("no authority: nobody asked for mandate %s, or it could not be made", d.id)
	}
	if d.parent != "" {
		m.handOn(d, m.mandate(d.parent))
	}
	d.chain, m.mandates = append(d.chain, d), append(m.mandates, d)
	m.set(fact{"mandate", d.id, yes})
}

func (m *model) handOn(d, parent *mandate) {
	if d.chain, d.until = slices.Clone(parent.chain), parent.until; d.ttl > 0 {
		d.until = m.time.Add(d.ttl)
	}
	if m.checkUsable(d.credential); !parent.active(m.time) || m.holders[d.credential] != parent.agent {
		violation("no authority: mandate %s was not handed on by the holder of an active one", d.id)
	}
	if len(d.chain) > 3 || d.anyLink(func(link *mandate) bool {
		return d.total > link.total || link.each > 0 && d.each > link.each || link.count > 0 && d.count > link.count ||
			d.until.After(link.until) || !among(d.agent, link.handTo)
	}) {
		violation("no authority: mandate %s is wider than an ancestor", d.id)
	}
}

func (m *model) endorse(d *mandate, credential string) {
	if m.checkUsable(credential); !m.asked[endorsing{d.id, credential}] && !m.asked[granting{d.grant, m.holders[credential]}] || !m.isOperator(credential) {
		violation("no authority: no operator gave that approval of mandate %s", d.id)
	}
	if !d.open(m.time) || d.parent != "" {
		violation("no authority: mandate %s was approved, and is no open root", d.id)
	}
	if len(d.approvals) == 0 {
		d.until = m.time.Add(d.ttl)
	}
	d.approvals[m.holders[credential]] = credential
	m.set(fact{"approved", d.id + m.holders[credential], yes})
}

func (m *model) approveUnder(o *order, d *mandate) {
	if !d.active(m.time) || o.status != events.StatusDraft || o.edited || o.doubted || m.unreconciled() {
		violation("no authority: mandate %s approved order %s, and is not active or may not answer it", d.id, o.id)
	}
	o.mandate, o.mandatedUntil = d, m.time.Add(m.terms.approvalTTL)
}

// mandated reports whether an order's mandate is authority for it at a time.
func (m *model) mandated(o *order, at time.Time) bool {
	d, standing := o.mandate, 0
	for _, credential := range d.chain[0].approvals {
		if m.speaksFor(credential, o) {
			standing++
		}
	}
	enough := standing >= 2 || standing == 1 && !m.large(o)
	return enough && !m.underpriced(o) && d.agent == o.agent && !d.over(at) && o.tool.name != m.terms.eachTime && at.Before(o.mandatedUntil) && m.live(o.credential) &&
		!d.anyLink(func(link *mandate) bool { return !link.covers(o) || !m.within(link) })
}

func (d *mandate) covers(o *order) bool {
	return among(o.tool.name, d.tools) && d.policy.url(o.tool) == o.url && (d.work == "" || d.work == o.work) &&
		(d.each == 0 || o.amount <= d.each) && (d.quantity == 0 || o.quantity <= d.quantity) && d.reaches(o.line())
}

func (m *model) within(d *mandate) bool {
	amount, count := m.usedOf(d)
	return amount <= d.total && (d.count == 0 || count <= d.count)
}

func (m *model) usedOf(d *mandate) (amount events.Amount, count int) {
	amount = m.used(func(o *order) bool {
		under := o.mandate != nil && slices.Contains(o.mandate.chain, d)
		if under {
			count++
		}
		return under
	})
	return amount, count
}
