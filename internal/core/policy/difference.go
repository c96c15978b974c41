package policy

import (
	"fmt"
	"slices"
	"strings"
)

// Part is a piece of a policy file that can change by itself: a rule, a notify
// entry, an entry of tools, destinations or records, or any other key whole.
type Part struct {
	// Section is the key at the top of the file. Name is empty for a key that is taken whole.
	Section, Name string
	// Effect is set for a rule.
	Effect string
	// SendsSecret is set for a notify entry that gives a secret to a host of the file's own choosing.
	SendsSecret bool
	// content leaves out comments, layout, the order of keys and a rule's message.
	content string
}

// Differences lists the parts of p that next lacks, and the parts of next that
// p lacks. A part that has changed is in both.
func (p *Policy) Differences(next *Policy) (gone, added []Part) {
	was, now := p.parts(), next.parts()
	return lackedBy(now, was), lackedBy(was, now)
}

func lackedBy(other, parts []Part) []Part {
	has := map[Part]bool{}
	for _, part := range other {
		has[part] = true
	}
	return slices.DeleteFunc(slices.Clone(parts), func(part Part) bool { return has[part] })
}

func (p *Policy) parts() (parts []Part) {
	root, _ := parseTree(p.Source) // it has parsed before
	for _, section := range root.children {
		switch section.key {
		case "rules":
			for i, n := range section.list() {
				n.children = slices.DeleteFunc(n.children, func(c *node) bool { return c.key == "message" })
				parts = append(parts, Part{Section: section.key, Name: p.rules[i].name, Effect: p.rules[i].effect, content: n.content()})
			}
		case "notify":
			for i, n := range section.list() {
				c := p.Notify[i]
				parts = append(parts, Part{Section: section.key, Name: c.Kind, SendsSecret: !c.AddressIsSecret() && secret.MatchString(c.Address), content: n.content()})
			}
		case "tools", "destinations", "records":
			for _, n := range section.children {
				parts = append(parts, Part{Section: section.key, Name: n.key, content: n.content()})
			}
		default:
			parts = append(parts, Part{Section: section.key, content: section.content()})
		}
	}
	return parts
}

func (n *node) content() string {
	inner := make([]string, len(n.children))
	for i, child := range n.children {
		inner[i] = fmt.Sprintf("%q%s", child.key, child.content())
	}
	if n.tag == mapTag {
		slices.Sort(inner)
	}
	return fmt.Sprintf("%s%q[%s]", n.tag, n.text, strings.Join(inner, ""))
}
