package simulation

import (
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/events"
)

// model is a second, naive reading of the rules. It takes from the log only the
// order in which things happened: a proposal or an approval must be one that a
// caller asked for, and it works out amounts, expiries and sums for itself.
type model struct {
	// sequence and time are the latest commit's, and trueTime is when it landed.
	sequence       uint64
	time, trueTime time.Time

	policies      map[string]terms // by text
	terms         terms
	policyVersion int
	prices        map[string]events.Amount
	versions      map[string]events.JSON // by job
	leases        map[string]lease       // by agent and work
	holders       map[string]string      // by credential
	// lifetimes are what was asked for each credential, and ends when it could last be used.
	lifetimes map[string]time.Duration
	ends      map[string]time.Time
	orders    []*order
	mandates  []*mandate
	byID      map[string]*order
	history   map[[2]string][]change

	asked    map[any]bool
	claimers map[string]claimer // by attempt
	// discounts are what claimers took off, by order.
	discounts map[string]events.Amount
	// purchases has the order that bought each wish, and that acted on each version of a job.
	purchases map[any]string
	// bought is the receivers' own record.
	bought map[string]bool

	restores int
	// cutShort is the end of the observing that the latest restore stopped.
	cutShort time.Time
	// lostSends has the orders that a history which was lost may have sent, and lostPurchases what it bought.
	lostSends     map[string]bool
	lostPurchases map[any]bool
	// notFound has the orders that a lookup did not find.
	notFound map[string]bool

	vendor   *allowances
	readings map[string]reading // by product

	signing signing
}

// wish is what an agent asked for.
type wish struct {
	agent, work, call, product string
	tool                       tool
	quantity                   int
}

// arguments are as the agent sends them and the receiver is to get them.
func (w wish) arguments() events.JSON {
	address := ""
	if w.tool.private {
		address = `"address":"` + secret + `",`
	}
	return events.JSON(fmt.Sprintf(`{%s%s"quantity":%d,"sku":%q}`, w.lineArguments(), address, w.quantity, w.product))
}

// purchase is the same for all the revisions of a wish, of which one may be bought.
func (w wish) purchase() wish {
	w.quantity = 0
	return w
}

// consent is a person's request to approve.
type consent struct {
	order, credential string
	ttl               time.Duration
}

type order struct {
	wish
	id, credential, url string
	// first is the id of the first of the orders that led to this one.
	first                         string
	version                       events.JSON
	private, imported, sentBefore bool
	amount, cost                  events.Amount
	status                        events.Status
	edited, revoked               bool
	made, settled                 time.Time

	// approvedAfter is how many restores came before its latest approval.
	approvedAfter     int
	reserved, doubted bool
	// pending is set once its receiver has said that it has yet to finish.
	pending bool

	// label is its product's as it was made, and fittedPolicy the version under which it was reserved.
	label        string
	fittedPolicy int
	// byPerson says that its latest approval is a person's.
	byPerson bool
	// observed says that its latest approval is only that the account was observing.
	observed bool

	// mandate is the one that approved it, which it counts against for good.
	mandate       *mandate
	mandatedUntil time.Time

	automaticUntil time.Time
	approvals      map[string]approval // by person
	admissions     []*admission
	// keysUntil is when the receiver may forget the first send.
	keysUntil time.Time
}

type approval struct {
	credential string
	until      time.Time
	// vouches says that the agent's credential was already revoked.
	vouches bool
	// restores is how many came before it.
	restores int
}

type admission struct {
	holder string
	landed time.Time
	used   bool
}

func newModel(bought map[string]bool) *model {
	m := &model{
		policies: map[string]terms{}, prices: map[string]events.Amount{}, holders: map[string]string{}, byID: map[string]*order{},
		history: map[[2]string][]change{}, asked: map[any]bool{}, purchases: map[any]string{}, bought: bought,
		versions: map[string]events.JSON{}, leases: map[string]lease{}, claimers: map[string]claimer{}, discounts: map[string]events.Amount{},
		lifetimes: map[string]time.Duration{}, ends: map[string]time.Time{},
		lostSends: map[string]bool{}, lostPurchases: map[any]bool{}, notFound: map[string]bool{},
	}
	m.vendor, m.readings = &allowances{drawn: map[string]int{}}, map[string]reading{}
	m.signing = signing{counts: map[string]bool{}, waiting: map[int64]*waitingChange{}}
	m.set(fact{"paused", "", no})
	return m
}

func (m *model) ask(request any) { m.asked[request] = true }

func (m *model) follow(commit events.Commit, trueTime time.Time) {
	m.sequence, m.time, m.trueTime = commit.Sequence, commit.Time, trueTime
	for _, event := range commit.Events {
		if e, ok := event.(events.OrderEvent); ok {
			m.followOrder(m.byID[e.OrderID()], e)
			m.checkSecrets(m.byID[e.OrderID()], e)
		} else {
			m.followSigning(event)
			m.followAccount(event)
			m.followMandates(event)
		}
	}
}

func (m *model) followAccount(event events.Event) {
	switch e := event.(type) {
	case events.PolicySet:
		m.terms, m.policyVersion = m.policies[e.Source], e.Version
		m.set(fact{"policy", "", e.Source})
	case events.RecordSet:
		if m.set(fact{e.Kind, e.Name, string(e.Value)}); e.Kind == "jobs" {
			m.versions[e.Name] = e.Value
		} else {
			m.prices[e.Name] = decoded[map[string]events.Amount](e.Value)["price"]
		}
	case events.RecordFetched:
		m.noteReading(e)
	case events.WorkLeased:
		m.lease(e)
	case events.TokenIssued:
		m.holders[e.ID] = e.Name
		m.noteEnds(e)
		m.set(fact{"live", e.ID, yes})
	case events.TokenRevoked:
		m.set(fact{"live", e.ID, no})
	case events.Paused:
		m.set(fact{"paused", "", yes})
	case events.Resumed:
		m.set(fact{"paused", "", no})
	case events.Restored:
		m.restore()
	case events.Reconciled:
		m.reconcile()
	case events.WorkCancelled:
		m.set(fact{"cancelled", e.Agent + e.Work, yes})
	}
}

func (m *model) followOrder(o *order, event events.OrderEvent) {
	switch e := event.(type) {
	case events.Proposed:
		m.propose(e)
	case events.Approved:
		m.approve(o, e)
	case events.Reserved:
		m.reserve(o)
	case events.Declined:
		m.move(o, events.StatusDeclined, events.StatusDraft)
	case events.Expired:
		m.move(o, events.StatusExpired, events.StatusDraft)
	case events.Heard:
		m.hear(o)
	case events.Revoked:
		m.checkWithdrawal(o, e)
		m.revoke(o)
	case events.Admitted:
		m.admit(o, e)
	case events.NothingSent:
		if m.move(o, events.StatusApproved, events.StatusSending); o.revoked {
			m.revoke(o)
		}
	case events.Uncertain:
		m.move(o, events.StatusUnknown, events.StatusSending)
	case events.Pending:
		o.pending = true
	case events.Settled:
		m.move(o, e.Status, events.StatusSending, events.StatusUnknown)
		o.settled = m.time
		m.agreesWithReceiver(o)
		if m.setCost(o, o.amount); e.Source == events.FromClaimer {
			m.setCost(o, o.amount-m.discounts[o.id])
		}
	case events.Contradicted:
		m.set(fact{"contradicted", o.id, string(e.Status)})
	case events.SentEarlier:
		m.takeOver(o, e)
	case events.Adjusted:
		m.adjust(o, e)
	}
}

func (m *model) propose(e events.Proposed) {
	arguments := decoded[struct {
		Product  string `json:"sku"`
		Quantity int    `json:"quantity"`
	}](e.Arguments)
	w := wish{agent: e.Agent, work: e.Work, call: e.Call, tool: toolNamed(e.Tool), product: arguments.Product, quantity: arguments.Quantity}
	if !m.wasAskedFor(w, e) || m.byID[e.Order] != nil {
		violation("no authority: nobody asked for order %s", e.Order)
	}
	if e.Editor == "" {
		m.checkUsable(e.Credential)
	}
	if w.tool.attaches && e.Supersedes == "" && e.Imported.By == "" {
		m.checkJoins(w)
	}
	for _, old := range m.orders {
		if old.tool.keyed && old.purchase() == w.purchase() && old.status.Unsent() {
			m.revoke(old)
		}
	}
	o := &order{
		wish: w, id: e.Order, credential: e.Credential, url: m.terms.url(w.tool), amount: m.price(w),
		status: events.StatusDraft, edited: e.Editor != "", made: m.time, approvals: map[string]approval{},
		version: m.versions[w.product], private: m.terms.hides(w.tool), imported: e.Imported.By != "", sentBefore: e.Imported.Sent,
	}
	if o.first, o.doubted = o.id, m.unreconciled(); e.Supersedes != "" {
		o.first, o.doubted = m.byID[e.Supersedes].first, o.doubted || m.inDoubt(m.byID[e.Supersedes])
	}
	o.label = m.terms.windows.label(w.product)
	m.orders, m.byID[o.id] = append(m.orders, o), o
	m.set(fact{"order", o.id, e.Digest})
}

func (m *model) approve(o *order, e events.Approved) {
	o.approvedAfter, o.byPerson = m.restores, e.Basis == events.BasisOperator
	o.observed = e.Basis == events.BasisObserved
	if e.Basis == events.BasisUnknown && o.imported {
		return // it is nobody's, and lets nothing be sent
	}
	if e.Basis == events.BasisMandate {
		m.approveUnder(o, m.mandate(e.Mandate))
		return
	}
	if (e.Basis == events.BasisAutomatic || o.observed) && !o.edited && !o.imported && !o.doubted && o.made.Equal(m.time) {
		o.automaticUntil = m.time.Add(m.terms.approvalTTL)
		return
	}
	if e.Assertion != nil && e.ExpiresAt.Equal(e.Assertion.ExpiresAt) {
		m.checkSignature(o.id, e.Credential, e.Assertion)
	} else if !m.asked[consent{o.id, e.Credential, e.ExpiresAt.Sub(m.time)}] || !m.isOperator(e.Credential) {
		violation("no authority: no operator gave that approval of order %s", o.id)
	}
	m.checkUsable(e.Credential)
	o.approvals[m.holders[e.Credential]] = approval{credential: e.Credential, until: e.ExpiresAt, vouches: !m.live(o.credential), restores: m.restores}
	m.set(fact{"approval", o.id + e.Credential, yes})
}

func (m *model) revoke(o *order) {
	o.revoked = true
	if m.set(fact{"revoked", o.id, yes}); o.status.Unsent() {
		m.move(o, events.StatusRevoked, o.status)
	}
}

func decoded[T any](text events.JSON) (value T) {
	err := json.Unmarshal([]byte(text), &value)
	return must(value, err)
}
