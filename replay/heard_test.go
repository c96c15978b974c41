package replay_test

import (
	"testing"

	"github.com/countersign-ledger/countersign/events"
)

func TestWhatAnAgentSaysOfItsOrderIsChecked(t *testing.T) {
	for reason, write := range map[string]func(*writer, events.Proposed){
		`only its agent, "buyer", withdraws it`: func(w *writer, p events.Proposed) {
			w.commit(p, events.Revoked{Order: p.Order, By: "other", Withdrawn: true})
		},
		"heard: that cannot happen to an order that is SENDING": func(w *writer, p events.Proposed) {
			w.commit(events.Heard{Order: w.sent(p).Order})
		},
		"heard: that cannot happen to an order that is CONFIRMED": func(w *writer, p events.Proposed) {
			w.commit(confirmed(w.sent(p))...)
			w.commit(events.Heard{Order: p.Order})
			w.commit(events.Heard{Order: p.Order})
		},
		"is no end of a claim": func(w *writer, p events.Proposed) {
			w.commit(events.Uncertain{Order: w.sent(p).Order, Admission: 1, Unheard: true})
		},
	} {
		t.Run(reason, func(t *testing.T) {
			w := newWriterIn(t, events.Format)
			write(w, w.tubs(6))
			_ = assertLastIsWrong(t, w, reason)
		})
	}
}
