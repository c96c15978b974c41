package audit

import (
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/stats"
)

func (t *teller) earning(e events.Earning) {
	if e.Rule == "" {
		return
	}
	t.say("The rule %s has to be earned. The agent's track record was %d wrong of %d judged, which bounds its error rate at %.1f%%.",
		e.Rule, e.Wrong, e.Trials, 100*stats.UpperBound(e.Wrong, e.Trials))
	switch {
	case e.SpotCheck:
		t.say("That was enough, and draw %d made it a spot check.", e.Draw)
	case e.Draw > 0:
		t.say("That was enough, and draw %d did not make it a spot check.", e.Draw)
	}
}
