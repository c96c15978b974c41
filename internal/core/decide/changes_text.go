package decide

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/eventtext"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/projections"
)

// StandingOfChange gives a change's status, and says what happens next.
func StandingOfChange(s *State, c state.Change) (status, detail string) {
	switch {
	case c.Dropped != "":
		return "dropped", c.Dropped
	case !c.Waits():
		return "accepted", "It took effect at " + eventtext.Moment(c.EndedAt) + "."
	}
	signers := "1 more operator signs"
	if short := SignaturesLacking(s, c); short > 1 {
		signers = fmt.Sprintf("%d more operators sign", short)
	}
	var named string
	for _, need := range s.Policy.Limits.Signed {
		if len(need.From) > 0 {
			named += fmt.Sprintf(" The rule %s counts only %s.", need.Rule, strings.Join(need.From, ", "))
		}
	}
	if c.Refusal == nil {
		return "waiting", fmt.Sprintf("It takes effect at %s unless an operator refuses it, or sooner if %s for it.%s", eventtext.Moment(c.Due), signers, named)
	}
	detail = cmp.Or(c.Refusal.By, eventtext.Told) + " refused it"
	if c.Refusal.Reason != "" {
		detail += fmt.Sprintf(" (%q)", c.Refusal.Reason)
	}
	return "refused", fmt.Sprintf("%s. It has no effect unless %s for it.%s", detail, signers, named)
}

// ChangeChoices is what a reader may do with a change.
func ChangeChoices(s *State, reader projections.Credential, c state.Change) (may []Choice) {
	if !c.Waits() || !Decides(s, reader) {
		return nil
	}
	counted := func(need events.Need) bool { return counts(need, reader.Name) }
	if signed := s.Policy.Limits.Signed; !slices.Contains(SignersOf(s, c), reader.Name) && (len(signed) == 0 || slices.ContainsFunc(signed, counted)) {
		may = append(may, Choice{Action: "sign", Detail: "Once enough operators have signed, it takes effect at once."})
	}
	if c.Refusal == nil {
		may = append(may, Choice{Action: "refuse", Detail: "Refusing keeps it from taking effect by waiting, and cannot be taken back."})
	}
	return may
}
