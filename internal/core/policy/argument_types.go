package policy

import (
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const maxSchemaHops = 6 // ends a schema that refers to itself

// ArgumentTypes says what a tool's schema makes of an argument, for readers of
// files in which every value is text: whether it names the argument, and
// whether it allows a string there, and a value of one other JSON type.
func (p *Policy) ArgumentTypes(tool, name, other string) (named, allowsText, allowsOther bool) {
	var schema *jsonschema.Schema
	if t := p.tools.find(tool); t != nil {
		schema = t.schema
	}
	allows := func(kind string) bool {
		return satisfiable(schema, maxSchemaHops, func(object *jsonschema.Schema) bool {
			return satisfiable(object.Properties[name], maxSchemaHops, func(s *jsonschema.Schema) bool { return allowsKind(s, kind) })
		})
	}
	unnamed := satisfiable(schema, maxSchemaHops, func(s *jsonschema.Schema) bool { return s.Properties[name] == nil })
	return !unnamed, allows("string"), allows(other)
}

// satisfiable reports whether a test holds for a schema, for all that it
// includes, and for one of each of its alternatives.
func satisfiable(s *jsonschema.Schema, hops int, test func(*jsonschema.Schema) bool) bool {
	if s == nil || hops == 0 {
		return true
	}
	passes := func(part *jsonschema.Schema) bool { return satisfiable(part, hops-1, test) }
	some := func(parts []*jsonschema.Schema) bool { return len(parts) == 0 || slices.ContainsFunc(parts, passes) }
	return test(s) && passes(s.Ref) && some(s.AnyOf) && some(s.OneOf) &&
		!slices.ContainsFunc(s.AllOf, func(part *jsonschema.Schema) bool { return !passes(part) })
}

// allowsKind knows of listed values only whether they are strings.
func allowsKind(s *jsonschema.Schema, kind string) bool {
	fits := func(value any) bool {
		_, isText := value.(string)
		return isText == (kind == "string")
	}
	if s.Const != nil && !fits(*s.Const) || s.Enum != nil && !slices.ContainsFunc(s.Enum.Values, fits) {
		return false
	}
	return s.Types == nil || slices.ContainsFunc(s.Types.ToStrings(), func(allowed string) bool {
		return allowed == kind || allowed == "integer" && kind == "number"
	})
}
