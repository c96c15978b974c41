package decide

import (
	"fmt"
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/projections"
)

// mayDuplicate finds an order that new work must not get round: one whose fate
// is uncertain, that a person refused, or that did the same thing lately. It
// returns that order's id and the reason for asking a person.
func mayDuplicate(s *State, draft *events.Proposed, intent Intent, window time.Duration, replaced []*projections.Order) (id, why string) {
	for _, same := range intent.forms(draft) {
		if uncertain := s.Uncertain(same); len(uncertain) > 0 {
			return uncertain[0].ID, fmt.Sprintf("This agent's order %s asked for the same, and may already have been sent.", uncertain[0].ID)
		}
		if earlier := s.LastOverruled(same); earlier != nil && draft.Editor == "" && s.Now.Before(earlier.ClosedAt.Add(s.Rules.QuestionTTL)) {
			verb := "declined"
			if earlier.SupersededBy != "" {
				verb = "edited"
			}
			return earlier.ID, fmt.Sprintf("This agent's order %s asked for the same, and %s %s it.", earlier.ID, earlier.DecidedBy, verb)
		}
	}
	if window == 0 {
		return "", ""
	}
	if confirmed := s.LastConfirmed(draft); confirmed != nil && s.Now.Before(confirmed.ClosedAt.Add(window)) {
		return confirmed.ID, fmt.Sprintf("Order %s, for the same tool and key, was confirmed at %s.", confirmed.ID, confirmed.ClosedAt.Format(time.RFC3339))
	}
	for _, open := range s.OpenAbout(draft) {
		if !slices.Contains(replaced, open) {
			return open.ID, fmt.Sprintf("Order %s, for the same tool and key, is still open.", open.ID)
		}
	}
	return "", ""
}
