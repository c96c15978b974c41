package policy

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

var blockItem = regexp.MustCompile(`^\s*-\s+$`)

// AddOperator returns a policy file with one more name among its operators, and
// every other byte as it was. It refuses a file whose list it cannot add to.
func AddOperator(source, name string) (string, error) {
	at, names := operatorsIn(source)
	if slices.Contains(names, name) {
		return source, nil
	}
	lines := strings.SplitAfter(source, "\n")
	if at >= 1 && at <= len(lines) {
		for _, line := range linesWith(lines[at-1], names, strconv.Quote(name)) {
			edited := strings.Join(lines[:at-1], "") + line + strings.Join(lines[at:], "")
			if _, now := operatorsIn(edited); slices.Equal(now, append(names, name)) {
				return edited, nil
			}
		}
	}
	return "", refuse(refusal.InvalidPolicy, "The policy has no plain list of operators to add to. Add %s to its operators yourself, and install it with `countersign policy apply`.", name)
}

// OnlyAddsOperators reports whether [AddOperator] alone could make one policy file of another.
func OnlyAddsOperators(source, next string) bool {
	_, names := operatorsIn(next)
	return withOperators([]byte(source), names) == next
}

// operatorsIn returns a file's operators, and the line of the last or of their empty list.
func operatorsIn(source string) (line int, names []string) {
	root, err := parseDocument(source)
	if err != nil || root.Kind != yaml.MappingNode {
		return 0, nil
	}
	for pair := range slices.Chunk(root.Content, 2) {
		if pair[0].Value != "operators" {
			continue
		}
		items := pair[1].Content
		if line = pair[1].Line; pair[1].Kind == yaml.ScalarNode && pair[1].Tag != nullTag {
			items = pair[1:]
		}
		for _, item := range items {
			line, names = item.Line, append(names, item.Value)
		}
	}
	return line, names
}

// linesWith lists the ways to add an item to a line that ends a list of names. Parsing tells which is right.
func linesWith(line string, names []string, item string) (ways []string) {
	start := 0
	if key := strings.Index(line, "operators"); key >= 0 && !strings.ContainsRune(line[:key], '#') && strings.ContainsRune(line[key:], ':') {
		start = key + len("operators")
	}
	if len(names) == 0 {
		return []string{line[:start] + strings.Replace(line[start:], "]", item+"]", 1)}
	}
	last := regexp.MustCompile(`["']?` + regexp.QuoteMeta(names[len(names)-1]) + `["']?`)
	for _, found := range last.FindAllStringIndex(line[start:], len(names)) {
		before, name, after := line[:start+found[0]], line[start+found[0]:start+found[1]], line[start+found[1]:]
		if blockItem.MatchString(before) {
			text := strings.TrimRight(line, "\r\n")
			if text == line {
				return []string{line + "\n" + before + item}
			}
			return []string{line + before + item + line[len(text):]}
		}
		ways = append(ways, before+name+", "+item+after, before+"["+name+", "+item+"]"+after)
	}
	return ways
}

// Untouched reports whether the policy is [Starter], with nothing but operators added.
func (p *Policy) Untouched() bool {
	operators := p.Limits.Operators
	return len(operators) > 0 && withOperators(Starter(operators[0]), operators) == p.Source
}

// StarterInPlace returns the starter for a use, with the operators of an untouched policy, or false.
func (p *Policy) StarterInPlace(use string) (string, bool) {
	if !p.Untouched() {
		return "", false
	}
	starter, found := StarterFor(use, p.Limits.Operators[0])
	return withOperators(starter, p.Limits.Operators), found
}

func withOperators(starter []byte, names []string) string {
	source := string(starter)
	for _, name := range names {
		source, _ = AddOperator(source, name) // empty if it has no plain list, which every starter has
	}
	return source
}
