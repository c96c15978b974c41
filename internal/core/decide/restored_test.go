package decide_test

import (
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
)

func init() {
	accountVerbs["restore"] = restore       // as if a backup of the log so far were put back
	accountVerbs["reconciled"] = reconciled // [by=]
	sendingVerbs["look-first"] = lookFirst  // NAME ANSWER: the lookup before a first send, and what follows it
	readingVerbs["warned"] = warned         // NAME: whether a person who is asked is told of the restore
	orderVerbs["press"] = press             // NAME [warned=yes] [written=DURATION ago]
}

func restore(w *world, _ step) (string, error) {
	return w.commit([]events.Event{events.Restored{}}, nil)
}

func reconciled(w *world, s step) (string, error) {
	return w.commit(decide.ResumeReconciled(w.state, s.by("root")))
}

func lookFirst(w *world, s step) (string, error) {
	order := w.order(s.word(0))
	switch finding := decide.ReadAnswer(decide.Exchange{Order: order, Arguments: order.Arguments, Source: events.FromLookup}, answerOf(w, s)); {
	case finding.NotFound:
		admitted, err := decide.AdmitNotFound(w.state, order.ID, "first")
		return w.commitTo(s.word(0))([]events.Event{admitted}, err)
	case finding.Outcome.Status != "":
		return w.commitTo(s.word(0))(decide.SettleFound(w.state, order.ID, finding.Outcome))
	}
	return "no answer", nil
}

func warned(w *world, s step) (string, error) {
	order := w.order(s.word(0))
	if order.Status == events.StatusDraft {
		return decide.WhyAsked(order, decide.MayHaveBeenSent(w.state, order)), nil
	}
	return decide.HoldOf(w.state, order).Detail, nil
}

func press(w *world, s step) (string, error) {
	order := w.order(s.word(0))
	shown := decide.ShownApproval{Approval: decide.Approval{Order: order.ID, Digest: order.Digest}, WarnedOfRestore: s.text("warned", "") == "yes"}
	if ago := s.duration("written"); ago > 0 {
		shown.WrittenAt = w.state.Now.Add(-ago)
	}
	return w.commitTo(s.word(0))(decide.ApproveShown(w.state, s.by("lucy"), shown))
}
