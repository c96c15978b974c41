package decide

import (
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/projections"
)

// Impact is how much of one limit is used without an order, and with it.
type Impact struct {
	// Name and Period are empty for the ceiling.
	Name, Period         string
	Subject              state.Subject
	Limit, Before, After events.Amount
}

// ImpactsOf lists what an open order does to the ceiling and to each budget
// that covers it. One that costs nothing does nothing.
func ImpactsOf(s *State, order *projections.Order) []Impact {
	if !order.Status.Open() || order.Amount == 0 {
		return nil
	}
	var impacts []Impact
	add := func(impact Impact, used events.Amount) {
		if order.Status.Reserves() {
			used -= order.Amount
		}
		impact.Before, impact.After = used, used+order.Amount
		impacts = append(impacts, impact)
	}
	if ceiling := s.Policy.Limits.Ceiling; ceiling > 0 {
		add(Impact{Limit: ceiling}, s.Totals.Used())
	}
	for _, tally := range s.Tallies() {
		if subject, covered := tally.SubjectOf(order.Proposed); covered {
			add(Impact{Name: tally.Name, Period: tally.Period, Subject: subject, Limit: tally.Limit}, tally.Totals(subject, s.Now).Used())
		}
	}
	return impacts
}
