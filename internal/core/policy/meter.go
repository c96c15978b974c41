package policy

import (
	"context"
	"errors"
	"time"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"

	"github.com/countersign-ledger/countersign/events"
)

const (
	// briefCost is what a brief meter allows, in the units of [maxCost]: about a millisecond.
	briefCost = 10_000
	// argumentCost is for decoding a byte of arguments, and checking it against a schema.
	argumentCost = 2
	askEvery     = 2 * time.Millisecond
	// stepsBetweenLooks is how often a comprehension looks whether it was interrupted.
	stepsBetweenLooks = 64
)

var errStopped = errors.New("the evaluation was stopped")

// Meter watches the evaluation of intents. It changes no result: once it has
// stopped one, whatever comes of that and of all later ones must be thrown away.
// The zero Meter stops nothing.
type Meter struct {
	// Brief stops work that would take more than about a millisecond in all.
	Brief bool
	// Interrupt, if set, is asked whether to stop before each expression, and from
	// another goroutine while a long one runs.
	Interrupt func() bool

	used     uint64
	stopped  bool
	readings ClockReadings
}

// Stopped reports whether some work was cut short.
func (m *Meter) Stopped() bool { return m.stopped }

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
	value, err := m.run(e, s)
	if s.readClock {
		reading := clockReading{expression: e, agent: s.agent, tool: s.tool, amount: s.amount, outcome: outcomeOf(value, err)}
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
	switch {
	case m.Brief:
		return m.runBriefly(e, s)
	case m.Interrupt != nil:
		return m.runUntilInterrupted(e, s)
	}
	value, _, err := e.program.Eval(s)
	return value, err
}

func (m *Meter) runUntilInterrupted(e *expression, s *scope) (ref.Val, error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		for ticks := time.Tick(askEvery); ctx.Err() == nil; {
			select {
			case <-ctx.Done():
			case <-ticks:
				if m.Interrupt() {
					cancel()
				}
			}
		}
	}()
	value, _, err := e.program.ContextEval(ctx, s)
	m.stopped = m.stopped || ctx.Err() != nil
	return value, err
}

func (m *Meter) runBriefly(e *expression, s *scope) (ref.Val, error) {
	program, err := e.brief()
	if err != nil {
		m.stopped = true
		return nil, errStopped
	}
	value, details, err := program.Eval(s)
	if _, cancelled := errors.AsType[interpreter.EvalCancelledError](err); cancelled {
		m.stopped = true
	} else if cost := details.ActualCost(); cost != nil {
		m.used += *cost
	}
	return value, err
}

// ClockReadings are the evaluations that read now, and what came of each. All
// else in preparing and judging is the same at any time.
type ClockReadings []clockReading

type clockReading struct {
	expression  *expression
	agent, tool string
	arguments   events.JSON
	amount      events.Amount
	outcome     string
}

// TakeReadings returns those since it was last called.
func (m *Meter) TakeReadings() ClockReadings {
	taken := m.readings
	m.readings = nil
	return taken
}

// outcomeOf tells apart all that a check or a rule can make of a result. Only they know now.
func outcomeOf(value ref.Val, err error) string {
	switch {
	case err != nil:
		return "error: " + err.Error()
	case value == types.True:
		return "true"
	case value == types.False:
		return "false"
	}
	return value.Type().TypeName()
}

// SameAt reports whether each of the readings would come out the same at another time.
func (p *Policy) SameAt(readings ClockReadings, records Records, now time.Time, m *Meter) bool {
	s := &scope{now: now, records: records, cache: &p.records, meter: m}
	for _, r := range readings {
		s.agent, s.tool, s.amount = r.agent, r.tool, r.amount
		if r.arguments != "" && r.arguments != s.arguments {
			if !m.Allows(r.arguments) {
				return false
			}
			plain, err := decodeObject(r.arguments)
			if err != nil {
				return false
			}
			s.arguments, s.args = r.arguments, (&object{}).with(plain)
		}
		if outcomeOf(m.run(r.expression, s)) != r.outcome || m.stopped {
			return false
		}
	}
	return true
}
