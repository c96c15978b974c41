package replay_test

import (
	"bytes"
	"cmp"
	"crypto/ed25519"
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/replay"
)

const shopPolicy = `ceiling: 25.00
automatic_limit: 3.00
operators: [lucy, omar]
rules:
  - {name: stock, effect: allow, tool: [order_stock, inspect]}
destinations:
  supplier: {protocol: receipt, url: "https://supplier.example/{order}", idempotent: true, timeout: 3s}
  api: {protocol: http, url: "https://api.example", idempotent: true, timeout: 3s}
tools:
  post: {destination: api}
  order_stock:
    destination: supplier
    schema: {type: object, required: [sku, quantity], properties: {quantity: {type: integer, minimum: 1}}}
    fill: {unit_cost_cents: 'record("products", args.sku).price_cents'}
    cost: {price_minor: args.unit_cost_cents, quantity: args.quantity}
    key: args.sku
  inspect: {destination: supplier, pin: {kind: products, name: args.sku}}
  note: {}
`

const vanilla = `{"price_cents":250}`

// writer holds the signing key and follows no rule, so it can write any log.
type writer struct {
	t      testing.TB
	now    time.Time
	chain  events.Chain
	export []byte

	rules         *policy.Policy
	version, work int
	format        int
}

func newWriter(t testing.TB) *writer { return newWriterIn(t, events.Format) }

func newWriterIn(t testing.TB, format int) *writer {
	w := &writer{t: t, format: format, now: time.Date(2030, 1, 1, 9, 0, 0, 0, time.UTC)}
	w.commit(events.Opened{PublicKey: public}, w.policy(shopPolicy),
		token("root", events.Admin), token("buyer", events.Agent), token("lucy", events.Operator), token("omar", events.Operator), product(vanilla))
	return w
}

func token(name string, role events.Role) events.TokenIssued {
	return events.TokenIssued{ID: name, Hash: events.Hash([]byte(name)), Name: name, Role: role}
}

func product(value events.JSON) events.RecordSet {
	return events.RecordSet{Kind: "products", Name: "vanilla", Value: value, By: "root"}
}

func (w *writer) commit(list ...events.Event) {
	var batch events.Batch
	fits, err := batch.Add(list...)
	require.NoError(w.t, err)
	require.True(w.t, fits)
	next := w.chain.Sequence + 1
	m, err := batch.Seal(events.Header{Account: "shop", Sequence: next, ID: strconv.FormatUint(next, 10), Time: w.now, Previous: w.chain.Hash}, key)
	require.NoError(w.t, err)
	if w.format == 1 {
		m.Data = bytes.Replace(m.Data, []byte(`"format":2`), []byte(`"format":1`), 1)
		m.Signature = ed25519.Sign(key, m.Data)
	}
	w.chain.Advance(m, w.now)
	w.export = replay.AppendLine(w.export, m, false)
}

func (w *writer) move() {
	w.format = 2
	w.commit(events.FormatMoved{From: 1, To: 2})
}

func (w *writer) stray(data string) {
	w.chain.Sequence++
	w.export = replay.AppendLine(w.export, events.Message{Sequence: w.chain.Sequence, Data: []byte(data)}, true)
}

func (w *writer) head() replay.Head {
	return replay.Head{Sequence: w.chain.Sequence, Hash: w.chain.Hash}
}

func (w *writer) policy(source string) events.PolicySet {
	var err error
	w.rules, err = policy.Parse([]byte(source))
	require.NoError(w.t, err)
	w.version++
	return events.PolicySet{Version: w.version, Source: source, Limits: w.rules.Limits, By: "root"}
}

func (w *writer) tubs(quantity int) events.Proposed {
	return w.propose("order_stock", events.JSON(fmt.Sprintf(`{"quantity":%d,"sku":"vanilla"}`, quantity)))
}

func (w *writer) propose(tool string, arguments events.JSON) events.Proposed {
	intent, err := policy.NewIntent("buyer", tool, arguments)
	require.NoError(w.t, err)
	prepared, err := w.rules.Prepare(intent, func(_, _ string) (events.JSON, bool) { return vanilla, true }, w.now)
	require.NoError(w.t, err)
	w.work++
	return w.named(events.Proposed{
		Agent: "buyer", Credential: "buyer", Work: "run-" + strconv.Itoa(w.work), Intent: arguments,
		Effect: prepared.Effect, Digest: prepared.Digest, Key: prepared.Key, Pinned: prepared.Pinned,
		Ruling: events.Ruling{Policy: w.version}, Description: tool, QuestionExpiresAt: w.now.Add(24 * time.Hour),
	})
}

func (w *writer) named(p events.Proposed) events.Proposed {
	var err error
	p.Order, err = events.OrderID("shop", p)
	require.NoError(w.t, err)
	return p
}

// approval is automatic if it is by nobody.
func (w *writer) approval(p events.Proposed, by string) events.Approved {
	basis := cmp.Or(map[string]events.Basis{"": events.BasisAutomatic}[by], events.BasisOperator)
	return events.Approved{Order: p.Order, Digest: p.Digest, Basis: basis, By: by, Credential: by, Policy: w.version, ExpiresAt: w.now.Add(time.Hour)}
}

func (w *writer) approved(p events.Proposed, by string) events.Proposed {
	w.commit(p, w.approval(p, by), reserved(p))
	return p
}

func (w *writer) admission(p events.Proposed, number int) events.Admitted {
	e := events.Admitted{Order: p.Order, Admission: number, Executor: "buyer", Policy: w.version, SendBy: w.now.Add(time.Second), LeaseEndsAt: w.now.Add(8 * time.Second)}
	if p.Target.IsZero() {
		e.Attempt = events.Hash([]byte("attempt"))
	} else if number == 1 {
		e.KeysLastUntil = w.now.Add(30 * time.Minute)
	}
	return e
}

// imported gives the events that bring in a sent order, of which an unsent one has three.
func (w *writer) imported(p events.Proposed, sent bool) []events.Event {
	p.Credential, p.Imported = "", events.Import{Source: "old.csv", By: "root", Sent: sent}
	return []events.Event{
		p, events.Approved{Order: p.Order, Digest: p.Digest, Basis: events.BasisUnknown}, reserved(p),
		events.Admitted{Order: p.Order, Admission: 1, Imported: true}, uncertain(p),
	}
}

func reserved(p events.Proposed) events.Event {
	return events.Reserved{Order: p.Order, Amount: p.Amount}
}
func released(p events.Proposed) events.Event {
	return events.Released{Order: p.Order, Amount: p.Amount}
}
func uncertain(p events.Proposed) events.Event { return events.Uncertain{Order: p.Order, Admission: 1} }

func confirmed(p events.Proposed) []events.Event {
	receipt := events.JSON(fmt.Sprintf(`{"operation":%q,"proposal":%s,"status":"ACCEPTED"}`, p.Order, p.Arguments))
	return []events.Event{
		events.Settled{Order: p.Order, Outcome: events.Outcome{Status: events.StatusConfirmed, Source: events.FromAnswer, Receipt: receipt}},
		released(p), events.Spent{Order: p.Order, Amount: p.Amount},
	}
}

// purchase is an honest log of four commits.
func purchase(t testing.TB) *writer {
	w := newWriter(t)
	p := w.approved(w.tubs(6), "lucy")
	w.commit(w.admission(p, 1))
	w.commit(confirmed(p)...)
	return w
}

func verify(export []byte, options replay.Options) (replay.Report, error) {
	return replay.Verify(replay.Lines(bytes.NewReader(export)), options)
}

func faultIn(t *testing.T, export []byte, options replay.Options) *replay.Fault {
	t.Helper()
	var fault *replay.Fault
	_, err := verify(export, options)
	require.ErrorAs(t, err, &fault)
	return fault
}
