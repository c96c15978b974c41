package decide

import (
	"cmp"
	"math"
	"slices"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/projections"
)

// HoldChange is an open order's hold before and after some change.
type HoldChange struct {
	Order   *projections.Order
	Was, Is Hold
}

// PreviewPolicy says which limits a policy would raise and the holds of which of
// some orders it would change. It leaves the state as it found it.
func PreviewPolicy(s *State, actor Actor, candidate *policy.Policy, orders []*projections.Order) (raised []string, changes []HoldChange, err error) {
	if _, err := SetPolicy(s, actor, PolicyChange{Policy: candidate, Raise: true}); err != nil {
		return nil, nil, err
	}
	list := one(events.PolicySet{Version: s.Policy.Version + 1, Source: candidate.Source, Limits: candidate.Limits}) // even if it would have to wait
	raised = raises(s, candidate)
	for _, listed := range orders {
		order := cmp.Or(s.Order(listed.ID), listed)
		changes = append(changes, HoldChange{Order: order, Was: holdUnlessPaused(s, order)})
	}
	err = suppose(s, candidate, list, func(then *State) {
		for i := range changes {
			changes[i].Is = holdUnlessPaused(then, changes[i].Order)
		}
	})
	changes = slices.DeleteFunc(changes, func(c HoldChange) bool { return c.Was.Code == c.Is.Code })
	return raised, changes, err
}

// holdUnlessPaused leaves out the one hold that no policy bears on.
func holdUnlessPaused(s *State, order *projections.Order) Hold {
	if hold := HoldOf(s, order); hold.Code != HoldPaused {
		return hold
	}
	return Hold{}
}

// Try shows look the order that an intent would make in new work under some
// rules, which need not be installed. It leaves the state as it found it.
func Try(s *State, rules *policy.Policy, intent Intent, look func(*State, *projections.Order)) error {
	agent := events.TokenIssued{ID: "trial", Name: intent.Agent, Role: events.Agent}
	setting := []events.Event{agent, events.PolicySet{Version: s.Policy.Version + 1, Source: rules.Source, Limits: rules.Limits}}
	intent.Draw = Supposing(false)
	var refused error
	err := suppose(s, rules, setting, func(then *State) {
		id, list, err := Propose(then, Actor(agent.ID), intent)
		if refused = cmp.Or(err, then.Apply(then.Now, list...)); refused == nil {
			look(then, then.Order(id))
		}
	})
	return cmp.Or(err, refused)
}

// suppose runs look as if events had happened, and then takes back all that
// was applied. The copy of the state keeps its verdicts to itself.
func suppose(s *State, rules *policy.Policy, list []events.Event, look func(*State)) error {
	defer s.Undo(s.Mark())
	if err := s.Apply(s.Now, list...); err != nil {
		return err
	}
	look(&State{Account: s.Account, Now: s.Now, Ahead: s.Ahead, Rules: rules, MaxOpen: math.MaxInt, Turn: s.Turn, Hypothetical: true})
	return nil
}
