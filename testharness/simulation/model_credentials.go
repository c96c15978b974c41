package simulation

import "github.com/countersign-ledger/countersign/events"

func (m *model) noteEnds(e events.TokenIssued) {
	if lifetime := m.lifetimes[e.ID]; lifetime > 0 {
		m.ends[e.ID] = m.time.Add(lifetime)
	}
	if e.Replaces != "" {
		m.ends[e.Replaces] = m.time
	}
}

// checkUsable is for a new request. What a credential did before its end stands.
func (m *model) checkUsable(credential string) {
	if end, ends := m.ends[credential]; ends && !m.time.Before(end) {
		violation("no authority: credential %s acted after it had ended", credential)
	}
}
