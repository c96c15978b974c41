package policy

import (
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"golang.org/x/text/unicode/norm"

	"github.com/countersign-ledger/countersign/events"
)

// Installable refuses a policy that can be read from a log but not installed, since one
// of its expressions would silently give wrong results.
func (p *Policy) Installable() error { return p.flaw }

// Flaw returns the first expression that misreads a private argument of a tool.
func (p *Policy) Flaw(tool string) error {
	if p.flaw == nil {
		return nil
	}
	return p.flaws[p.tools.find(tool)]
}

// findFlaws runs once the whole file has been read without a fault.
func (r *reader) findFlaws(root *node) {
	if r.err != nil {
		return
	}
	if !norm.NFC.IsNormalString(r.policy.Source) {
		r.policy.flaw = decomposed(root)
	}
	if root.child("tools") == nil {
		return
	}
	outlines := map[*expression]ast.Expr{}
	for _, entry := range root.child("tools").children {
		t := r.policy.tools.entry(entry.key)
		if t == nil || len(t.private) == 0 {
			continue
		}
		search := flawSearch{reader: r, tool: t, hashed: slices.Clone(t.private), outlines: outlines}
		search.inTool(entry)
		for i, rule := range r.policy.rules {
			if rule.when != nil && r.policy.tools.mayGovern(t, rule.tools) && !excludes(search.outline(rule.when), t) {
				search.inspect(root.child("rules").list()[i].child("when"), rule.when, true)
			}
		}
	}
}

// prose is the keys whose text is only shown, and never compared.
var prose = strings.Fields("message else describe description title")

// decomposed finds text with an accent that is stored apart from its letter. It
// looks the same as what agents send, and equals none of it.
func decomposed(n *node) error {
	if !norm.NFC.IsNormalString(n.key) || !norm.NFC.IsNormalString(n.text) && !slices.Contains(prose, n.key) {
		return invalid(n.line, `this text is not in Unicode's composed form (NFC), as when an accent is stored apart from its letter, `+
			`so it would not match the same word as typed; type it again, or write an escape such as \u0301 in the expression if that is meant`)
	}
	for _, child := range n.children {
		if err := decomposed(child); err != nil {
			return err
		}
	}
	return nil
}

// flawSearch looks at the expressions that see one tool's arguments.
type flawSearch struct {
	*reader
	tool     *tool
	hashed   []string
	outlines map[*expression]ast.Expr
}

func (s *flawSearch) outline(e *expression) ast.Expr {
	if s.outlines[e] == nil {
		s.outlines[e] = e.outline()
	}
	return s.outlines[e]
}

func (s *flawSearch) inTool(n *node) {
	t := s.tool
	for _, f := range t.fills {
		if s.inspect(n.child("fill").child(f.name), f.value, false) {
			s.hashed = append(s.hashed, f.name)
		}
	}
	for i, c := range t.checks {
		s.inspect(n.child("check").list()[i], c.that, true)
	}
	if t.cost != nil {
		s.inspect(n.child("cost"), t.cost.price.expression, true)
		s.inspect(n.child("cost"), t.cost.quantity.expression, true)
	}
	if t.pin != nil {
		s.inspect(n.child("pin"), t.pin.name, false)
	}
	s.inspect(n.child("key"), t.key, false)
	for _, part := range t.describe {
		s.inspect(n.child("describe"), part.value, false)
	}
}

// inspect reports whether an expression's value holds a hash. needsValue says
// that it stands where a hash will not do.
func (s *flawSearch) inspect(n *node, e *expression, needsValue bool) bool {
	outline := s.outline(e)
	if outline == nil {
		return false
	}
	use := hashUse{hashed: s.hashed}
	carried := use.carries(outline)
	if needsValue {
		use.note(&use.misread, carried)
	}
	switch what := clip(e.text, 80); {
	case use.misread != "" && s.policy.flaws[s.tool] == nil:
		s.policy.flaws[s.tool] = invalid(n.line, "%s needs the value of %s, but that is private in the tool %s, so an expression sees only its hash; "+
			"test the value in the tool's schema, keep the rule to other tools, or stop making it private", what, use.misread, s.tool.pattern)
		if s.policy.flaw == nil {
			s.policy.flaw = s.policy.flaws[s.tool]
		}
	case use.compared != "" && !s.warned(n):
		s.warn(n, "%s compares the hash of the private argument %s, which equals only the same hash, and never the value itself", what, use.compared)
	}
	return carried != ""
}

// warned keeps a rule over many tools to one warning.
func (s *flawSearch) warned(n *node) bool {
	prefix := fmt.Sprintf("line %d: ", n.line)
	return slices.ContainsFunc(s.policy.Warnings, func(warning string) bool {
		return strings.HasPrefix(warning, prefix) && strings.Contains(warning, "compares the hash")
	})
}

// mayGovern reports whether some name that a rule's globs match may fall to an entry.
func (b toolbox) mayGovern(t *tool, globs events.Globs) bool {
	if !isGlob(t.pattern) || len(globs) == 0 {
		return globs.Match(t.pattern)
	}
	return slices.ContainsFunc(globs, func(pattern string) bool {
		if !isGlob(pattern) {
			return b.find(pattern) == t
		}
		head, tail := fixedEnds(pattern)
		entryHead, entryTail := fixedEnds(t.pattern)
		return (strings.HasPrefix(head, entryHead) || strings.HasPrefix(entryHead, head)) &&
			(strings.HasSuffix(tail, entryTail) || strings.HasSuffix(entryTail, tail))
	})
}

// fixedEnds returns what every name that a glob matches begins and ends with.
func fixedEnds(glob string) (head, tail string) {
	const special = `*?[]\`
	return glob[:strings.IndexAny(glob, special)], glob[strings.LastIndexAny(glob, special)+1:]
}

// excludes reports whether a condition is kept to other tools, as by tool == "Bash" && ….
func excludes(when ast.Expr, t *tool) bool {
	if when == nil {
		return false
	}
	if function(when) == operators.LogicalAnd {
		return slices.ContainsFunc(operands(when), func(part ast.Expr) bool { return excludes(part, t) })
	}
	names := comparedWith(when, func(e ast.Expr) bool { return isName(e, "tool") })
	return len(names) > 0 && !slices.ContainsFunc(names, func(literal ast.Expr) bool {
		name, _ := textLiteral(literal)
		return events.Globs{t.pattern}.Match(name)
	})
}
