package replay_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/replay"
)

func (w *writer) lease(work, worker string, generation int64) events.WorkLeased {
	return events.WorkLeased{Agent: "buyer", Work: work, Worker: worker, Generation: generation, ExpiresAt: w.now.Add(time.Minute)}
}

// note is an approved order for its caller to claim.
func (w *writer) note() events.Proposed {
	p := w.propose("note", "{}")
	p.Claim = events.ClaimToken{Seed: "seed", Hash: "hash"}
	return w.approved(p, "lucy")
}

// by gives an event a caller, where the format has one.
func (w *writer) by(generation int64, work string) (caller events.Caller) {
	if w.format > 1 {
		caller = events.Caller{Generation: generation, CallerWork: work}
	}
	return caller
}

func (w *writer) claim(p events.Proposed, generation int64, work string) events.Admitted {
	e := w.admission(p, 1)
	e.Caller = w.by(generation, work)
	return e
}

func (w *writer) sent(p events.Proposed) events.Proposed {
	w.commit(w.admission(w.approved(p, "lucy"), 1))
	return p
}

func (w *writer) answered(status events.Status, receipt events.JSON) {
	p := w.sent(w.propose("post", "{}"))
	list := confirmed(p)
	list[0] = events.Settled{Order: p.Order, Outcome: events.Outcome{Status: status, Source: events.FromAnswer, Receipt: receipt}}
	w.commit(list[:map[events.Status]int{events.StatusConfirmed: 3, events.StatusRejected: 2}[status]]...)
}

// Each is given a proposal of 15.00 that is not yet in the log.
var wrongSinceFormat2 = map[string]func(*writer, events.Proposed){
	`paused: "buyer" is not among`:      func(w *writer, _ events.Proposed) { w.commit(events.Paused{By: "buyer"}) },
	`token_revoked: "lucy" has no live`: func(w *writer, _ events.Proposed) { w.commit(events.TokenRevoked{ID: "omar", By: "lucy"}) },
	`account_created: "lucy" has no`:    func(w *writer, _ events.Proposed) { w.commit(events.AccountCreated{Name: "north", By: "lucy"}) },
	"that may sign in":                  func(w *writer, _ events.Proposed) { w.commit(events.TicketSpent{Nonce: "n", Credential: "buyer"}) },
	`work_cancelled: "buyer" is not`: func(w *writer, _ events.Proposed) {
		w.commit(events.WorkCancelled{Agent: "other", Work: "w", By: "buyer"})
	},
	`work_cancelled: "ghost" is not`: func(w *writer, _ events.Proposed) {
		w.commit(events.WorkCancelled{Agent: "ghost", Work: "w", By: "ghost"})
	},
	`revoked: "root" is not among`: func(w *writer, p events.Proposed) { w.commit(p, events.Revoked{Order: p.Order, By: "root"}) },
	"only the service burns":       func(w *writer, p events.Proposed) { w.commit(p, events.Revoked{Order: p.Order, Burned: true}) },
	"without the order's superseded": func(w *writer, p events.Proposed) {
		w.commit(events.Revoked{Order: w.approved(p, "lucy").Order}, released(p))
	},
	"had no cause to revoke":        func(w *writer, p events.Proposed) { w.commit(events.Revoked{Order: w.sent(p).Order}) },
	"no rule that denied the order": func(w *writer, p events.Proposed) { w.commit(p, events.Declined{Order: p.Order, Rule: "stock"}) },
	"proposed: it names policy 7":   func(w *writer, p events.Proposed) { p.Ruling.Policy = 7; w.commit(p) },
	"is not the record that it pins": func(w *writer, _ events.Proposed) {
		p := w.propose("inspect", `{"sku":"vanilla"}`)
		p.Pinned = "{}"
		w.commit(p)
	},
	"generation 3 follows generation 0":  func(w *writer, _ events.Proposed) { w.commit(w.lease("w", "one", 3)) },
	`"one" holds the work`:               func(w *writer, _ events.Proposed) { w.commit(w.lease("w", "one", 1), w.lease("w", "two", 2)) },
	`work_leased: "lucy" has no`:         func(w *writer, _ events.Proposed) { e := w.lease("w", "one", 1); e.Agent = "lucy"; w.commit(e) },
	"work_leased: it ends at":            func(w *writer, _ events.Proposed) { e := w.lease("w", "one", 1); e.ExpiresAt = w.now; w.commit(e) },
	"proposed: it comes from generation": func(w *writer, p events.Proposed) { w.commit(w.lease(p.Work, "one", 1), p) },
	"work_leased: the work was cancelled": func(w *writer, _ events.Proposed) {
		w.commit(events.WorkCancelled{Agent: "buyer", Work: "w", By: "buyer"}, w.lease("w", "one", 1))
	},
	"admitted: it comes from generation 1, and the work is at generation 2": func(w *writer, _ events.Proposed) {
		p := w.note()
		w.commit(w.lease(p.Work, "one", 1))
		w.now = w.now.Add(time.Minute)
		w.commit(w.lease(p.Work, "two", 2), w.claim(p, 1, ""))
	},
	"the lease of its work ended": func(w *writer, _ events.Proposed) {
		p := w.note()
		w.commit(w.lease(p.Work, "one", 1))
		w.now = w.now.Add(time.Minute)
		w.commit(w.claim(p, 1, ""))
	},
	"from work that was cancelled": func(w *writer, _ events.Proposed) {
		w.commit(events.WorkCancelled{Agent: "buyer", Work: "w", By: "lucy"}, w.claim(w.note(), 0, "w"))
	},
	"the order's has been leased": func(w *writer, _ events.Proposed) {
		p := w.note()
		w.commit(w.lease(p.Work, "one", 1), w.claim(p, 0, "w"))
	},
	"is no agent's own act": func(w *writer, p events.Proposed) { w.commit(w.claim(w.approved(p, "lucy"), 1, "")) },
	"it keeps no answer":    misreported(func(o *events.Outcome, _ events.Proposed) { o.Status, o.Receipt = events.StatusRejected, "" }),
	"only an operator's outcome": misreported(func(o *events.Outcome, _ events.Proposed) {
		rewrite(o, "ACCEPTED", "REJECTED")
		o.Status, o.By = events.StatusRejected, "lucy"
	}),
	"status 500 cannot settle an order as REJECTED":  func(w *writer, _ events.Proposed) { w.answered(events.StatusRejected, `{"status":500}`) },
	"status 404 cannot settle an order as CONFIRMED": func(w *writer, _ events.Proposed) { w.answered(events.StatusConfirmed, `{"status":404}`) },
	"contradicted: its receipt names another proposal": func(w *writer, p events.Proposed) {
		w.commit(confirmed(w.sent(p))...)
		outcome := confirmed(p)[0].(events.Settled).Outcome
		rewrite(&outcome, `"quantity":6`, `"quantity":7`)
		rewrite(&outcome, "ACCEPTED", "REJECTED")
		outcome.Status = events.StatusRejected
		w.commit(events.Contradicted{Order: p.Order, Stood: events.StatusConfirmed, Outcome: outcome})
	},
	"reserved: order": func(w *writer, _ events.Proposed) {
		w.commit(w.admission(w.approved(w.propose("inspect", `{"sku":"vanilla"}`), ""), 1))
		w.approved(w.propose("inspect", `{"sku":"vanilla"}`), "")
	},
}

func TestFormat2IsHeldToWhatFormat1TakesAsWritten(t *testing.T) {
	for reason, write := range wrongSinceFormat2 {
		t.Run(reason, func(t *testing.T) {
			old := newWriterIn(t, 1)
			write(old, old.tubs(6))
			_, err := verify(old.export, replay.Options{})
			require.NoError(t, err)

			w := newWriterIn(t, 1)
			w.move()
			write(w, w.tubs(6))
			_ = assertLastIsWrong(t, w, reason)
		})
	}
}

func TestFormat1HasNoLaterField(t *testing.T) {
	w := newWriterIn(t, 1)
	p := w.tubs(1)
	p.Generation = 1
	w.commit(w.lease(p.Work, "one", 1), p)
	_ = assertLastIsWrong(t, w, "a proposed event of format 1 has no field generation")
}

func TestFormat1SendsNothingOnATakenPin(t *testing.T) {
	w := newWriterIn(t, 1)
	w.commit(w.admission(w.approved(w.propose("inspect", `{"sku":"vanilla"}`), ""), 1))
	w.commit(w.admission(w.approved(w.propose("inspect", `{"sku":"vanilla"}`), ""), 1))
	_ = assertLastIsWrong(t, w, "pins the same record")
}
