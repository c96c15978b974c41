// Package decide holds the ledger's rules. Each is a pure function from an
// account's state and a command to the events that follow, or to a refusal.
// No events and no refusal means that the command's wish already holds.
package decide

import (
	"fmt"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/state"
)

// MaxClockSkew is how far the writers' clocks may disagree.
const MaxClockSkew = 2 * time.Second

// State is all that a rule may look at.
type State struct {
	*state.Account
	// Now is the time of the commit being decided.
	Now time.Time
	// Ahead is how far Now is past this machine's clock, since a commit is never
	// dated before the last.
	Ahead time.Duration
	// Rules is the installed policy, compiled. It is nil until the account opens.
	Rules *policy.Policy
	// MaxOpen bounds each agent's open orders.
	MaxOpen int
	// Turn is the running command's. With none, all judging is done on the spot.
	Turn *Turn
	// Hypothetical says that nothing will be committed. A live record then counts however
	// old it is, and one that was put stands in for one that was not fetched.
	Hypothetical bool

	offered  *policy.Policy
	verdicts map[string]*remembered // by order
	sweepAt  int
}

// Offer spares [State.Compile] the work for a policy about to be installed.
func (s *State) Offer(p *policy.Policy) { s.offered = p }

// Compile makes Rules match the installed policy. Call it after events are
// applied or undone.
func (s *State) Compile() error {
	switch source := s.Policy.Source; {
	case s.Policy.Version == 0:
		s.Rules = nil
	case s.Rules != nil && s.Rules.Source == source:
	case s.offered != nil && s.offered.Source == source:
		s.Rules = s.offered
	default:
		compiled, err := policy.Parse([]byte(source))
		if err != nil {
			return fmt.Errorf("policy version %d cannot be read; upgrade to the release that installed it: %w", s.Policy.Version, err)
		}
		s.Rules = compiled
	}
	return nil
}

// money writes an amount for a sentence.
func (s *State) money(amount events.Amount) string {
	return s.Policy.Limits.Currency.Format(amount)
}

func one(event events.Event) []events.Event { return []events.Event{event} }
