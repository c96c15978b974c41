package decide_test

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
)

var trustVerbs = map[string]verb{
	"flag":         objection(decide.Flag), // NAME [reason=] [by=]
	"alarms":       alarms,                 // each with its count, and whether the latest report told anyone
	"acknowledge":  acknowledge,            // [id=] [by=]: that alarm, or all
	"acknowledged": acknowledged,           // by whom, for each alarm
	"reset":        resetTrust,             // TOOL [by=]
	"trust":        trust,                  // TOOL: the buyer's track record, and what it earns
}

func resetTrust(w *world, s step) (string, error) {
	return w.commit(decide.ResetTrust(w.state, s.by("lucy"), "buyer", s.word(0)))
}

func trust(w *world, s step) (string, error) {
	p, format := decide.ProgressOf(w.state.Rules, w.state.Trust("buyer", s.word(0)))[0], w.state.Policy.Limits.Currency.Format
	return fmt.Sprintf("%d of %d wrong, earns %s, %d more for %s", p.Wrong, p.Trials, format(p.Largest), p.Clean, format(p.Next)), nil
}

func alarms(w *world, _ step) (listed string, _ error) {
	for _, alarm := range decide.Alarms(w.state) {
		listed += fmt.Sprint(alarm.Kind, " ", alarm.Count, " ")
	}
	if !strings.HasPrefix(listed, "contradiction") {
		return cmp.Or(strings.TrimSpace(listed), "none"), nil
	}
	report, _ := w.committed[0].(events.Contradicted)
	return listed + map[bool]string{false: "new", true: "again"}[report.Again], nil
}

func acknowledge(w *world, s step) (string, error) {
	var ids []string
	for _, alarm := range decide.Alarms(w.state) {
		ids = append(ids, s.text("id", alarm.ID))
	}
	return w.commit(decide.Acknowledge(w.state, s.by("lucy"), ids))
}

func acknowledged(w *world, _ step) (string, error) {
	var names []string
	for _, alarm := range decide.Alarms(w.state) {
		names = append(names, alarm.Kind+" "+cmp.Or(alarm.AcknowledgedBy, "nobody"))
	}
	return strings.Join(names, ", "), nil
}
