package policy

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/countersign-ledger/countersign/events"
)

// Field is what a tool's schema says of its arguments or of one place in them,
// for a form in which a person edits them. The zero Field says nothing.
type Field struct {
	// parts is the place's own schemas with all that they include, and their alternatives.
	parts []*jsonschema.Schema
	// Required says that the object around it must have it, under some alternative.
	Required bool
}

// Form describes one tool's arguments. It may be used on any goroutine.
type Form struct {
	Field
	tool *tool
}

// FormOf returns the form of a tool, which says nothing if the tool has no schema.
func (p *Policy) FormOf(tool string) Form {
	t := p.tools.find(tool)
	if t == nil || t.schema == nil {
		return Form{}
	}
	return Form{fieldOf(t.schema), t}
}

// Filled reports whether the service fills in an argument, so that a person cannot give it.
func (f Form) Filled(name string) bool { return f.tool != nil && f.tool.fillsIn(name) }

func fieldOf(queue ...*jsonschema.Schema) (f Field) {
	for seen := map[*jsonschema.Schema]bool{nil: true}; len(queue) > 0; queue = queue[1:] {
		if s := queue[0]; !seen[s] {
			seen[s], f.parts = true, append(f.parts, s)
			queue = append(queue, slices.Concat([]*jsonschema.Schema{s.Ref}, s.AllOf, s.AnyOf, s.OneOf)...)
		}
	}
	return f
}

// Names lists the members that the schema names, sorted.
func (f Field) Names() (names []string) {
	for _, s := range f.parts {
		names = slices.AppendSeq(names, maps.Keys(s.Properties))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Member describes one member of an object.
func (f Field) Member(name string) Field {
	var own []*jsonschema.Schema
	required := false
	for _, s := range f.parts {
		other, _ := s.AdditionalProperties.(*jsonschema.Schema)
		own, required = append(own, cmp.Or(s.Properties[name], other)), required || slices.Contains(s.Required, name)
	}
	member := fieldOf(own...)
	member.Required = required
	return member
}

// Item describes one item of a list.
func (f Field) Item(i int) Field {
	var own []*jsonschema.Schema
	for _, s := range f.parts {
		if i < len(s.PrefixItems) {
			own = append(own, s.PrefixItems[i])
			continue
		}
		older, _ := s.Items.(*jsonschema.Schema)
		own = append(own, cmp.Or(s.Items2020, older))
	}
	return fieldOf(own...)
}

// Known reports whether the schema says anything of the place.
func (f Field) Known() bool { return len(f.parts) > 0 }

// Type is the one JSON type, apart from null, that the schema names. It is empty if there are several or none.
func (f Field) Type() string {
	named := map[string]bool{}
	for _, s := range f.parts {
		if s.Types != nil {
			for _, name := range s.Types.ToStrings() {
				named[name] = true
			}
		}
	}
	delete(named, "null")
	if named["number"] {
		delete(named, "integer")
	}
	if len(named) != 1 {
		return ""
	}
	return slices.Collect(maps.Keys(named))[0]
}

// Choices lists the values that the place may have, or none if it may have any of a type.
func (f Field) Choices() (choices []events.JSON) {
	var values []any
	for _, s := range f.parts {
		if slices.ContainsFunc(slices.Concat(s.AnyOf, s.OneOf), isOpen) {
			return nil
		}
		if s.Enum != nil {
			values = append(values, s.Enum.Values...)
		}
		if s.Const != nil {
			values = append(values, *s.Const)
		}
	}
	for _, value := range values {
		if choice := jsonOf(value); !slices.Contains(choices, choice) {
			choices = append(choices, choice)
		}
	}
	return choices
}

// isOpen reports whether an alternative allows values, other than null, that it does not list.
func isOpen(s *jsonschema.Schema) bool {
	return s.Enum == nil && s.Const == nil && s.Types != nil && !slices.Equal(s.Types.ToStrings(), []string{"null"})
}

func jsonOf(value any) events.JSON {
	encoded, _ := json.Marshal(value) // it was read from JSON
	canonical, err := events.Canonical(encoded)
	if err != nil {
		return events.JSON(encoded)
	}
	return canonical
}

// Words returns the title and the description that the schema gives.
func (f Field) Words() (title, description string) {
	for _, s := range f.parts {
		title, description = cmp.Or(title, s.Title), cmp.Or(description, s.Description)
	}
	return title, description
}

// OneLine reports whether the schema wants text that is short, or of a set form.
func (f Field) OneLine() bool {
	return slices.ContainsFunc(f.parts, func(s *jsonschema.Schema) bool {
		return s.Pattern != nil || s.Format != nil || s.MaxLength != nil && *s.MaxLength <= 100
	})
}
