package policy

import (
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/text/pattern"
)

const schemaURL = "policy:///schema"

// JSON Schema ignores a keyword that it does not know, so a misspelt one would
// guard nothing. These are the known ones, by what they hold.
var (
	holdSchemas = strings.Fields(`additionalItems additionalProperties allOf anyOf contains contentSchema else if items not
		oneOf prefixItems propertyNames then unevaluatedItems unevaluatedProperties`)
	holdNamedSchemas = strings.Fields(`$defs definitions dependencies dependentSchemas patternProperties properties`)
	holdReferences   = strings.Fields(`$ref $dynamicRef $recursiveRef`)
	holdValues       = strings.Fields(`$anchor $comment $dynamicAnchor $id $recursiveAnchor $schema const contentEncoding
		contentMediaType default dependentRequired deprecated description enum examples exclusiveMaximum exclusiveMinimum
		format maxContains maxItems maxLength maxProperties maximum minContains minItems minLength minProperties minimum
		multipleOf pattern readOnly required title type uniqueItems writeOnly`)
	keywords = slices.Concat(holdSchemas, holdNamedSchemas, holdReferences, holdValues)
)

// schema returns a compiled schema and its hash.
func (r *reader) schema(n *node) (*jsonschema.Schema, string) {
	r.keywords(n)
	document := r.plain(n)
	if r.err != nil {
		return nil, ""
	}
	schema, err := compileSchema(document)
	if err != nil {
		r.explainPatterns(n)
	}
	if broken, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if found := violations(broken.Err, nil); len(found) > 0 {
			r.fail(n.at(found[0].path), "the schema is not valid %s; correct it", found[0])
		}
	}
	if err != nil {
		r.fail(n, "the schema is not valid (%s); correct it", strings.ReplaceAll(err.Error(), schemaURL, ""))
	}
	hash, err := hashSchema(document)
	r.failOn(n, err)
	return schema, hash
}

// hashSchema ignores how a number is spelt, unless that would round one.
func hashSchema(document any) (string, error) {
	text, err := json.Marshal(document)
	if canonical, inexact := events.Canonical(text); inexact == nil {
		text = []byte(canonical)
	}
	return events.Hash(text), err
}

func compileSchema(document any) (*jsonschema.Schema, error) {
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.AssertFormat()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // with no schemes, it loads nothing
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return nil, err
	}
	return compiler.Compile(schemaURL)
}

func (r *reader) keywords(schema *node) {
	for _, n := range schema.children {
		switch {
		case schema.tag == listTag || slices.Contains(holdSchemas, n.key):
			r.keywords(n)
		case slices.Contains(holdNamedSchemas, n.key):
			for _, named := range n.children {
				r.keywords(named)
			}
		case slices.Contains(holdReferences, n.key) && !strings.HasPrefix(n.text, "#"):
			r.fail(n, "a schema cannot refer to a file or an address; copy the definition under $defs and write %s: \"#/$defs/name\"", n.key)
		case n.key == "required" && n.tag == stringTag:
			n.tag, n.children = listTag, []*node{{tag: stringTag, line: n.line, text: n.text}}
		case !strings.HasPrefix(n.key, "x-"):
			r.knownKey(n, "JSON Schema", keywords)
		}
	}
}

var jsonNumber = pattern.Lazy(`^-?(0|[1-9][0-9]{0,39})(\.[0-9]{1,40})?([eE][-+]?[0-9]{1,3})?$`)

// plain converts part of the file to the JSON value that it stands for.
func (r *reader) plain(n *node) any {
	switch n.tag {
	case mapTag:
		members := map[string]any{}
		for _, child := range n.children {
			members[child.key] = r.plain(child)
		}
		return members
	case listTag:
		items := []any{}
		for _, child := range n.children {
			items = append(items, r.plain(child))
		}
		return items
	case intTag, floatTag:
		if !jsonNumber(n.text) {
			r.fail(n, "%s: %.50s is ambiguous; write a plain decimal number, or put quotes round it if it is text", n.key, n.text)
		}
		return json.Number(n.text)
	case boolTag:
		return r.boolean(n)
	case nullTag:
		return nil
	}
	return n.text
}

// at follows a path as far as it leads.
func (n *node) at(path []string) *node {
	for _, step := range path {
		next := n.child(step)
		if i, err := strconv.Atoi(step); n.tag == listTag && err == nil && i >= 0 && i < len(n.children) {
			next = n.children[i]
		}
		if next == nil {
			break
		}
		n = next
	}
	return n
}
