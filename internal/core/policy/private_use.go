package policy

import (
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
)

const (
	// HashPrefix begins what stands in the log for a private value.
	HashPrefix = "hmac-sha256:"
	// anyArgument stands for a private argument that is reached without being named.
	anyArgument = "any argument"
)

// hashUse follows private arguments through one expression, which sees only
// their hashes. Whatever it does not know to be harmless counts as a misreading.
type hashUse struct {
	// hashed names the arguments whose values are, or hold, a hash.
	hashed []string
	// unnamed, if set, says which others are.
	unnamed *tool
	// misread is an argument that the expression takes for its real value, and
	// compared one that it compares with something that may not be a hash.
	misread, compared string
	// carried is one whose hash is in the expression's own value.
	carried string
}

// passers give their operands' hashes on, within a larger value or as they are.
var passers = []string{"string", "dyn", "format", "join", operators.Add}

// carries returns the argument whose hash an expression's value holds, if any.
func (u *hashUse) carries(e ast.Expr) string {
	parts := operands(e)
	switch name := function(e); {
	case isName(e, "args"):
		return anyArgument
	case len(parts) > 0 && isName(parts[0], "args") && (e.Kind() == ast.SelectKind || name == operators.Index):
		return u.argument(e, parts)
	case name == "has" && len(parts) == 1 && parts[0].Kind() == ast.SelectKind && isName(parts[0].AsSelect().Operand(), "args"):
		return ""
	case name == operators.In && isName(parts[1], "args"):
		u.read(parts[:1])
	case name == operators.Equals || name == operators.NotEquals || name == operators.In:
		u.compare(name, parts[0], parts[1])
	case name == operators.Conditional:
		u.read(parts[:1])
		return u.pass(parts[1:])
	case name == "record":
		u.note(&u.compared, u.pass(parts))
	case name == operators.Index:
		u.read(parts[:1])
		u.note(&u.compared, u.carries(parts[1]))
	case e.Kind() == ast.ListKind || e.Kind() == ast.MapKind || slices.Contains(passers, name):
		return u.pass(parts)
	case len(parts) > 0 && isName(parts[0], "args"):
		u.read(parts[1:]) // size and the macros see only the arguments' names
	default:
		u.read(parts)
	}
	return ""
}

// argument takes one whose name is computed for a private one.
func (u *hashUse) argument(e ast.Expr, parts []ast.Expr) string {
	name, known := e.AsSelect().FieldName(), true
	if e.Kind() != ast.SelectKind {
		u.read(parts[1:])
		name, known = textLiteral(parts[1])
	}
	switch {
	case !known:
		return anyArgument
	case slices.Contains(u.hashed, name) || u.unnamed != nil && u.unnamed.hides(name):
		return name
	}
	return ""
}

func (u *hashUse) pass(parts []ast.Expr) (carried string) {
	for _, part := range parts {
		u.note(&carried, u.carries(part))
	}
	return carried
}

func (u *hashUse) read(parts []ast.Expr) { u.note(&u.misread, u.pass(parts)) }

func (*hashUse) note(first *string, name string) {
	if *first == "" {
		*first = name
	}
}

func (u *hashUse) compare(operator string, left, right ast.Expr) {
	name, other := u.carries(left), right
	switch second := u.carries(right); {
	case operator == operators.In && second != "" && right.Kind() != ast.ListKind:
		u.note(&u.misread, second)
		return
	case second != "" && name != "":
		return
	case second != "":
		name, other = second, left
	}
	switch {
	case namesHash(other):
	case isFixed(other):
		u.note(&u.misread, name)
	default:
		u.note(&u.compared, name)
	}
}

// isFixed reports whether an expression reads no argument and no record.
func isFixed(e ast.Expr) bool {
	return !isName(e, "args") && function(e) != "record" && (e.Kind() != ast.IdentKind || isName(e, "tool") || isName(e, "agent")) &&
		!slices.ContainsFunc(operands(e), func(part ast.Expr) bool { return !isFixed(part) })
}

// namesHash reports whether an expression is a hash written out, or a list of them.
func namesHash(e ast.Expr) bool {
	if e.Kind() == ast.ListKind {
		return !slices.ContainsFunc(operands(e), func(item ast.Expr) bool { return !namesHash(item) })
	}
	text, _ := textLiteral(e)
	return strings.HasPrefix(text, HashPrefix)
}
