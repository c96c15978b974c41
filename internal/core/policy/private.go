package policy

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

// Hides reports whether the log has only a hash of a tool's argument.
func (p *Policy) Hides(tool, argument string) bool {
	t := p.tools.find(tool)
	return t != nil && t.hides(argument)
}

// MayConceal reports whether all or some of a tool's argument stays out of the log.
func (p *Policy) MayConceal(tool, argument string) bool {
	t := p.tools.find(tool)
	return t != nil && (t.hides(argument) || t.concealsLine(argument))
}

func (t *tool) hidesAny() bool { return len(t.private) > 0 || t.privateByDefault }

// Conceal keeps an intent's private values out of the log, and returns them. A
// shell line with credentials or text is one: it is logged without them, and with
// the hash of the whole. Call it once, before sharing the intent.
func (p *Policy) Conceal(i *Intent, hash func(events.JSON) string) (values map[string]events.JSON, err error) {
	t := p.tools.find(i.Tool)
	if t == nil || !t.hidesAny() && !t.privateDocuments {
		return nil, nil
	}
	i.chosenBy = p
	lines := map[string]string{}
	for name := range i.plain {
		if line, found := p.concealedLine(t, i, name); found {
			lines[name] = line + lineHash
		} else if t.hides(name) {
			lines[name] = ""
		}
	}
	if len(lines) == 0 {
		return nil, nil
	}
	if err := json.Unmarshal([]byte(i.Arguments), &values); err != nil {
		return nil, err
	}
	for name, value := range values {
		if line, private := lines[name]; private {
			lines[name] = line + hash(value)
		} else {
			delete(values, name)
		}
	}
	return values, i.Conceal(lines)
}

// Conceal replaces each named argument with the text that stands for it, in Arguments and
// for every expression. The real values stay inside the intent, for the schema and
// the encoding to be checked against.
func (i *Intent) Conceal(standIns map[string]string) error {
	if len(standIns) == 0 {
		return nil
	}
	if len(i.concealed) > 0 {
		return errors.New("the intent's private arguments are already concealed")
	}
	shown, names := maps.Clone(i.plain), slices.Sorted(maps.Keys(standIns))
	for _, name := range names {
		if _, present := shown[name]; !present {
			return fmt.Errorf("the intent has no argument %q to conceal", name)
		}
		shown[name] = standIns[name]
	}
	arguments, err := encodeObject(shown)
	if err != nil {
		return err
	}
	i.Arguments, i.args, i.shape = arguments, (&object{}).with(shown), shape{}
	i.noteConcealed(names, shown)
	return nil
}

func (i *Intent) noteConcealed(names []string, shown map[string]any) {
	i.concealed, i.standIns = names, make(map[string]any, len(names))
	for _, name := range names {
		i.standIns[name] = shown[name]
	}
}

// RestoreIntent rebuilds an intent from the log, where the private arguments
// are hashes. If there are any, the schema cannot be checked again; the digest
// then covers the schema's hash, so that a changed one makes the order stale.
func RestoreIntent(p *events.Proposed) (*Intent, error) {
	i, err := NewIntent(p.Agent, p.Tool, p.Intent)
	if err != nil {
		return nil, err
	}
	i.restored = true
	if i.onlyHashes, i.Machine = !p.Private.IsZero(), p.Machine; i.onlyHashes {
		i.noteConcealed(slices.Sorted(slices.Values(p.Private.Names)), i.plain)
	}
	return i, nil
}

// privateOf refuses an intent that was concealed under another policy, since
// it could put a private value in the log.
func (p *Policy) privateOf(t *tool, i *Intent) (events.Private, error) {
	var names []string
	if i.chosenBy == p {
		names = i.concealed
	} else if t.hidesAny() || t.privateDocuments {
		for name := range i.plain {
			if p.keepsOut(t, i, name) {
				names = append(names, name)
			}
		}
		slices.Sort(names)
	}
	switch {
	case !slices.Equal(names, i.concealed):
		return events.Private{}, refuse(refusal.Unavailable, "the policy changed; propose again")
	case len(names) == 0:
		return events.Private{}, nil
	}
	return events.Private{Names: names, Schema: t.schemaHash}, nil
}

func (r *reader) private(n *node, t *tool) []string {
	var names []string
	for _, item := range n.list() {
		name := r.name(item, r.text(item))
		switch {
		case slices.Contains(names, name):
			r.fail(item, "%q is named twice; name each private argument once", name)
		case t.fillsIn(name):
			r.fail(item, "%s is filled in from the policy and records, which are in the log, so it cannot be private; remove it here", name)
		case pathArgument.MatchString("{" + name + "}"):
			r.fail(item, "private takes an argument's bare name; remove args. from %s", name)
		case name == "*" && (t.schema == nil || t.schema.Properties[name] == nil):
			r.fail(item, "private takes names, so * would hide nothing; to hide every argument, write public: [] in its place")
		case strings.ContainsAny(name, ".[*") && (t.schema == nil || t.schema.Properties[name] == nil):
			r.fail(item, "private takes the names of whole top-level arguments, so %s would hide nothing; name the argument that holds it", name)
		}
		r.requireArgument(item, t, name)
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

// requireArgument refuses a name that the tool's schema rules out.
func (r *reader) requireArgument(n *node, t *tool, name string) {
	if t.rulesOut(name) {
		r.fail(n, "the schema allows no argument %q; %s", name, suggest(name, slices.Collect(maps.Keys(t.schema.Properties))))
	}
}
