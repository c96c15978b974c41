package policy

import (
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"golang.org/x/text/unicode/norm"

	"github.com/countersign-ledger/countersign/events"
)

// Installable refuses a policy that can be read from a log but not installed, since it
// would silently give wrong results, or leak a credential.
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
	if r.policy.flaw == nil && !norm.NFC.IsNormalString(r.policy.Source) {
		r.policy.flaw = decomposed(root)
	}
	if root.child("tools") == nil {
		return
	}
	search := flawSearch{reader: r, uses: map[useKey]hashUse{}, outlines: map[*expression]ast.Expr{}, warned: map[int]bool{}}
	conditions := search.conditions(root.child("rules"))
	for _, entry := range root.child("tools").children {
		t := r.policy.tools.entry(entry.key)
		if t != nil && t.privateDocuments {
			search.findTestsOfLine(entry, t, conditions)
		}
		if t == nil || !t.hidesAny() {
			continue
		}
		search.tool, search.hashed = t, slices.Clone(t.private)
		search.inTool(entry)
		for _, c := range conditions {
			if !c.excludes(t) && r.policy.tools.mayGovern(t, c.tools) {
				search.inspect(c.at, c.when, true)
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
	tool   *tool
	hashed []string
	// The rest serve every tool, since each rule may meet thousands.
	outlines map[*expression]ast.Expr
	uses     map[useKey]hashUse
	warned   map[int]bool // by line
}

type useKey struct {
	*expression
	hashed string
	// unnamed is the tool, if it does not name its private arguments.
	unnamed *tool
}

// condition is a rule's when.
type condition struct {
	at    *node
	when  *expression
	tools events.Globs
	// guards says that it is of a deny or ask rule.
	guards bool
	// only has a list of names for each test such as tool == "Bash" that must hold.
	only [][]string
}

func (s *flawSearch) conditions(rules *node) (list []condition) {
	for i, rule := range s.policy.rules {
		if outline := s.outline(rule.when); outline != nil {
			list = append(list, condition{rules.list()[i].child("when"), rule.when, rule.tools, rule.effect != Allow, toolsRequired(outline)})
		}
	}
	return list
}

// findTestsOfLine finds the checks, and the deny and ask rules, that test a shell line as text.
// They could miss what is in a here-document, and its other text stays in the log for them.
func (s *flawSearch) findTestsOfLine(entry *node, t *tool, conditions []condition) {
	reads := func(e *expression) bool { return len(mentioned(e, []string{t.reads.shell})) > 0 }
	found := func(at *node, e *expression) {
		if t.testsLine = true; !s.warned[at.line] {
			s.warned[at.line] = true
			s.warn(at, "%s does not see the body of a here-document, which is private in the tool %s, and has credentials, here-strings and the text of echo and printf logged so that it sees them", clip(e.text, 80), t.pattern)
		}
	}
	for _, c := range t.checks {
		if reads(c.that) {
			found(entry, c.that)
		}
	}
	for _, c := range conditions {
		if c.guards && reads(c.when) && !c.excludes(t) && s.policy.tools.mayGovern(t, c.tools) {
			found(c.at, c.when)
		}
	}
}

// use follows the hashes through an expression. Only the names that it may spell bear on that.
func (s *flawSearch) use(e *expression) hashUse {
	var named []string
	for _, name := range s.hashed {
		if strings.Contains(e.text, name) || strings.Contains(e.text, `\`) {
			named = append(named, name)
		}
	}
	key := useKey{expression: e, hashed: strings.Join(named, " ")}
	if s.tool.privateByDefault {
		key.unnamed = s.tool
	}
	use, known := s.uses[key]
	if !known {
		use.hashed, use.unnamed = named, key.unnamed
		use.carried = use.carries(s.outline(e))
		s.uses[key] = use
	}
	return use
}

// argument names one of the tool's private arguments in place of anyArgument.
func (s *flawSearch) argument(name string) string {
	if name == anyArgument && len(s.hashed) > 0 {
		return s.hashed[0]
	}
	return name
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
		s.inspect(n.child("cost"), t.cost.currency, true)
	}
	if t.pin != nil {
		s.inspect(n.child("pin"), t.pin.name, false)
	}
	s.inspect(n.child("key"), t.key, false)
	s.inLabels(n.child("labels"))
	for _, part := range t.describe {
		s.inspect(n.child("describe"), part.value, false)
	}
}

// inspect reports whether an expression's value holds a hash. needsValue says
// that it stands where a hash will not do.
func (s *flawSearch) inspect(n *node, e *expression, needsValue bool) bool {
	if s.outline(e) == nil {
		return false
	}
	use := s.use(e)
	if needsValue {
		use.note(&use.misread, use.carried)
	}
	switch {
	case use.misread != "" && s.policy.flaws[s.tool] == nil:
		s.policy.flaws[s.tool] = invalid(n.line, "%s needs the value of %s, but that is private in the tool %s, so an expression sees only its hash; "+
			"test the value in the tool's schema, keep the rule to other tools, or stop making it private", clip(e.text, 80), s.argument(use.misread), s.tool.pattern)
		if s.policy.flaw == nil {
			s.policy.flaw = s.policy.flaws[s.tool]
		}
	case use.compared != "" && !s.warned[n.line]:
		s.warned[n.line] = true
		s.warn(n, "%s compares the hash of the private argument %s, which equals only the same hash, and never the value itself", clip(e.text, 80), s.argument(use.compared))
	}
	return use.carried != ""
}

// mayGovern reports whether some name that a rule's globs match may fall to an entry.
func (b toolbox) mayGovern(t *tool, globs events.Globs) bool {
	if !IsGlob(t.pattern) || len(globs) == 0 {
		return globs.Match(t.pattern)
	}
	return slices.ContainsFunc(globs, func(pattern string) bool {
		if !IsGlob(pattern) {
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

func toolsRequired(when ast.Expr) (only [][]string) {
	if function(when) == operators.LogicalAnd {
		for _, part := range operands(when) {
			only = append(only, toolsRequired(part)...)
		}
		return only
	}
	var names []string
	for _, literal := range comparedWith(when, func(e ast.Expr) bool { return isName(e, "tool") }) {
		name, _ := textLiteral(literal)
		names = append(names, name)
	}
	if names == nil {
		return nil
	}
	return [][]string{names}
}

// excludes reports whether a condition is kept to other tools.
func (c condition) excludes(t *tool) bool {
	return slices.ContainsFunc(c.only, func(names []string) bool { return !slices.ContainsFunc(names, events.Globs{t.pattern}.Match) })
}
