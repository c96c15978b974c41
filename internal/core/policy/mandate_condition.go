package policy

import (
	"cmp"
	"errors"
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"time"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"

	"github.com/countersign-ledger/countersign/events"
)

const (
	// MaxConditionBytes keeps a mandate's condition short enough for a person to read whole.
	MaxConditionBytes = 2000
	// maxPatternSteps bounds a regular expression, whose time is its steps times the length of the text.
	maxPatternSteps = 200
	// maxCompiledConditions bounds those that are kept compiled, for all accounts together.
	maxCompiledConditions = 4096
)

// mandateCondition is a mandate's when. An agent may have written it, so it has
// only the parts of CEL that cannot build a value much larger than they are
// given: CEL charges for a step after it has run. It fails past [briefCost].
type mandateCondition struct {
	*expression
	// arguments are those that it names, and anyArgument stands for one that it reaches otherwise.
	arguments []string
	// kinds has the kind of each record that it reads, or "" where that is computed.
	kinds []string
	// repeats says that it has a loop or a pattern, and so may pass over the arguments many times.
	repeats bool
}

var (
	conditionLoops     = strings.Fields("all exists exists_one")
	conditionFunctions = strings.Fields(`has size matches contains startsWith endsWith lowerAscii upperAscii trim split substring
		bool int uint double string dyn type timestamp duration record
		getFullYear getMonth getDate getDayOfMonth getDayOfWeek getDayOfYear getHours getMinutes`)
)

var compiledConditions struct {
	sync.Mutex
	byText map[string]*mandateCondition
}

func compiledCondition(text string) *mandateCondition {
	compiledConditions.Lock()
	defer compiledConditions.Unlock()
	return compiledConditions.byText[text]
}

func compileCondition(text string) (*mandateCondition, error) {
	if c := compiledCondition(text); c != nil {
		return c, nil
	}
	if len(text) > MaxConditionBytes {
		return nil, fmt.Errorf("it has %d bytes, and the limit is %d; shorten it", len(text), MaxConditionBytes)
	}
	if strings.Contains(text, "//") && strings.ContainsAny(strings.TrimSpace(text), "\r\n") {
		return nil, errors.New("it has // and a line break, so a person might take a part of it for a comment; write it on one line")
	}
	c := &mandateCondition{}
	// The parts are checked first, since compiling evaluates those that are constant.
	if outline := (&expression{text: text}).outline(); outline != nil {
		if err := c.inspect(outline); err != nil {
			return nil, err
		}
	}
	e, err := asRule.compile(text)
	if err != nil {
		return nil, err
	}
	if e.program, err = e.brief(); err != nil {
		return nil, err
	}
	c.expression, e.bounded = e, e.brief
	c.keep()
	return c, nil
}

func (c *mandateCondition) keep() {
	kept := &compiledConditions
	kept.Lock()
	defer kept.Unlock()
	if kept.byText == nil {
		kept.byText = map[string]*mandateCondition{}
	}
	for text := range kept.byText { // makes room at random
		if len(kept.byText) < maxCompiledConditions {
			break
		}
		delete(kept.byText, text)
	}
	kept.byText[c.text] = c
}

// inspect notes what a part of the condition reads, and refuses what it may not hold.
func (c *mandateCondition) inspect(e ast.Expr) error {
	parts := operands(e)
	switch kind := e.Kind(); {
	case isName(e, "now"):
		return errors.New("now is not known to a mandate, whose time is its ttl; compare with a fixed date")
	case isName(e, "args"):
		c.arguments = append(c.arguments, anyArgument)
	case kind == ast.SelectKind && isName(parts[0], "args"):
		c.arguments, parts = append(c.arguments, e.AsSelect().FieldName()), nil
	case function(e) == operators.Index && isName(parts[0], "args") && parts[1].Kind() == ast.LiteralKind:
		name, _ := textLiteral(parts[1])
		c.arguments, parts = append(c.arguments, name), nil
	case kind == ast.CallKind:
		if err := c.inspectCall(function(e), parts); err != nil {
			return err
		}
	case kind != ast.SelectKind && !isConstant(e) && len(parts) > 0:
		return errors.New("a list or map in a mandate's condition holds only fixed values; write a test for each of the others")
	}
	for _, part := range parts {
		if err := c.inspect(part); err != nil {
			return err
		}
	}
	return nil
}

func isConstant(e ast.Expr) bool {
	kind := e.Kind()
	return kind == ast.LiteralKind ||
		(kind == ast.ListKind || kind == ast.MapKind) && !slices.ContainsFunc(operands(e), func(part ast.Expr) bool { return !isConstant(part) })
}

func (c *mandateCondition) inspectCall(name string, parts []ast.Expr) error {
	_, isOperator := operators.FindReverse(name)
	switch {
	case slices.Contains(conditionLoops, name):
		c.repeats = true
	case name == "record" && len(parts) > 0:
		kind, _ := textLiteral(parts[0])
		c.kinds = append(c.kinds, kind)
	case name == "matches" && len(parts) > 0:
		c.repeats = true
		return checkPattern(parts[len(parts)-1])
	case !isOperator && !slices.Contains(conditionFunctions, name):
		return fmt.Errorf("a mandate's condition cannot use %s; use comparisons, in, has, size, contains, startsWith, endsWith, matches, all or exists", clip(name, 60))
	}
	return nil
}

func checkPattern(e ast.Expr) error {
	pattern, fixed := textLiteral(e)
	if !fixed {
		return errors.New("matches takes a fixed pattern here; write it in quotes")
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return err
	}
	if program, err := syntax.Compile(parsed.Simplify()); err != nil || len(program.Inst) > maxPatternSteps {
		return fmt.Errorf("the pattern %q is too large; shorten it, or repeat less", clip(pattern, 60))
	}
	return nil
}

// private returns one of some private arguments that the condition may read.
func (c *mandateCondition) private(names []string) string {
	for _, name := range names {
		if slices.Contains(c.arguments, name) || slices.Contains(c.arguments, anyArgument) {
			return name
		}
	}
	return ""
}

// CompileCondition refuses a text that can be no mandate's condition under any
// policy, and spares later calls the work of compiling it.
func CompileCondition(text string) error {
	_, err := compileCondition(text)
	return err
}

// CheckCondition refuses a condition for a new mandate with some covers. None
// may read a private argument, and an agent's may read no record.
func (p *Policy) CheckCondition(text string, covers []events.Covered, byAgent bool) error {
	c, err := compileCondition(text)
	if err != nil {
		return err
	}
	if byAgent && len(c.kinds) > 0 {
		return errors.New("a condition that an agent writes cannot read a record; test the order's arguments")
	}
	for _, kind := range c.kinds {
		if p.SourceOf(kind) != nil {
			return fmt.Errorf("the records of %s are read live, which a mandate's condition cannot do; test them in a rule or a check", kind)
		}
	}
	for _, entry := range covers {
		t := p.tools.entry(entry.Tool)
		if t == nil {
			continue
		}
		private := t.private
		if t.privateByDefault {
			private = slices.DeleteFunc(slices.Clone(c.arguments), func(name string) bool { return !t.hides(name) })
		}
		if read := c.private(private); read != "" {
			return fmt.Errorf("it may read %s, which is private in the tool %s; name only arguments that are not private", read, t.pattern)
		}
	}
	return nil
}

// ConditionMayChange is false for a condition that always says the same of one order.
func ConditionMayChange(text string) bool { return strings.Contains(text, "record") }

// Meets reports whether an order meets a mandate's condition. One that gives an
// error is not met. The meter may be nil.
func (p *Policy) Meets(text string, order *events.Proposed, records Records, meter *Meter) (bool, error) {
	const compilingByte, compiling, passes = 20, 1000, 8
	meter = cmp.Or(meter, &Meter{})
	if compiledCondition(text) == nil && !meter.spend(compiling+compilingByte*len(text)) {
		return false, errStopped
	}
	c, err := compileCondition(text)
	if err != nil {
		return false, err
	}
	if name := c.private(order.Private.Names); name != "" {
		return false, fmt.Errorf("it may read %s, which is private", name)
	}
	if c.repeats && !meter.spend(passes*len(order.Arguments)) {
		return false, errStopped
	}
	plain, err := decodeObject(order.Arguments)
	if err != nil {
		return false, err
	}
	// Nothing fetches a live record for a condition, so the one at hand may be out of date.
	stored := func(kind, name string) (events.JSON, bool) {
		if records == nil || p.SourceOf(kind) != nil {
			return "", false
		}
		return records(kind, name)
	}
	return c.holds(p.scopeOf(&Proposal{Effect: order.Effect, agent: order.Agent, args: (&object{}).with(plain), meter: meter}, stored, time.Time{}))
}
