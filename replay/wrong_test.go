package replay_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/replay"
)

// edit installs the shop's policy with one change.
func (w *writer) edit(old, text string) events.PolicySet {
	return w.policy(strings.Replace(shopPolicy, old, text, 1))
}

func assertLastIsWrong(t *testing.T, w *writer, reason string) *replay.Fault {
	fault := faultIn(t, w.export, replay.Options{PublicKey: public, Head: w.head()})
	assert.Contains(t, fault.Reason, reason)
	assert.Equal(t, w.chain.Sequence, fault.Sequence)
	return fault
}

// Each case takes away an approved order's authority in the very commit that admits it.
func TestAnAdmissionWithoutAuthorityIsCaught(t *testing.T) {
	type list = []events.Event
	for reason, withdraw := range map[string]func(*writer, events.Proposed) list{
		"approval by lucy expired": func(w *writer, _ events.Proposed) list { w.now = w.now.Add(time.Hour); return nil },
		"order that is REVOKED": func(_ *writer, p events.Proposed) list {
			return list{events.Revoked{Order: p.Order, By: "lucy"}, released(p)}
		},
		"order that is SENDING": func(w *writer, p events.Proposed) list { return list{w.admission(p, 1)} },
		"work was cancelled": func(_ *writer, p events.Proposed) list {
			return list{events.WorkCancelled{Agent: p.Agent, Work: p.Work, By: "lucy"}}
		},
		"past the ceiling of 10.00": func(w *writer, _ events.Proposed) list { return list{w.edit("25.00", "10.00")} },
		"of the budget daily": func(w *writer, _ events.Proposed) list {
			return list{w.edit("rules:", "budgets: [{name: daily, period: day, limit: 5}]\nrules:")}
		},
		"not among the operators":      func(w *writer, _ events.Proposed) list { return list{w.edit("lucy, ", "")} },
		"rule stock of policy 2":       func(w *writer, _ events.Proposed) list { return list{w.edit("allow", "deny")} },
		"has 1 of the 2 approvals":     func(w *writer, _ events.Proposed) list { return list{w.edit("allow", "ask, approvers: 2")} },
		"has 0 of the 1 approvals":     func(w *writer, _ events.Proposed) list { return list{w.edit("allow", "ask, from: [omar]")} },
		"to another proposal":          func(*writer, events.Proposed) list { return list{product(`{"price_cents":251}`)} },
		"policy 1 refuses it":          func(*writer, events.Proposed) list { return list{product(`{}`)} },
		`of "lucy" was revoked`:        func(*writer, events.Proposed) list { return list{events.TokenRevoked{ID: "lucy", By: "root"}} },
		"that proposed it was revoked": func(*writer, events.Proposed) list { return list{events.TokenRevoked{ID: "buyer", By: "root"}} },
		"paused":                       func(*writer, events.Proposed) list { return list{events.Paused{By: "lucy"}} },
	} {
		t.Run(reason, func(t *testing.T) {
			w := newWriter(t)
			p := w.approved(w.tubs(6), "lucy")
			w.commit(append(withdraw(w, p), w.admission(p, 1))...)
			fault := assertLastIsWrong(t, w, reason)
			assert.Equal(t, p.Order, fault.Order)
			assert.True(t, strings.HasPrefix(fault.Reason, "admitted: "), fault.Reason)
		})
	}
}

func TestAnUnsafeResendIsCaught(t *testing.T) {
	for reason, change := range map[string]func(*writer, events.Proposed){
		"not idempotent":        func(w *writer, _ events.Proposed) { w.commit(w.edit("idempotent: true", "idempotent: false")) },
		"too late for a key":    func(w *writer, _ events.Proposed) { w.now = w.now.Add(30 * time.Minute) },
		"the order was revoked": func(w *writer, p events.Proposed) { w.commit(events.Revoked{Order: p.Order, By: "lucy"}) },
	} {
		w := newWriter(t)
		p := w.approved(w.tubs(6), "lucy")
		w.commit(w.admission(p, 1), uncertain(p))
		change(w, p)
		w.commit(w.admission(p, 2))
		_ = assertLastIsWrong(t, w, reason)
	}
}

// misreported sends an order, and settles it with a changed outcome.
func misreported(change func(*events.Outcome, events.Proposed)) func(*writer, events.Proposed) {
	return func(w *writer, p events.Proposed) {
		w.commit(w.admission(w.approved(p, "lucy"), 1))
		settled := confirmed(p)[0].(events.Settled)
		change(&settled.Outcome, p)
		w.commit(settled, released(p))
	}
}

func rewrite(o *events.Outcome, old, text string) {
	o.Receipt = events.JSON(strings.Replace(string(o.Receipt), old, text, 1))
}

// Each is given a proposal of 15.00 that is not yet in the log.
var wrongLogs = map[string]func(*writer, events.Proposed){
	"order that is DRAFT":     func(w *writer, p events.Proposed) { w.commit(p, w.admission(p, 1)) },
	"no approval stands":      func(w *writer, p events.Proposed) { w.commit(p, reserved(p)) },
	"never proposed":          func(w *writer, p events.Proposed) { w.commit(reserved(p)) },
	"have the digest":         func(w *writer, p events.Proposed) { p.Amount = 1; w.commit(p) },
	"its id should be":        func(w *writer, p events.Proposed) { p.Work = "other"; w.commit(p) },
	"credential of the agent": func(w *writer, p events.Proposed) { p.Credential = "lucy"; w.commit(p) },
	"same work, tool and key": func(w *writer, p events.Proposed) { q := w.tubs(2); q.Work = p.Work; w.commit(p, w.named(q)) },
	`"buyer" is not among`:    func(w *writer, p events.Proposed) { w.approved(p, "buyer") },
	"may approve":             func(w *writer, p events.Proposed) { e := w.approval(p, "lucy"); e.Credential = "omar"; w.commit(p, e) },
	"is not the order's":      func(w *writer, p events.Proposed) { e := w.approval(p, "lucy"); e.Digest = "0"; w.commit(p, e) },
	"within the day": func(w *writer, p events.Proposed) {
		e := w.approval(p, "lucy")
		e.ExpiresAt = w.now.Add(25 * time.Hour)
		w.commit(p, e)
	},
	"the draft expired": func(w *writer, p events.Proposed) {
		w.commit(p)
		w.now = p.QuestionExpiresAt
		w.commit(w.approval(p, "lucy"))
	},
	"over the automatic limit": func(w *writer, p events.Proposed) { w.approved(p, "") },
	"only as it is made":       func(w *writer, p events.Proposed) { w.commit(p); w.commit(w.approval(p, "")) },
	"past the ceiling":         func(w *writer, p events.Proposed) { w.approved(p, "lucy"); w.approved(w.tubs(5), "lucy") },
	"it gives 0.01": func(w *writer, p events.Proposed) {
		w.commit(p, w.approval(p, "lucy"), events.Reserved{Order: p.Order, Amount: 1})
	},
	"released: that cannot": func(w *writer, p events.Proposed) { w.commit(released(w.approved(p, "lucy"))) },
	"settled: that cannot":  func(w *writer, p events.Proposed) { w.commit(confirmed(w.approved(p, "lucy"))...) },
	"without the order's spent": func(w *writer, p events.Proposed) {
		w.commit(w.admission(w.approved(p, "lucy"), 1))
		w.commit(confirmed(p)[:2]...)
	},
	"and is no claim": func(w *writer, p events.Proposed) {
		e := w.admission(w.approved(p, "lucy"), 1)
		e.Attempt = "one"
		w.commit(e)
	},
	"does not name this order": misreported(func(o *events.Outcome, p events.Proposed) { rewrite(o, p.Order, "other") }),
	"names another proposal":   misreported(func(o *events.Outcome, _ events.Proposed) { rewrite(o, `"quantity":6`, `"quantity":7`) }),
	`receipt says "ACCEPTED"`:  misreported(func(o *events.Outcome, _ events.Proposed) { o.Status = events.StatusRejected }),
	"its source states":        func(w *writer, _ events.Proposed) { e := w.policy(shopPolicy); e.Limits.Ceiling++; w.commit(e) },
	"and declares 0":           func(w *writer, _ events.Proposed) { w.commit(w.edit("25.00", "26.00")) },
	"not a new id": func(w *writer, _ events.Proposed) {
		w.commit(events.TokenRevoked{ID: "lucy", By: "root"}, token("lucy", events.Operator))
	},
	"approval was imported": func(w *writer, p events.Proposed) { w.commit(append(w.imported(p, false)[:3], w.admission(p, 1))...) },
	"is marked as imported": func(w *writer, p events.Proposed) { w.commit(w.imported(p, false)...) },
	"asks for a person": func(w *writer, _ events.Proposed) {
		p := w.approved(w.tubs(1), "")
		w.commit(w.edit("allow", "ask"), w.admission(p, 1))
	},
	"a person had to be asked": func(w *writer, _ events.Proposed) {
		p := w.approved(w.tubs(1), "")
		w.commit(w.admission(p, 1), uncertain(p))
		w.approved(w.tubs(1), "")
	},
	"claimed before": func(w *writer, _ events.Proposed) {
		p := w.approved(w.propose("note", "{}"), "lucy")
		w.commit(w.admission(p, 1), uncertain(p), w.admission(p, 2))
	},
	"pins the same record": func(w *writer, _ events.Proposed) {
		p, q := w.approved(w.propose("inspect", `{"sku":"vanilla"}`), "lucy"), w.approved(w.propose("inspect", `{"sku":"vanilla"}`), "lucy")
		w.commit(w.admission(p, 1), w.admission(q, 1))
	},
}

func TestASignedButWrongLogIsCaught(t *testing.T) {
	for reason, write := range wrongLogs {
		t.Run(reason, func(t *testing.T) {
			w := newWriter(t)
			write(w, w.tubs(6))
			_ = assertLastIsWrong(t, w, reason)
		})
	}
}
