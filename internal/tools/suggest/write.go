package suggest

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/countersign-ledger/countersign/internal/core/policy"
)

// field is a key of a rule. Every text is in double quotes, and so means the same in YAML and JSON.
type field struct {
	key    string
	values []string
	list   bool
	// bare is set for a boolean, which alone has no quotes.
	bare bool
}

func one(key, value string) field { return field{key: key, values: []string{value}} }

func many(key string, values []string) field { return field{key: key, values: values, list: true} }

func (r rule) fields() []field {
	fields := []field{one("name", r.name), one("effect", policy.Allow), one("tool", escaped(r.tool)), one("agent", escaped(r.agent))}
	switch r.kind {
	case byCommand:
		fields = append(fields, many("command", r.items), one("file", "./**"))
		if slices.Contains(onlyFiles, r.group.name) {
			fields = append(fields, field{key: "directories", values: []string{"false"}, bare: true})
		}
	case byFile:
		fields = append(fields, many("file", r.items))
	case bySearch:
		when := "has(args.pattern) && args.pattern in " + listOf(r.items)
		if r.tool == namingSearch {
			when += " && (!has(args.output_mode) || args.output_mode == '" + namesOnly + "')"
		}
		fields = append(fields, one("file", "./**"), one("when", when))
	case byArgument:
		names := strings.Fields(r.group.name)
		fields = append(fields, one("when", fmt.Sprintf("%s && [args.%s] in [%s]", steeredBy(names), strings.Join(names, ", args."), strings.Join(r.items, ", "))))
	case bySite:
		fields = append(fields, one("when", fmt.Sprintf(`%s && has(args.url) && !args.url.contains("?") && %s.exists(site, (args.url + "/").startsWith(site))`, steeredBy(nil), listOf(r.items))))
	case byTool:
		if !onlyReads(r.tool) {
			fields = append(fields, one("when", steeredBy(nil)))
		}
	}
	if r.open {
		fields = append(fields, many("options", append([]string{"--"}, r.options...)))
	}
	if r.costs {
		fields = append(fields, one("up_to", r.upTo))
	}
	return fields
}

// steeredBy is the condition that a call has these steering arguments, and no others.
func steeredBy(names []string) string {
	return strings.ReplaceAll(fmt.Sprintf("%s.filter(name, name in args) == %s", listOf(steeringArguments), listOf(names)), `"`, "'")
}

func listOf(texts []string) string { return "[" + strings.Join(quoted(texts), ", ") + "]" }

// quoted is for printable texts, in which only a quote and a backslash need escaping.
func quoted(texts []string) (list []string) {
	for _, text := range texts {
		list = append(list, strconv.Quote(text))
	}
	return list
}

func (f field) value() string {
	if f.bare {
		return f.values[0]
	}
	if !f.list {
		return strconv.Quote(f.values[0])
	}
	return listOf(f.values)
}

const lineWidth = 100

// block writes rules as the items of a list, one key to a line.
func block(rules []rule, indent string) string {
	text := indent + "## Suggested from the log. Read each before you install it.\n"
	for _, r := range rules {
		lead := "- "
		for _, f := range r.fields() {
			value := " " + f.value()
			if item := "\n" + indent + "    - "; f.list && len(value) > lineWidth {
				value = item + strings.Join(quoted(f.values), item)
			} else if f.key == "name" || f.key == "effect" {
				value = " " + f.values[0]
			}
			text, lead = text+indent+lead+f.key+":"+value+"\n", "  "
		}
		text += "\n"
	}
	return text
}

// flow writes rules as JSON, to stand within brackets.
func flow(rules []rule) string {
	var items []string
	for _, r := range rules {
		var members []string
		for _, f := range r.fields() {
			members = append(members, strconv.Quote(f.key)+": "+f.value())
		}
		items = append(items, "\n    {"+strings.Join(members, ", ")+"}")
	}
	return strings.Join(items, ",")
}

// file is a policy's text, which is changed by insertion so that all else in it stays as it is.
type file struct {
	text string
	root *yaml.Node
}

var errLayout = errors.New("the policy is laid out so that it cannot be added to; write rules as a plain list, and observe's until as a plain time")

func parseFile(text string) (file, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil || len(document.Content) == 0 {
		return file{}, errLayout
	}
	return file{text, document.Content[0]}, nil
}

var lineBreak = regexp.MustCompile("\r\n|[\r\n\u0085\u2028\u2029]")

// offset is where a line and column, both from 1, are in the text.
func (f file) offset(line, column int) int {
	start, breaks := 0, lineBreak.FindAllStringIndex(f.text, line-1)
	if len(breaks) < line-1 {
		return len(f.text)
	}
	if line > 1 {
		start = breaks[line-2][1]
	}
	return start + len(fmt.Sprintf("%.*s", column-1, f.text[start:]))
}

func (f file) insert(at int, text string) string {
	if strings.Contains(f.text, "\r\n") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return f.text[:at] + text + f.text[at:]
}

func member(of *yaml.Node, name string) (key, value *yaml.Node) {
	for i := 0; of != nil && i+1 < len(of.Content); i += 2 {
		if of.Content[i].Value == name {
			return of.Content[i], of.Content[i+1]
		}
	}
	return nil, nil
}

// rewrite adds rules to a policy, and ends its observing no later than a time.
func rewrite(installed *policy.Policy, rules []rule, end time.Time) (string, error) {
	f, err := parseFile(installed.Source)
	if err == nil && installed.Limits.Observe.Until.After(end) {
		f, err = f.observingUntil(end)
	}
	if err != nil || len(rules) == 0 {
		return f.text, err
	}
	return f.with(rules)
}

func (f file) observingUntil(end time.Time) (file, error) {
	_, observe := member(f.root, "observe")
	_, until := member(observe, "until")
	if until == nil || until.Kind != yaml.ScalarNode {
		return f, errLayout
	}
	at := f.offset(until.Line, until.Column)
	return parseFile(f.text[:at] + strings.Replace(f.text[at:], strings.TrimSpace(until.Value), end.UTC().Format(time.RFC3339), 1))
}

// with puts the rules first in the list, where nothing of the user's has to move. Their order has no bearing.
func (f file) with(rules []rule) (string, error) {
	inBrackets := func(n *yaml.Node, bracket, text string) string {
		at := f.offset(n.Line, n.Column)
		if len(n.Content) > 0 {
			text += ","
		}
		return f.insert(at+strings.Index(f.text[at:], bracket)+1, text)
	}
	key, list := member(f.root, "rules")
	indent := strings.Repeat(" ", f.root.Column-1)
	switch {
	case key == nil && f.root.Style&yaml.FlowStyle != 0:
		return inBrackets(f.root, "{", `"rules": [`+flow(rules)+"]"), nil
	case key == nil:
		return f.insert(len(f.text), "\n"+indent+"rules:\n"+block(rules, indent+"  ")), nil
	case list.Kind == yaml.SequenceNode && list.Style&yaml.FlowStyle != 0:
		return inBrackets(list, "[", flow(rules)), nil
	case list.Kind == yaml.SequenceNode:
		first := f.text[f.offset(list.Content[0].Line, 1):]
		indent = first[:len(first)-len(strings.TrimLeft(first, " "))]
	case list.Tag == "!!null" && list.Value == "":
		indent += "  "
	default:
		return "", errLayout
	}
	at, text := f.offset(key.Line+1, 1), block(rules, indent)
	if !strings.HasSuffix(f.text[:at], "\n") {
		text = "\n" + text
	}
	return f.insert(at, text), nil
}
