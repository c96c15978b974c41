package replay_test

import (
	"testing"

	"github.com/countersign-ledger/countersign/events"
)

func TestWhatARestoreForbidsIsCaught(t *testing.T) {
	renewed := func(w *writer, p events.Proposed) events.Approved {
		approval := w.approval(p, "lucy")
		approval.Restores = 1
		return approval
	}
	automatic := func(w *writer, p events.Proposed) events.Approved {
		approval := renewed(w, p)
		approval.Basis, approval.By, approval.Credential = events.BasisAutomatic, "", ""
		return approval
	}
	for reason, wrong := range map[string]func(*writer, events.Proposed){
		"no approval given since": func(w *writer, p events.Proposed) { w.commit(events.Reconciled{By: "root"}, w.admission(p, 1)) },
		"it counts 0 restores":    func(w *writer, p events.Proposed) { w.commit(w.approval(p, "lucy")) },
		"not looked up first":     func(w *writer, p events.Proposed) { w.commit(renewed(w, p), w.admission(p, 1)) },
		"has no live credential":  func(w *writer, _ events.Proposed) { w.commit(events.Reconciled{By: "buyer"}) },
		"no restore is waiting": func(w *writer, _ events.Proposed) {
			w.commit(events.Reconciled{By: "root"}, events.Reconciled{By: "root"})
		},
		"not among the operators": func(w *writer, p events.Proposed) { w.commit(events.SentEarlier{Order: p.Order, By: "buyer"}) },
		"without the order's admitted": func(w *writer, p events.Proposed) {
			w.commit(events.SentEarlier{Order: p.Order, By: "root", Source: "paid.csv"})
		},
		"is not marked": func(w *writer, p events.Proposed) {
			next := w.tubs(1)
			next.Supersedes = p.Order
			next = w.named(next)
			w.commit(events.Reconciled{By: "root"}, events.Revoked{Order: p.Order}, released(p), events.Superseded{Order: p.Order, Replacement: next.Order}, next)
		},
		"a person had to be asked": func(w *writer, _ events.Proposed) {
			next := w.tubs(1)
			next.Work, next.Restored = "other", true
			next = w.named(next)
			w.commit(next, automatic(w, next), reserved(next))
		},
	} {
		t.Run(reason, func(t *testing.T) {
			w := newWriter(t)
			p := w.approved(w.tubs(6), "lucy")
			w.commit(events.Restored{}, events.Resumed{By: "lucy"})
			wrong(w, p)
			_ = assertLastIsWrong(t, w, reason)
		})
	}
}
