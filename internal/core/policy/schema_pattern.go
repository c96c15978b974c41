package policy

import (
	"errors"
	"regexp"
	"regexp/syntax"
)

// unsupported are the parts of JavaScript's patterns that RE2 leaves out, so
// that matching takes time in proportion to the text.
var unsupported = []struct {
	written *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile(`^\(\?[=!]`), "has a lookahead, which RE2 lacks; require the parts with allOf, or forbid one with not: {pattern: …}"},
	{regexp.MustCompile(`^\(\?<[=!]`), "has a lookbehind, which RE2 lacks; require the parts with allOf, or forbid one with not: {pattern: …}"},
	{regexp.MustCompile(`^\\[1-9k]`), "has a backreference, which RE2 lacks; compare the parts in a check"},
	{regexp.MustCompile(`^\\u`), `has a \u escape, which RE2 lacks; write \x{00e9} for \u00e9`},
}

// explainPatterns fails on the first pattern of a schema that does not compile.
// It gives the reason first, since a long pattern is cut.
func (r *reader) explainPatterns(schema *node) {
	for _, n := range schema.children {
		switch {
		case schema.key == "patternProperties":
			r.explainPattern(n, n.key)
		case n.key == "pattern" && n.tag == stringTag:
			r.explainPattern(n, n.text)
		}
		r.explainPatterns(n)
	}
}

func (r *reader) explainPattern(n *node, pattern string) {
	_, err := regexp.Compile(pattern)
	fault, found := errors.AsType[*syntax.Error](err)
	if !found {
		return
	}
	for _, part := range unsupported {
		if part.written.MatchString(fault.Expr) {
			r.fail(n, "the schema's pattern %s: %s", part.advice, clip(pattern, 60))
		}
	}
	r.fail(n, "the schema is not valid, since a pattern is not RE2 (%s); correct it: %s", fault.Code, clip(pattern, 60))
}
