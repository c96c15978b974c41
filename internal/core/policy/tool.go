package policy

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/countersign-ledger/countersign/events"
)

type tool struct {
	pattern       string
	route         route
	lookup        *lookup
	schema        *jsonschema.Schema
	schemaHash    string
	private       []string
	pin           *pin
	askIfRepeated time.Duration
	timeout       time.Duration
	checks        []check
	fills         []fill
	cost          *cost
	key           *expression
	labels        []label
	describe      template
	reads         reads
	ignore        []string

	schemaNamesDirectory bool
	// privateByDefault makes each argument private that is not in public, and that no rule on commands or files reads.
	privateByDefault bool
	public           []string
	privateDocuments bool
	// testsLine says that a check, or a deny or ask rule's when, reads the shell line as text.
	testsLine bool
}

const (
	defaultClaimTimeout = 10 * time.Minute
	maxClaimTimeout     = 24 * time.Hour
)

// ClaimTimeout is how long the caller of a tool has to run it and report.
func (p *Policy) ClaimTimeout(tool string) time.Duration {
	if t := p.tools.find(tool); t != nil && t.timeout > 0 {
		return t.timeout
	}
	return defaultClaimTimeout
}

type check struct {
	that      *expression
	otherwise string
}

type fill struct {
	name  string
	value *expression
	// unsent says that it is for the policy's expressions alone, and no part of the effect.
	unsent bool
}

// toolbox finds the entry that governs a tool.
type toolbox struct {
	exact map[string]*tool
	globs []*tool // the most specific first
}

func (b toolbox) find(name string) *tool {
	if t, found := b.exact[name]; found {
		return t
	}
	for _, t := range b.globs {
		if (events.Globs{t.pattern}).Match(name) {
			return t
		}
	}
	return nil
}

func (b toolbox) patterns() []string {
	patterns := slices.Collect(maps.Keys(b.exact))
	for _, t := range b.globs {
		patterns = append(patterns, t.pattern)
	}
	return patterns
}

// mayCost reports whether the globs reach an entry that has a cost.
func (b toolbox) mayCost(globs events.Globs) bool {
	for _, pattern := range b.patterns() {
		if b.entry(pattern).cost != nil && globs.Match(pattern) {
			return true
		}
	}
	return slices.ContainsFunc(globs, func(name string) bool {
		t := b.find(name)
		return t != nil && t.cost != nil
	})
}

// entry returns the entry that stands under exactly this name or glob.
func (b toolbox) entry(pattern string) *tool {
	if i := slices.IndexFunc(b.globs, func(t *tool) bool { return t.pattern == pattern }); i >= 0 {
		return b.globs[i]
	}
	return b.exact[pattern]
}

// fillsIn compares without regard to case, as many receivers do.
func (t *tool) fillsIn(name string) bool {
	return slices.ContainsFunc(t.fills, func(f fill) bool { return strings.EqualFold(f.name, name) })
}

var globElement = regexp.MustCompile(`\\.|\[(\\.|[^\]])*\]`)

// shortestMatch is the length of the shortest name that a glob matches.
func shortestMatch(pattern string) int {
	return utf8.RuneCountInString(strings.ReplaceAll(globElement.ReplaceAllString(pattern, "?"), "*", ""))
}

func (r *reader) tools(n *node) {
	box := toolbox{exact: map[string]*tool{}}
	lengths := map[*tool]int{}
	for _, entry := range r.entries(n) {
		if t := r.tool(entry); IsGlob(t.pattern) {
			box.globs, lengths[t] = append(box.globs, t), shortestMatch(t.pattern)
		} else {
			box.exact[t.pattern] = t
		}
	}
	slices.SortFunc(box.globs, func(a, b *tool) int {
		return cmp.Or(cmp.Compare(lengths[b], lengths[a]), cmp.Compare(a.pattern, b.pattern))
	})
	r.policy.tools = box
}

func (r *reader) tool(n *node) *tool {
	t := &tool{pattern: r.glob(n, n.key)}
	r.fields(n, "a tool", fields{
		{"destination", func(v *node) { t.route = r.route(v) }},
		{"method", func(v *node) { t.route.target.Method = r.method(v) }},
		{"schema", func(v *node) {
			t.schema, t.schemaHash = r.schema(v)
			t.schemaNamesDirectory = v.namesDirectory()
		}},
		{"check", func(v *node) { t.checks = r.checks(v) }},
		{"fill", func(v *node) { t.fills = r.fills(v) }},
		{"private", func(v *node) { t.private = r.private(v, t) }},
		{"public", func(v *node) { r.public(n, v, t) }},
		{"path", func(v *node) { r.path(v, t) }},
		{"order_id_in", func(v *node) { t.route.target.OrderIDIn = r.orderIDIn(v, t) }},
		{"lookup", func(v *node) { t.lookup = r.lookup(v, t) }},
		{"pin", func(v *node) { t.pin = r.pin(v) }},
		{"cost", func(v *node) { t.cost = r.cost(v) }},
		{"key", func(v *node) { t.key = r.expression(v, asValue) }},
		{"labels", func(v *node) { t.labels = r.labels(v) }},
		{"ask_if_repeated", func(v *node) {
			t.askIfRepeated = r.duration(v)
			r.require(n, "a tool with ask_if_repeated", "key", "args.charge")
		}},
		{"timeout", func(v *node) { t.timeout = r.durationUpTo(v, maxClaimTimeout) }},
		{"shell", func(v *node) { r.shell(v, t) }},
		{"here_documents", func(v *node) { r.hereDocuments(v, t) }},
		{"file", func(v *node) { r.files(v, t) }},
		{"file_optional", func(v *node) { r.fileOptional(v, t) }},
		{"ignore", func(v *node) { r.ignore(v, t) }},
		{"describe", func(v *node) { t.describe = r.template(v) }},
	})
	if !t.route.target.IsZero() {
		r.forbid(n, "is for a tool that its caller runs; set it on the destination instead", "timeout")
	}
	if t.route.target.Protocol != events.ProtocolHTTP {
		r.forbid(n, "needs a destination whose protocol is http; name one, or remove it", "method", "path", "order_id_in", "lookup")
	}
	return t
}

func (r *reader) checks(n *node) []check {
	var checks []check
	for _, item := range n.list() {
		checks = append(checks, r.check(item))
	}
	return checks
}

func (r *reader) check(n *node) check {
	var c check
	if n.tag != mapTag {
		c.that = r.expression(n, asCheck)
		return c
	}
	r.fields(n, "a check", fields{
		{"that", func(v *node) { c.that = r.expression(v, asCheck) }},
		{"else", func(v *node) { c.otherwise = r.message(v) }},
	})
	r.require(n, "this check", "that", "args.quantity <= 10")
	return c
}

func (r *reader) fills(n *node) []fill {
	var fills []fill
	for _, entry := range r.entries(n) {
		fills = append(fills, r.fill(entry))
	}
	slices.SortFunc(fills, func(a, b fill) int { return cmp.Compare(a.name, b.name) })
	return fills
}

func (r *reader) fill(n *node) fill {
	f := fill{name: n.key}
	if n.tag != mapTag || n.child("value") == nil && n.child("send") == nil {
		f.value = r.expression(n, asValue)
		return f
	}
	r.fields(n, "a fill", fields{
		{"value", func(v *node) { f.value = r.expression(v, asValue) }},
		{"send", func(v *node) { f.unsent = !r.boolean(v) }},
	})
	r.require(n, n.key, "value", "args.quantity * 2")
	return f
}

// message reads a sentence for the agent.
func (r *reader) message(n *node) string {
	text := r.text(n)
	if utf8.RuneCountInString(text) > maxMessage {
		r.fail(n, "%s is too long; keep it within %d characters", n.key, maxMessage)
	}
	return text
}
