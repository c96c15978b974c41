package policy

import (
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"
)

const (
	maxTreeDepth    = 64               // also ends an anchor that contains itself
	maxExpandedSize = 4 * maxFileBytes // anchors can multiply a small file
	nodeOverhead    = 4                // so that empty values count too
)

// The tags that say what a node is.
const (
	mapTag    = "!!map"
	listTag   = "!!seq"
	stringTag = "!!str"
	intTag    = "!!int"
	floatTag  = "!!float"
	boolTag   = "!!bool"
	nullTag   = "!!null"
	mergeTag  = "!!merge"
)

// node is a value in the file, with its anchors and merge keys expanded.
type node struct {
	tag string
	// key is the key that holds the value, or holds the list that it is in.
	key string
	// line is that of the key, or of the item in a list.
	line int
	// text is a scalar as it was written.
	text     string
	children []*node
}

func (n *node) child(key string) *node {
	if i := slices.IndexFunc(n.children, func(c *node) bool { return c.key == key }); i >= 0 {
		return n.children[i]
	}
	return nil
}

// list takes a single value for a list of one, and no value for an empty list.
func (n *node) list() []*node {
	if n.tag == listTag || n.tag == nullTag {
		return n.children
	}
	return []*node{n}
}

var yamlLineBreak = regexp.MustCompile("\r\n|[\r\n\u0085\u2028\u2029]")

func parseTree(source string) (*node, error) {
	document, err := parseDocument(source)
	if err != nil {
		return nil, err
	}
	var e expander
	for _, line := range yamlLineBreak.Split(source, -1) {
		e.lines = append(e.lines, []rune(line))
	}
	return e.expand(document, "the policy", 0)
}

type expander struct {
	lines [][]rune
	size  int
}

func (e *expander) expand(from *yaml.Node, key string, depth int) (*node, error) {
	n := &node{key: key, line: from.Line}
	if from.Kind == yaml.AliasNode {
		from = from.Alias
	}
	e.size += nodeOverhead + len(key) + len(from.Value)
	switch {
	case depth > maxTreeDepth:
		return nil, invalid(n.line, "this is nested more than %d levels deep, or an anchor contains itself; flatten it", maxTreeDepth)
	case e.size > maxExpandedSize:
		return nil, invalid(n.line, "the file expands to more than %d KiB; repeat less through anchors", maxExpandedSize>>10)
	case from.Kind == yaml.MappingNode:
		return n, e.mapping(n, from, depth+1)
	case from.Kind == yaml.SequenceNode:
		return n, e.sequence(n, from, depth+1)
	case e.losesNegation(from):
		return nil, invalid(n.line, "YAML reads a leading ! as a tag and drops it; put the whole value in single quotes")
	}
	n.tag, n.text = from.Tag, from.Value
	return n, nil
}

// losesNegation reports whether a scalar starts with a "!" that was not meant
// as a standard tag. The library keeps no trace of a lone one, which would
// turn "! args.safe" into its opposite.
func (e *expander) losesNegation(n *yaml.Node) bool {
	if n.Style&yaml.TaggedStyle != 0 {
		return !slices.Contains([]string{stringTag, intTag, floatTag, boolTag, nullTag, mergeTag}, n.Tag)
	}
	if n.Column < 1 || n.Line > len(e.lines) || n.Column > len(e.lines[n.Line-1]) {
		return false
	}
	rest := e.lines[n.Line-1][n.Column-1:]
	if n.Anchor != "" {
		rest = rest[min(len(rest), len("&")+len(n.Anchor)):]
	}
	start := slices.IndexFunc(rest, func(c rune) bool { return c != ' ' && c != '\t' })
	return start >= 0 && rest[start] == '!'
}

func (e *expander) sequence(n *node, from *yaml.Node, depth int) error {
	n.tag = listTag
	for _, item := range from.Content {
		child, err := e.expand(item, n.key, depth)
		if err != nil {
			return err
		}
		n.children = append(n.children, child)
	}
	return nil
}

func (e *expander) mapping(n *node, from *yaml.Node, depth int) error {
	n.tag = mapTag
	var merged []*node
	lineOf := map[string]int{}
	for pair := range slices.Chunk(from.Content, 2) {
		child, err := e.entry(pair[0], pair[1], depth)
		if err != nil {
			return err
		}
		if first, repeated := lineOf[child.key]; repeated {
			return invalid(child.line, "%q is already given on line %d; keep one of them", child.key, first)
		}
		lineOf[child.key] = child.line
		if pair[0].Tag == mergeTag {
			merged = child.list()
		} else {
			n.children = append(n.children, child)
		}
	}
	return merge(n, merged, lineOf)
}

func (e *expander) entry(key, value *yaml.Node, depth int) (*node, error) {
	line := key.Line
	if key.Kind == yaml.AliasNode {
		key = key.Alias
	}
	if key.Kind != yaml.ScalarNode {
		return nil, invalid(line, "a key must be plain text; put quotes round a value that starts with {{")
	}
	child, err := e.expand(value, key.Value, depth)
	if err != nil {
		return nil, err
	}
	child.line = line
	return child, nil
}

// merge adds the entries of each source that n does not have yet.
func merge(n *node, sources []*node, lineOf map[string]int) error {
	for _, source := range sources {
		if source.tag != mapTag {
			return invalid(source.line, "<< merges keys and values only; point it at an anchor that holds them")
		}
		for _, child := range source.children {
			if _, given := lineOf[child.key]; !given {
				n.children, lineOf[child.key] = append(n.children, child), child.line
			}
		}
	}
	return nil
}
