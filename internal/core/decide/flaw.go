package decide

import (
	"fmt"

	"github.com/countersign-ledger/countersign/internal/core/state"
)

// judgedSoundly holds an order whose private values an installed policy only
// seems to judge. No approval lifts that, since a deny rule may have been meant.
func (r *recheck) judgedSoundly() string {
	if flaw := r.Rules.Flaw(r.order.Tool); flaw != nil && !r.order.Private.IsZero() {
		return fmt.Sprintf("The policy cannot judge its private arguments (%v). It can go once an admin has mended the policy.", flaw) + r.otherwise()
	}
	return ""
}

func flawAlarms(s *State) []state.Alarm {
	if s.Rules == nil || s.Rules.Installable() == nil {
		return nil
	}
	detail := fmt.Sprintf("The installed policy would be refused today (%v). Install a mended one. Meanwhile it stays in force, but any order with private values that it cannot judge is held.", s.Rules.Installable())
	return []state.Alarm{{ID: state.AlarmID("policy", s.Policy.Version), Kind: "policy", At: s.Now, Detail: detail, Count: 1}}
}
