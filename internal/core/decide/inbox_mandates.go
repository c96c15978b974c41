package decide

import (
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/projections"
)

// WaitingMandates lists the drafts that can still be answered.
func WaitingMandates(s *State) (drafts []*state.Mandate) {
	for m := range s.DraftMandates() {
		if s.Now.Before(m.ExpiresAt) {
			drafts = append(drafts, m)
		}
	}
	return drafts
}

// MandateUrgencies places the mandates that wait, for a person. They go before the
// orders that are drafts, since approving one may answer those.
func MandateUrgencies(s *State, person projections.Credential) (waiting []Urgency) {
	tier := tierDraft
	if !Decides(s, person) {
		tier += tierOthers
	}
	for _, m := range WaitingMandates(s) {
		waiting = append(waiting, Urgency{Order: m.ID, Terms: m.Terms, Waits: true, Proposed: m.CreatedAt, tier: tier, since: m.CreatedAt})
	}
	return waiting
}

// HasMandates reports whether the policy offers mandates, or the account has ever had one.
func HasMandates(s *State) bool { return s.Policy.Limits.Mandates.TTL > 0 || s.MandateCount() > 0 }
