package simulation

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/countersign-ledger/countersign/events"
)

const timeToRefuse = 72 * time.Hour

// signature is a person's signing of an order, a mandate or a change, after so many restores.
type signature struct {
	id, credential string
	expires        int64
	restores       int
}

// signing is what the model knows of passkeys and of the changes that wait.
type signing struct {
	// counts has every passkey, and whether its signatures count.
	counts  map[string]bool
	waiting map[int64]*waitingChange
	// prices are those that people last accepted.
	prices map[string]events.Amount
	// admitted is the text of the policy that has just been accepted.
	admitted string
	restored time.Time
}

type waitingChange struct {
	events.ChangeProposed
	since   time.Time
	refused bool
	signers map[string]string // each person's passkey
	// prices stood as it was proposed.
	prices map[string]events.Amount
}

// followSigning takes every event that is not an order's, before the rest of the model does.
func (m *model) followSigning(event events.Event) {
	s := &m.signing
	end := func(ends func(*waitingChange) bool) {
		maps.DeleteFunc(s.waiting, func(_ int64, c *waitingChange) bool { return ends(c) })
	}
	switch e := event.(type) {
	case events.TokenIssued:
		if e.Passkey != nil {
			s.counts[e.ID] = !m.terms.signed
			if ends, expires := m.ends[e.Passkey.EnrolledWith]; expires {
				m.ends[e.ID] = ends
			}
		}
	case events.TokenRevoked:
		end(func(c *waitingChange) bool { return c.Passkey == e.ID })
	case events.PolicySet:
		next := m.policies[e.Source]
		if !m.terms.signed {
			s.prices = maps.Clone(m.prices)
		} else if m.terms.easedBy(next) && s.admitted != e.Source {
			violation("no authority: policy %d weakens the signed rule, and did not wait", e.Version)
		}
		s.admitted = ""
		end(func(c *waitingChange) bool {
			return c.Kind == events.ChangeOfPolicy || c.Kind == events.ChangeOfRecords && !next.signed
		})
	case events.Restored, events.KeyRotated:
		if _, restored := e.(events.Restored); restored {
			s.restored = m.time
		}
		for _, c := range s.waiting {
			c.since = m.time
		}
	case events.ChangeProposed:
		end(func(c *waitingChange) bool { return c.Kind == e.Kind && c.Passkey == e.Passkey })
		s.waiting[e.Change] = &waitingChange{ChangeProposed: e, since: m.time, signers: map[string]string{}, prices: maps.Clone(m.prices)}
		m.set(fact{"proposed", e.Source, yes})
	case events.ChangeSigned:
		id := strconv.FormatInt(e.Change, 10)
		m.checkSignature(id, e.Credential, &e.Assertion)
		m.waitingChange(e.Change).signers[m.holders[e.Credential]] = e.Credential
		m.set(fact{"signed for", id + m.holders[e.Credential], yes})
	case events.ChangeRefused:
		m.waitingChange(e.Change).refused = true
		m.set(fact{"refused", strconv.FormatInt(e.Change, 10), yes})
	case events.ChangeAccepted:
		m.accept(m.waitingChange(e.Change))
	case events.ChangeDropped:
		delete(s.waiting, e.Change)
	case events.MandateApproved:
		if e.Assertion != nil {
			m.checkSignature(e.Mandate, e.Credential, e.Assertion)
		}
	}
}

// easedBy reports whether next would let some order go with fewer signatures, or from other people, or to another place.
func (t terms) easedBy(next terms) bool {
	return !next.signed || next.twoOver > t.twoOver || next.automaticLimit > t.automaticLimit || next.ceiling > t.ceiling ||
		next.mandatesUpTo > t.mandatesUpTo || !slices.Equal(next.operators, t.operators) || next.url(toolNamed("stock")) != t.url(toolNamed("stock"))
}

func (m *model) waitingChange(number int64) *waitingChange {
	c := m.signing.waiting[number]
	if c == nil {
		violation("impossible step: change %d is not waiting", number)
	}
	return c
}

func (m *model) waitedOut(c *waitingChange) bool {
	return !c.refused && m.time.Sub(c.since) >= timeToRefuse
}

func (m *model) accept(c *waitingChange) {
	standing := 0
	for _, credential := range c.signers {
		if m.isOperator(credential) {
			standing++
		}
	}
	if enough := standing >= 2 || standing == 1 && !m.terms.signed; !enough && !m.waitedOut(c) {
		violation("no authority: change %d took effect with %d signatures, too soon or though it was refused", c.Change, standing)
	}
	switch delete(m.signing.waiting, c.Change); c.Kind {
	case events.ChangeOfPasskey:
		m.signing.counts[c.Passkey] = true
	case events.ChangeOfPolicy:
		m.signing.admitted = c.Source
	case events.ChangeOfRecords:
		m.signing.prices = c.prices
	}
}

// checkSignature reads no signature. It knows what each person did sign.
func (m *model) checkSignature(id, credential string, a *events.Assertion) {
	if m.checkUsable(credential); !m.asked[signature{id, credential, a.ExpiresAt.Unix(), m.restores}] || !m.time.Before(a.ExpiresAt) {
		violation("no authority: nobody signed that for %s, or it had expired", id)
	}
	if !m.signing.counts[credential] || !m.isOperator(credential) {
		violation("no authority: %s was signed with a passkey that does not count", id)
	}
}

// underpriced reports whether an order would be large, and dearer than it is, at the price that people last accepted.
func (m *model) underpriced(o *order) bool {
	return m.terms.signed && m.signing.prices[o.product]*events.Amount(o.quantity) > max(m.terms.twoOver, o.amount)
}

func (m *model) large(o *order) bool { return o.amount > m.terms.twoOver || m.underpriced(o) }

func (m *model) mustBeSigned(o *order) bool { return m.terms.signed && m.large(o) }

// speaksFor reports whether an approval that was given with a credential still counts for an order.
// People here use a passkey only to sign.
func (m *model) speaksFor(credential string, o *order) bool {
	return m.isOperator(credential) && (m.signing.counts[credential] || !m.mustBeSigned(o))
}
