package policy

import (
	"time"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/countersign-ledger/countersign/events"
)

// ClockReadings are the evaluations that read now, and what came of each. All
// else in preparing and judging is the same at any time.
type ClockReadings []clockReading

type clockReading struct {
	expression  *expression
	agent, tool string
	arguments   events.JSON
	amount      events.Amount
	outcome     string
	cost        uint64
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

// SameAt reports whether each of the readings, which held at one time, would come out the same at another.
func (p *Policy) SameAt(readings ClockReadings, records Records, then, now time.Time, m *Meter) bool {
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
		if r.cost > costlyReading && r.expression.timeTests != nil {
			if !m.sameTests(r.expression.timeTests, *s, then) {
				return false
			}
		} else if outcomeOf(m.run(r.expression, s)) != r.outcome || m.stopped {
			return false
		}
	}
	return true
}

// costlyReading is the cost past which it pays to run an expression's tests of the
// time twice, in place of the whole once.
const costlyReading = 1000

// sameTests compares their costs too, since those count towards [maxCost].
func (m *Meter) sameTests(tests []*expression, now scope, at time.Time) bool {
	then := now
	then.now = at
	for _, test := range tests {
		began := m.cost
		was := outcomeOf(m.run(test, &then))
		between := m.cost
		if outcomeOf(m.run(test, &now)) != was || m.cost-between != between-began || m.stopped {
			return false
		}
	}
	return true
}

// timeTestsOf splits an expression at its &&, || and !, and returns the parts that
// read now. The time has no other way into the result.
func timeTestsOf(e ast.Expr) (tests []ast.Expr) {
	if name := e.AsCall().FunctionName(); name == operators.LogicalAnd || name == operators.LogicalOr || name == operators.LogicalNot {
		for _, operand := range e.AsCall().Args() {
			tests = append(tests, timeTestsOf(operand)...)
		}
		return tests
	}
	ast.PostOrderVisit(e, ast.NewExprVisitor(func(inner ast.Expr) {
		if name := inner.AsIdent(); name == "now" || name == ".now" {
			tests = []ast.Expr{e}
		}
	}))
	return tests
}
