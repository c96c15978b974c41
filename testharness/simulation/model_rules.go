package simulation

import (
	"cmp"
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/events"
)

// sendWindow is how soon after its admission a send must begin.
const sendWindow = 3 * time.Second

func (m *model) move(o *order, to events.Status, from ...events.Status) {
	if !slices.Contains(from, o.status) {
		violation("impossible step: order %s went from %s to %s", o.id, o.status, to)
	}
	o.status = to
	m.set(statusIs(o.id, to))
}

func (m *model) reserve(o *order) {
	m.move(o, events.StatusApproved, events.StatusDraft)
	if o.reserved = true; o.imported {
		return // the money was promised elsewhere
	}
	if m.pinTaken(o) {
		violation("no authority: order %s reserves money on a pin that is taken", o.id)
	}
	if why := m.passedLimit(o, m.time); why != "" {
		violation("limit passed: order %s was approved past %s", o.id, why)
	}
	o.fittedPolicy = m.policyVersion
	if !m.approved(o, m.time) || m.time.Sub(o.made) >= questionTTL {
		violation("no authority: order %s reserves money without its approvals, or too late", o.id)
	}
}

func (m *model) admit(o *order, e events.Admitted) {
	if e.Imported && o.sentBefore {
		m.move(o, events.StatusSending, events.StatusApproved)
		o.keysUntil = time.Time{}
		return
	}
	if o.tool.protocol == "" {
		m.checkClaimer(o, e.Attempt)
	}
	if why := m.obstacle(o, m.time); why != "" {
		violation("no authority: order %s was admitted despite %s", o.id, why)
	}
	if m.checkReading(o); o.status == events.StatusApproved {
		m.checkLookedUp(o)
		o.keysUntil = m.time.Add(m.keysLast(o))
	}
	m.move(o, events.StatusSending, events.StatusApproved, events.StatusUnknown)
	o.admissions = append(o.admissions, &admission{holder: cmp.Or(e.Attempt, e.Executor), landed: m.trueTime})
	m.set(fact{"claimed", o.id, e.Attempt})
}

// obstacle is why an order may not be sent at a time. It is empty if it may.
func (m *model) obstacle(o *order, at time.Time) string {
	switch {
	case o.revoked || m.holds(fact{"cancelled", o.agent + o.work, yes}):
		return "a revocation"
	case o.pending:
		return "its being pending"
	case o.status == events.StatusUnknown && (m.keysLast(o) == 0 || !at.Add(sendTimeout).Before(o.keysUntil)):
		return "an earlier send that may have bought it"
	case o.amount != m.price(o.wish) || o.url != m.terms.url(o.tool):
		return "a new price or address"
	case o.label != m.terms.windows.label(o.product):
		return "a new label"
	case o.private != m.terms.hides(o.tool):
		return "a change in what is private"
	case o.tool.pinned && o.version != m.versions[o.product] || m.pinTaken(o):
		return "a new version of its job, or another order on it"
	case m.liveObstacle(o):
		return "too small an allowance, or another order on it"
	case (o.product == m.terms.denied || o.line().standing == denied) && !m.observes(o, at):
		return "a deny rule"
	case !m.approved(o, at):
		return "having too few approvals"
	case m.holds(fact{"paused", "", yes}):
		return "a pause"
	}
	return m.passedLimit(o, at)
}

// canLookUp reports whether an order's receiver can be asked about it.
func (m *model) canLookUp(o *order) bool {
	askable := o.tool.lookupBy == "order" || o.tool.lookupBy == "reference" && o.pending
	return o.tool.protocol == events.ProtocolReceipt || askable && o.url == m.terms.url(o.tool)
}

func (m *model) keysLast(o *order) time.Duration {
	if !m.terms.idempotent {
		return 0
	}
	return o.tool.keysLast
}

func (m *model) price(w wish) events.Amount { return m.prices[w.product] * events.Amount(w.quantity) }

func (m *model) approved(o *order, at time.Time) bool {
	if o.mandate != nil && !o.byPerson {
		return m.mandated(o, at)
	}
	large, vouched := m.large(o), m.live(o.credential)
	if o.observed {
		return vouched && m.observes(o, at) && at.Before(o.automaticUntil) && o.approvedAfter == m.restores
	}
	if len(o.approvals) == 0 {
		return vouched && !large && o.line().standing == allowed && o.tool.name != m.terms.eachTime && o.amount <= m.terms.automaticLimit && at.Before(o.automaticUntil) && o.approvedAfter == m.restores
	}
	standing, sinceRestore := 0, false
	for _, a := range o.approvals {
		if m.speaksFor(a.credential, o) && at.Before(a.until) {
			standing++
			vouched, sinceRestore = vouched || a.vouches, sinceRestore || a.restores == m.restores
		}
	}
	return vouched && sinceRestore && (standing >= 2 || standing == 1 && !large)
}

func (m *model) live(credential string) bool { return m.holds(fact{"live", credential, yes}) }

func (m *model) isOperator(credential string) bool {
	return m.live(credential) && slices.Contains(m.terms.operators, m.holders[credential])
}

// used adds up the orders that reserve or have spent money, and that count.
func (m *model) used(counts func(*order) bool) (sum events.Amount) {
	for _, o := range m.orders {
		switch {
		case o.status.Reserves() && counts(o):
			sum += o.amount
		case o.status == events.StatusConfirmed && counts(o):
			sum += o.cost
		}
	}
	return sum
}

func (m *model) passedLimit(o *order, at time.Time) string {
	switch {
	case m.used(func(*order) bool { return true }) > m.terms.ceiling:
		return "the ceiling"
	case m.used(func(other *order) bool { return other.agent == o.agent }) > m.terms.perAgent:
		return "its agent's budget"
	case m.used(func(other *order) bool { return other.status.Open() || other.settled.Day() == at.Day() }) > m.terms.perDay:
		return "the day's budget"
	}
	return m.passedWindow(o, at)
}

// use takes up the holder's latest admission of an order.
func (m *model) use(id, holder string) *admission {
	var latest *admission
	for _, a := range cmp.Or(m.byID[id], &order{}).admissions {
		if a.holder == holder {
			latest = a
		}
	}
	if latest == nil || latest.used {
		violation("no authority: %s sent order %s with no admission of its own", holder, id)
	}
	latest.used = true
	return latest
}

// sendBegins judges a request by true time, whatever the sender's clock says.
func (m *model) sendBegins(r request, sender string, now time.Time, timeout time.Duration) {
	if late := now.Sub(m.use(r.operation, sender).landed); late > sendWindow || timeout > sendTimeout {
		violation("no authority: order %s was sent %s after its admission, and could outlast its lease", r.operation, late)
	}
	if o := m.byID[r.operation]; r.url != o.url || r.arguments != o.arguments() {
		violation("no authority: order %s was sent as %s to %s", o.id, r.arguments, r.url)
	}
}

// purchased hears from a receiver that it acted.
func (m *model) purchased(id string) {
	o := m.byID[id]
	m.draw(o)
	things := []any{o.purchase()}
	if o.tool.attaches { // one name may have several orders, since joining one writes nothing
		things[0] = o.first
	}
	if o.tool.pinned && !o.sentBefore { // an earlier system kept to no pin
		things = append(things, o.version)
	}
	for _, thing := range things {
		if earlier := m.purchases[thing]; !m.mayBuyAgain(thing, o) && earlier != "" {
			violation("bought twice: order %s bought what order %s had", id, earlier)
		}
		m.purchases[thing] = id
	}
	m.agreesWithReceiver(o)
}

// agreesWithReceiver requires that money that is gone is counted, and no other.
func (m *model) agreesWithReceiver(o *order) {
	if m.lostSends[o.id] && o.status != events.StatusConfirmed {
		return // the log cannot know
	}
	if !o.status.InFlight() && m.bought[o.id] != (o.status == events.StatusConfirmed) {
		violation("wrong outcome: order %s is %s, and its receiver's record of a purchase is %t", o.id, o.status, m.bought[o.id])
	}
}
