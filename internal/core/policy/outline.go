package policy

import (
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
)

var outlineEnv = sync.OnceValues(func() (*cel.Env, error) { return cel.NewEnv(cel.ClearMacros()) })

// outline is an expression as it was written, where has, exists and record are
// plain calls. It is nil for no expression.
func (e *expression) outline() ast.Expr {
	env, err := outlineEnv()
	if e == nil || err != nil {
		return nil
	}
	parsed, issues := env.Parse(e.text)
	if issues.Err() != nil {
		return nil // it has compiled, so it parses
	}
	return parsed.NativeRep().Expr()
}

// operands lists the parts of an expression, with a call's receiver first.
func operands(e ast.Expr) []ast.Expr {
	var parts []ast.Expr
	switch kind := e.Kind(); {
	case kind == ast.SelectKind:
		parts = append(parts, e.AsSelect().Operand())
	case kind == ast.ListKind:
		parts = e.AsList().Elements()
	case kind == ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			parts = append(parts, entry.AsMapEntry().Key(), entry.AsMapEntry().Value())
		}
	case kind == ast.StructKind:
		for _, field := range e.AsStruct().Fields() {
			parts = append(parts, field.AsStructField().Value())
		}
	case kind == ast.CallKind && e.AsCall().IsMemberFunction():
		parts = append(append(parts, e.AsCall().Target()), e.AsCall().Args()...)
	case kind == ast.CallKind:
		parts = e.AsCall().Args()
	}
	return parts
}

// function names the function or operator that an expression calls, if it is a call.
func function(e ast.Expr) string { return e.AsCall().FunctionName() }

func isName(e ast.Expr, name string) bool { return e.AsIdent() == name || e.AsIdent() == "."+name }

func textLiteral(e ast.Expr) (string, bool) {
	text, isText := e.AsLiteral().(types.String)
	return string(text), isText
}

// comparedWith returns the literals that an == or an in tests a subject against.
// It is nil for any other expression.
func comparedWith(e ast.Expr, isSubject func(ast.Expr) bool) []ast.Expr {
	var others []ast.Expr
	switch parts := operands(e); {
	case function(e) == operators.Equals && isSubject(parts[0]):
		others = parts[1:]
	case function(e) == operators.Equals && isSubject(parts[1]):
		others = parts[:1]
	case function(e) == operators.In && isSubject(parts[0]):
		others = parts[1].AsList().Elements()
	}
	for _, other := range others {
		if other.Kind() != ast.LiteralKind {
			return nil
		}
	}
	return others
}
