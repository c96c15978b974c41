package policy

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	_ "time/tzdata" // expressions and budgets may name a time zone on a host that has no zone files

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/ext"

	"github.com/countersign-ledger/countersign/events"
)

// maxCost bounds one evaluation, in CEL's units of about one operation each.
// It allows a simple pass over the largest arguments and little more. Passing
// it is part of a verdict, so logs stop verifying if it changes.
const maxCost = 500_000

// usage is a kind of place where an expression may stand.
type usage struct {
	env func() (*cel.Env, error)
	// results are the types that it may have besides dyn. None means any.
	results []*cel.Type
	wanted  string
	// known says which names it can use, where they are not the usual ones.
	known string
}

var (
	nowVariable    = cel.Variable("now", cel.TimestampType)
	amountVariable = cel.Variable("amount_minor", cel.IntType)

	asValue  = &usage{env: environment()}
	asNumber = &usage{env: asValue.env, results: []*cel.Type{cel.IntType, cel.UintType, cel.DoubleType, cel.StringType}, wanted: "a number"}
	asName   = &usage{env: asValue.env, results: []*cel.Type{cel.StringType}, wanted: "a string"}
	asCheck  = &usage{env: environment(nowVariable), results: []*cel.Type{cel.BoolType}, wanted: "true or false"}
	asRule   = &usage{env: environment(nowVariable, amountVariable), results: asCheck.results, wanted: asCheck.wanted}
)

func environment(variables ...cel.EnvOption) func() (*cel.Env, error) {
	return sync.OnceValues(func() (*cel.Env, error) {
		return newEnv(slices.Concat(variables, recordFunction(), []cel.EnvOption{
			cel.Variable("args", cel.MapType(cel.StringType, cel.DynType)),
			cel.Variable("tool", cel.StringType),
			cel.Variable("agent", cel.StringType),
		})...)
	})
}

func newEnv(names ...cel.EnvOption) (*cel.Env, error) {
	return cel.NewEnv(slices.Concat(names, orderedMacros(), []cel.EnvOption{
		cel.CrossTypeNumericComparisons(true),
		cel.ASTValidators(cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals(), cel.ValidateRegexLiterals()),
		ext.Strings(),
	})...)
}

type expressionText struct {
	text  string
	usage *usage
}

type expression struct {
	text    string
	program cel.Program
	// brief and bounded are the same program, but give up at briefCost and boundedCost.
	brief, bounded func() (cel.Program, error)
	// timeTests are its parts that read now, unless it is all one part.
	timeTests                  []*expression
	readsClock, readsArguments bool
}

var date = regexp.MustCompile(`^[0-9]{4}-[0-9]{2}-[0-9]{2}$`)

// expression refuses a value that CEL would read as something else than it
// seems: a date, or a number that it would round.
func (r *reader) expression(n *node, u *usage) *expression {
	text := r.unambiguous(n)
	if date.MatchString(text) {
		r.fail(n, "%s: %s would be read as a subtraction; fixed text needs quotes inside YAML's, as in '\"%[2]s\"'", n.key, text)
	}
	if decimal(strings.TrimPrefix(text, "-")) {
		_, err := events.Canonical([]byte(text))
		r.failOn(n, err)
	}
	return r.compile(n, expressionText{text, u})
}

func (r *reader) compile(n *node, source expressionText) *expression {
	if e, done := r.compiled[source]; done || r.err != nil {
		return e
	}
	e, err := source.usage.compile(source.text)
	if err != nil {
		r.failOn(n, err)
		return nil
	}
	r.compiled[source] = e
	r.policy.ReadsClock = r.policy.ReadsClock || e.readsClock
	return e
}

func (u *usage) compile(text string) (*expression, error) {
	env, err := u.env()
	if err != nil {
		return nil, err
	}
	checked, issues := env.Compile(text)
	if issues.Err() != nil {
		return nil, u.explain(text, issues.Errors()[0].Message)
	}
	if result := checked.OutputType(); !u.accepts(result) {
		return nil, fmt.Errorf("%s gives %s; write an expression that gives %s", clip(text, 80), result, u.wanted)
	}
	whole := checked.NativeRep()
	e, err := plan(env, whole)
	if err != nil {
		return nil, err
	}
	e.text = text
	for _, reference := range whole.ReferenceMap() {
		e.readsClock = e.readsClock || reference.Name == "now"
		e.readsArguments = e.readsArguments || reference.Name == "args"
	}
	for _, part := range timeTestsOf(whole.Expr()) {
		if part.ID() == whole.Expr().ID() {
			break
		}
		test, err := plan(env, ast.NewCheckedAST(ast.NewAST(part, whole.SourceInfo()), whole.TypeMap(), whole.ReferenceMap()))
		if err != nil {
			return nil, err
		}
		e.timeTests = append(e.timeTests, test)
	}
	return e, nil
}

func plan(env *cel.Env, checked *ast.AST) (*expression, error) {
	upTo := func(cost uint64) func() (cel.Program, error) {
		return sync.OnceValues(func() (cel.Program, error) {
			return env.PlanProgram(checked, cel.CostLimit(cost), cel.EvalOptions(cel.OptOptimize))
		})
	}
	program, err := upTo(maxCost)()
	return &expression{program: program, brief: upTo(briefCost), bounded: upTo(boundedCost)}, err
}

func (u *usage) accepts(result *cel.Type) bool {
	return u.results == nil || result.IsExactType(cel.DynType) || slices.ContainsFunc(u.results, result.IsExactType)
}

var undeclared = regexp.MustCompile(`^undeclared reference to '([^']*)'`)

func (u *usage) explain(text, problem string) error {
	found := undeclared.FindStringSubmatch(problem)
	if found == nil {
		problem, _, _ = strings.Cut(problem, " expecting {")
		return fmt.Errorf("%s is not a valid CEL expression (%s); %s", clip(text, 80), problem, cmp.Or(retype(text), "correct it"))
	}
	name := found[1]
	switch near := nearest(name, []string{"agent", "amount_minor", "args", "now", "record", "tool"}); {
	case u.known != "":
		return fmt.Errorf("%s uses a name that is not known here; use %s, and put quotes round fixed text", clip(text, 80), u.known)
	case name == "now":
		return errors.New("now is known only to checks and rules, since a proposal must prepare the same way later; move the condition to one")
	case name == "amount_minor":
		return errors.New("amount_minor is known only to rules; move the condition to one")
	case name == "record":
		return errors.New(`record takes a kind and a name, as in record("products", args.sku)`)
	case name == "amount":
		return errors.New("amount is not known; a rule has over, up_to and amount_minor, and an argument is args.amount")
	case near != "":
		return fmt.Errorf("%s is not known; did you mean %s? Fixed text needs quotes inside YAML's, as in '\"text\"'", name, near)
	}
	return fmt.Errorf("%s is not known; an argument is args.%[1]s, and fixed text needs quotes inside YAML's, as in '\"text\"'", clip(name, 60))
}

func (e *expression) eval(s *scope) (ref.Val, error) {
	if s.meter != nil {
		return s.meter.eval(e, s)
	}
	value, _, err := e.program.Eval(s)
	return value, err
}

func (e *expression) holds(s *scope) (bool, error) {
	value, err := e.eval(s)
	if err != nil {
		return false, err
	}
	result, ok := value.(types.Bool)
	if !ok {
		return false, fmt.Errorf("it gives %s, not true or false", value.Type().TypeName())
	}
	return bool(result), nil
}
