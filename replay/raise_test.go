package replay_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/replay"
)

func TestAnEasedPolicyMustSaySoFromFormat2(t *testing.T) {
	strict := strings.Replace(shopPolicy, "rules:\n", "rules:\n  - {name: two, effect: ask, tool: [post, note], over: 5, approvers: 2, from: [lucy, omar]}\n", 1)
	for old, text := range map[string]string{
		"automatic_limit: 3.00": "automatic_limit: 3.01", "approvers: 2, ": "", ", from: [lucy, omar]": "",
		"over: 5": "over: 6", "[post, note]": "post", "name: two,": "name: two, when: 'false',", "effect: ask,": "effect: ask, agent: buyer,",
	} {
		write := func(format int, raised ...string) *writer {
			w := newWriterIn(t, format)
			w.commit(w.policy(strict))
			eased := w.policy(strings.Replace(strict, old, text, 1))
			eased.Raised = raised
			w.commit(eased)
			return w
		}
		_ = assertLastIsWrong(t, write(2), "and declares 0")
		for _, w := range []*writer{write(1), write(2, "asks fewer people")} {
			_, err := verify(w.export, replay.Options{PublicKey: public})
			require.NoError(t, err, old)
		}
	}
}

func TestAResendAfterAFinalAnswerIsCaught(t *testing.T) {
	w := newWriter(t)
	p := w.approved(w.tubs(6), "lucy")
	w.commit(w.admission(p, 1), events.Uncertain{Order: p.Order, Admission: 1, Final: true})
	w.commit(w.admission(p, 2))
	_ = assertLastIsWrong(t, w, "was final")
}
