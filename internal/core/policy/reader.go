package policy

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/countersign-ledger/countersign/events"
)

const maxName = 128

// reader builds a policy from the file's tree. It keeps the first fault, and
// what its methods return after one is never used.
type reader struct {
	policy   *Policy
	compiled map[expressionText]*expression
	err      error
}

func (r *reader) fail(n *node, format string, args ...any) {
	if r.err == nil {
		r.err = invalid(n.line, format, args...)
	}
}

// object notes what keeps a policy from being installed, though a log may hold it.
func (r *reader) object(n *node, format string, args ...any) {
	if r.policy.flaw == nil {
		r.policy.flaw = invalid(n.line, format, args...)
	}
}

func (r *reader) warn(n *node, format string, args ...any) {
	r.policy.Warnings = append(r.policy.Warnings, fmt.Sprintf("line %d: ", n.line)+fmt.Sprintf(format, args...))
}

// forbid refuses any of the keys, which mean nothing in this place.
func (r *reader) forbid(n *node, why string, keys ...string) {
	for _, key := range keys {
		if child := n.child(key); child != nil {
			r.fail(child, "%s %s", key, why)
		}
	}
}

func (r *reader) failOn(n *node, err error) {
	if err != nil {
		r.fail(n, "%s: %v", n.key, err)
	}
}

// fields lists the keys of a mapping. They are read in this order, whatever
// the file's, so each may rely on those before it.
type fields []struct {
	key  string
	read func(*node)
}

func (r *reader) fields(n *node, what string, known fields) {
	keys := make([]string, len(known))
	for i, field := range known {
		keys[i] = field.key
	}
	for _, child := range r.entries(n) {
		r.knownKey(child, what, keys)
	}
	for _, field := range known {
		if child := n.child(field.key); child != nil && r.err == nil {
			field.read(child)
		}
	}
}

var afterComma = regexp.MustCompile(`^[0-9]+(\.[0-9]+)?$`)

func (r *reader) knownKey(n *node, what string, keys []string) {
	switch {
	case r.err != nil || slices.Contains(keys, n.key):
	case n.tag == nullTag && afterComma.MatchString(n.key):
		r.fail(n, "the comma before %s splits a number in two; write it with no separators, as in 1234.50", n.key)
	case n.tag == nullTag && nearest(n.key, keys) == "":
		r.fail(n, "%.60q is not a key of %s; put a space after each colon, and quotes round a value that holds a comma", n.key, what)
	default:
		r.fail(n, "%.60q is not a key of %s; %s", n.key, what, suggest(n.key, keys))
	}
}

func (r *reader) require(n *node, what, key, example string) {
	if n.child(key) == nil {
		r.fail(n, "%s has no %s; add one, as in %[2]s: %s", what, key, example)
	}
}

func (r *reader) entries(n *node) []*node {
	if n.tag != mapTag && n.tag != nullTag {
		r.fail(n, "%s must hold keys and values; write each as key: value, with no dash before it", n.key)
		return nil
	}
	return n.children
}

func (r *reader) text(n *node) string {
	text := strings.TrimSpace(n.text)
	switch {
	case n.tag == mapTag || n.tag == listTag:
		r.fail(n, "%s must be a single value; put quotes round it if it holds brackets or a colon", n.key)
	case n.tag == nullTag || text == "":
		r.fail(n, "%s has no value; give it one or remove it", n.key)
	}
	return text
}

func (r *reader) choice(n *node, choices ...string) string {
	text := strings.ToLower(r.text(n))
	if !slices.Contains(choices, text) {
		r.fail(n, "%s cannot be %.60q; %s", n.key, n.text, suggest(text, choices))
	}
	return text
}

func (r *reader) boolean(n *node) bool {
	switch strings.ToLower(r.text(n)) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
	default:
		r.fail(n, "%s cannot be %.60q; write true or false", n.key, n.text)
	}
	return false
}

var (
	leadingZero  = regexp.MustCompile(`^[-+]?0[0-9]+(\.[0-9]*)?$`)
	dotThousands = regexp.MustCompile(`^[1-9][0-9]{0,2}\.[0-9]{3}$`)
)

// unambiguous returns a scalar's text, unless it could be an octal number.
func (r *reader) unambiguous(n *node) string {
	text := r.text(n)
	if leadingZero.MatchString(text) {
		r.fail(n, "%s: %.60s could be read as octal; remove the leading zero", n.key, text)
	}
	return text
}

func (r *reader) amount(n *node) events.Amount {
	text, currency := r.unambiguous(n), r.policy.Limits.Currency
	if currency.Digits() < 3 && dotThousands.MatchString(text) {
		r.fail(n, "%s: the dot in %s could mark thousands; write no separators, and at most %d decimal places", n.key, text, currency.Digits())
	}
	amount, err := currency.Parse(text)
	r.failOn(n, err)
	return amount
}

func (r *reader) duration(n *node) time.Duration {
	duration, err := ParseDuration(r.text(n))
	r.failOn(n, err)
	return duration
}

func (r *reader) durationUpTo(n *node, most time.Duration) time.Duration {
	duration := r.duration(n)
	if duration > most {
		r.fail(n, "%s is too long; the most is %gh", n.key, most.Hours())
	}
	return duration
}

func (r *reader) name(n *node, name string) string {
	barred := func(c rune) bool { return c == '/' || c == ' ' || !unicode.IsPrint(c) }
	if name == "" || utf8.RuneCountInString(name) > maxName || strings.ContainsFunc(name, barred) {
		r.fail(n, "%.60q is not a name; use 1 to %d printable characters with no slash or space, and write several as [one, two]", name, maxName)
	}
	return name
}

// label reads the name of a rule or a budget, which may hold spaces.
func (r *reader) label(n *node) string {
	name := r.text(n)
	if len(name) > maxName {
		r.fail(n, "the name is too long; keep it within %d bytes", maxName)
	}
	return name
}

func (r *reader) glob(n *node, pattern string) string {
	if _, err := path.Match(r.name(n, pattern), ""); err != nil {
		r.fail(n, "%q is not a valid glob; close each [ with a ], or put a backslash before it", pattern)
	}
	return pattern
}

func (r *reader) globs(n *node) events.Globs {
	var globs events.Globs
	for _, item := range n.list() {
		globs = append(globs, r.glob(item, r.text(item)))
	}
	if len(globs) == 0 {
		r.fail(n, "%s names nothing; give a name, or remove it to match every one", n.key)
	}
	return globs
}
