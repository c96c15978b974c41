package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/text/pattern"
)

const (
	maxLabels     = 16
	maxLabelBytes = 256
)

var (
	labelName = pattern.Lazy(`^\pL[\pL\pN_-]{0,63}$`)
	// builtinSubjects is what a budget can be kept by without a label.
	builtinSubjects = []string{"account", "agent", "tool", "work"}
	asLabel         = &usage{env: asValue.env, results: []*cel.Type{cel.StringType, cel.IntType, cel.UintType, cel.DoubleType, cel.BoolType}, wanted: "text or a number"}
)

// label names what an order is about.
type label struct {
	name  string
	value *expression
	// private lists the private arguments whose hashes its value may hold.
	private []string
}

func (r *reader) labels(n *node) []label {
	var labels []label
	for i, entry := range r.entries(n) {
		switch {
		case i == maxLabels:
			r.fail(entry, "a tool has %d labels at most; remove those that no budget or search needs", maxLabels)
		case !labelName(entry.key):
			r.fail(entry, "%.60q is not a label's name; use a letter and then up to 63 letters, digits, _ or -, as in customer", entry.key)
		case slices.Contains(builtinSubjects, strings.ToLower(entry.key)):
			r.fail(entry, "a label cannot be named %s, since per: %s has a meaning of its own; choose another name", entry.key, strings.ToLower(entry.key))
		}
		labels = append(labels, label{name: entry.key, value: r.expression(entry, asLabel)})
	}
	return labels
}

func (t *tool) label(name string) *label {
	if i := slices.IndexFunc(t.labels, func(l label) bool { return l.name == name }); i >= 0 {
		return &t.labels[i]
	}
	return nil
}

// labelsOf returns the labels that can be worked out, and the first failure.
func (t *tool) labelsOf(i *Intent, s *scope) (values map[string]string, failed error) {
	for _, l := range t.labels {
		value, err := l.value.eval(s)
		var text string
		if err == nil {
			text, err = labelText(value)
		}
		if err = cmp.Or(err, t.hashedOneWay(l, i)); err != nil {
			failed = cmp.Or(failed, cannot("work out the label "+l.name, err))
			continue
		}
		if values == nil {
			values = make(map[string]string, len(t.labels))
		}
		values[l.name] = text
	}
	return values, failed
}

// labelText makes 42, 42.0 and "42" one value, so that changing an argument's
// type opens no second budget.
func labelText(value ref.Val) (string, error) {
	var text string
	switch v := value.(type) {
	case types.String:
		text = string(v)
	case types.Int, types.Uint, types.Bool:
		text = fmt.Sprint(v.Value())
	case types.Double:
		number, err := toJSON(v, maxLabelBytes)
		return string(number), err
	default:
		return "", fmt.Errorf("it is %s, not text or a number", value.Type().TypeName())
	}
	switch {
	case strings.TrimSpace(text) == "":
		return "", errors.New("it is empty")
	case len(text) > maxLabelBytes:
		return "", fmt.Errorf("it is longer than %d bytes", maxLabelBytes)
	}
	return text, nil
}

// hashedOneWay refuses a private value that could also be sent as text, since
// the two have different hashes. A restored intent met this when it was proposed.
func (t *tool) hashedOneWay(l label, i *Intent) error {
	for _, name := range l.private {
		value, given := i.plain[name]
		if _, isText := value.(string); given && !isText && !t.barsText(name) {
			return fmt.Errorf("the private argument %s must be text, unless the tool's schema gives it another type", name)
		}
	}
	return nil
}

func (t *tool) barsText(argument string) bool {
	if t.schema == nil {
		return false
	}
	property := t.schema.Properties[argument]
	return property != nil && property.Types != nil && !slices.Contains(property.Types.ToStrings(), "string")
}

// mentioned keeps the names that an expression may read.
func mentioned(e *expression, names []string) []string {
	if strings.Contains(e.text, "args[") || strings.Contains(e.text, `\`) {
		return names
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.Contains(e.text, name) })
}

// inLabels looks for misread hashes, and notes whose hashes each label holds.
func (s *flawSearch) inLabels(n *node) {
	for i, l := range s.tool.labels {
		if s.inspect(n.child(l.name), l.value, false) {
			s.tool.labels[i].private = s.tool.privateIn(l.value)
		}
	}
}

// privateIn lists the private arguments that an expression may read, itself or through a fill.
func (t *tool) privateIn(e *expression) []string {
	names := mentioned(e, t.private)
	for _, f := range t.fillsRead(e) {
		names = slices.Concat(names, mentioned(f.value, t.private))
	}
	return names
}

func (t *tool) fillsRead(e *expression) []fill {
	return slices.DeleteFunc(slices.Clone(t.fills), func(f fill) bool { return len(mentioned(e, []string{f.name})) == 0 })
}

// LabelsOf gives an intent those of its labels that can be worked out, whether or
// not the policy would accept it.
func (p *Policy) LabelsOf(i *Intent, records Records) map[string]string {
	t := p.tools.find(i.Tool)
	if t == nil || len(t.labels) == 0 {
		return nil
	}
	pr := &Proposal{agent: i.Agent, args: i.args, seen: i.Arguments, meter: i.meter, Effect: events.Effect{Tool: i.Tool, Arguments: i.Arguments}}
	_ = t.fill(pr, p.scopeOf(pr, records, time.Time{})) // a label that needs a failed fill is left out
	labels, _ := t.labelsOf(i, p.scopeOf(pr, records, time.Time{}))
	return labels
}

// ParseLabel reads NAME:VALUE, as a filter gives it.
func ParseLabel(text string) (name, value string, err error) {
	name, value, _ = strings.Cut(text, ":")
	if !labelName(name) || value == "" {
		return "", "", refusal.New(refusal.InvalidRequest, "The label %.80q is not a name and a value. Write it as in customer:cus_42.", text)
	}
	return name, value, nil
}
