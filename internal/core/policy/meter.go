package policy

import (
	"errors"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"

	"github.com/countersign-ledger/countersign/events"
)

const (
	// briefCost is what a brief meter allows, in the units of [maxCost]: about a millisecond.
	briefCost = 10_000
	// boundedCost is what a bounded meter allows. It is enough for a simple test of 6,000 list items.
	boundedCost = 50_000
	// argumentCost is for decoding a byte of arguments, and checking it against a schema.
	argumentCost = 2
)

var errStopped = errors.New("the evaluation was stopped")

// Meter watches the evaluation of intents. It changes no result: once it has
// stopped one, whatever comes of that and of all later ones must be thrown away.
// The zero Meter stops nothing.
type Meter struct {
	// Brief stops work that would take more than about a millisecond in all.
	Brief bool
	// Bounded stops expressions once they have cost [boundedCost] in all.
	Bounded bool
	// Interrupt, if set, is asked whether to stop before each expression and each record.
	Interrupt func() bool

	// cost is the part of used that expressions took.
	used, cost         uint64
	stopped, overspent bool
	readings           ClockReadings
}

// Stopped reports whether some work was cut short.
func (m *Meter) Stopped() bool { return m.stopped }

// Overspent reports whether it was the cost of expressions that stopped it.
func (m *Meter) Overspent() bool { return m.overspent }

// Allows counts the reading of some arguments, and reports whether to go on.
func (m *Meter) Allows(arguments events.JSON) bool { return m.spend(argumentCost * len(arguments)) }

func (m *Meter) spend(cost int) bool {
	m.used += uint64(cost)
	m.stopped = m.stopped || m.Brief && m.used > briefCost || m.Interrupt != nil && m.Interrupt()
	return !m.stopped
}

// Metered returns a copy of the intent for which a meter watches every expression.
func (i *Intent) Metered(m *Meter) *Intent {
	metered := *i
	metered.meter = m
	return &metered
}

func (m *Meter) eval(e *expression, s *scope) (ref.Val, error) {
	s.readClock = false
	began := m.cost
	value, err := m.run(e, s)
	if s.readClock {
		reading := clockReading{expression: e, agent: s.agent, tool: s.tool, amount: s.amount, outcome: outcomeOf(value, err), cost: m.cost - began}
		if e.readsArguments {
			reading.arguments = s.arguments
		}
		m.readings = append(m.readings, reading)
	}
	return value, err
}

func (m *Meter) run(e *expression, s *scope) (ref.Val, error) {
	if !m.spend(1) {
		return nil, errStopped
	}
	if !m.Brief && !m.Bounded {
		value, details, err := e.program.Eval(s)
		m.count(details)
		return value, err
	}
	limited := e.bounded
	if m.Brief {
		limited = e.brief
	}
	program, err := limited()
	if err != nil {
		m.stopped = true
		return nil, errStopped
	}
	value, details, err := program.Eval(s)
	m.count(details)
	cancelled, _ := errors.AsType[interpreter.EvalCancelledError](err)
	if cancelled.Cause == interpreter.CostLimitExceeded || m.Bounded && m.cost > boundedCost {
		m.stopped, m.overspent = true, true
	}
	return value, err
}

func (m *Meter) count(details *cel.EvalDetails) {
	if cost := details.ActualCost(); cost != nil {
		m.used, m.cost = m.used+*cost, m.cost+*cost
	}
}
