package replay_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/replay"
)

// proven has a rule that 2.50 earns with two clean judgements, and has given those.
func proven(t *testing.T) (w *writer, judged, next events.Proposed) {
	w = newWriter(t)
	w.commit(w.edit("effect: allow", "effect: allow, earned: {ask_cost: 2.00}"))
	w.approved(w.tubs(2), "lucy")
	judged, next = w.approved(w.tubs(3), "lucy"), w.tubs(1)
	next.Earned = events.Earning{Rule: "stock", Trials: 2, Draw: 1}
	return w, judged, next
}

func TestAnEarnedOrderVerifies(t *testing.T) {
	w, _, p := proven(t)
	w.commit(w.admission(w.approved(p, ""), 1))
	_, err := verify(w.export, replay.Options{})
	require.NoError(t, err)
}

func TestWhatWasNotEarnedIsCaught(t *testing.T) {
	for reason, write := range map[string]func(w *writer, judged, p events.Proposed){
		"approved: its approval is automatic, but 1 wrong of 2": func(w *writer, judged, p events.Proposed) {
			w.commit(events.Flagged{Order: judged.Order, By: "lucy"})
			w.approved(p, "")
		},
		"admitted: its approval is automatic, but 0 wrong of 0": func(w *writer, _, p events.Proposed) {
			w.approved(p, "")
			w.commit(events.TrustReset{Agent: "buyer", Tool: "order_stock", By: "lucy"}, w.admission(p, 1))
		},
		"0 wrong of 3, and the log gives": func(w *writer, _, p events.Proposed) {
			w.approved(w.tubs(3), "lucy")
			p.Earned.Trials = 3
			w.approved(p, "")
		},
		"no person has answered the spot check": func(w *writer, _, p events.Proposed) {
			check := w.tubs(1)
			check.Earned, p.Earned.Draw = events.Earning{Rule: "stock", Trials: 2, Draw: 1, SpotCheck: true}, 2
			w.commit(check)
			w.approved(p, "")
		},
		`trust_reset: "buyer" is not among the operators`: func(w *writer, _, _ events.Proposed) {
			w.commit(events.TrustReset{Agent: "buyer", Tool: "order_stock", By: "buyer"})
		},
		`alarm_acknowledged: "buyer" is not among the operators`: func(w *writer, _, _ events.Proposed) {
			w.commit(events.AlarmAcknowledged{Alarm: "0a1b", Kind: "stray", By: "buyer"})
		},
		"only once": func(w *writer, judged, _ events.Proposed) {
			w.commit(events.Flagged{Order: judged.Order, By: "lucy"}, events.Flagged{Order: judged.Order, By: "omar"})
		},
	} {
		t.Run(reason, func(t *testing.T) {
			w, judged, p := proven(t)
			write(w, judged, p)
			require.Error(t, assertLastIsWrong(t, w, reason))
		})
	}
}

func TestABurnCountsAsWrongFromFormat2(t *testing.T) {
	burned := func(format int) (*writer, events.Proposed) {
		w := newWriterIn(t, format)
		w.commit(w.edit("effect: allow", "effect: allow, earned: {ask_cost: 2.00}"))
		w.approved(w.tubs(2), "lucy")
		p := w.tubs(3)
		p.Claim.Hash = "hash"
		w.commit(events.Revoked{Order: w.approved(p, "lucy").Order, Burned: true}, released(p))
		next := w.tubs(1)
		next.Earned = events.Earning{Rule: "stock", Trials: 2, Draw: 1}
		return w, w.approved(next, "")
	}
	w, _ := burned(2)
	_ = assertLastIsWrong(t, w, "approved: its approval is automatic, but 1 wrong of 2")

	w, p := burned(1)
	_, err := verify(w.export, replay.Options{})
	require.NoError(t, err)
	w.move()
	w.commit(w.admission(p, 1))
	_ = assertLastIsWrong(t, w, "admitted: its approval is automatic, but 1 wrong of 2")
}
