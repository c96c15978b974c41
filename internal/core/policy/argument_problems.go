package policy

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/countersign-ledger/countersign/events"
)

// Problem is what is wrong at one place in some arguments, in words for a
// person. It quotes no value, so it is safe for private ones.
type Problem struct {
	Path   []string
	Advice string
}

// Problems lists the ways in which arguments break the tool's schema.
func (f Form) Problems(arguments events.JSON) []Problem {
	plain, err := decodeObject(arguments)
	if err != nil || f.tool == nil {
		return nil
	}
	broken, found := errors.AsType[*jsonschema.ValidationError](f.tool.validate(plain))
	if !found {
		return nil
	}
	problems := problemsOf(broken)
	slices.SortStableFunc(problems, func(a, b Problem) int { return slices.Compare(a.Path, b.Path) })
	return problems
}

func problemsOf(e *jsonschema.ValidationError) (problems []Problem) {
	each := func(names []string, advice string) []Problem {
		for _, name := range names {
			problems = append(problems, Problem{append(slices.Clone(e.InstanceLocation), name), advice})
		}
		return problems
	}
	switch k := e.ErrorKind.(type) {
	case *kind.Required:
		return each(k.Missing, "This cannot be left out.")
	case *kind.DependentRequired:
		return each(k.Missing, "This is needed whenever "+k.Prop+" is given.")
	case *kind.AdditionalProperties:
		return each(k.Properties, "The tool takes no such field.")
	case *kind.AnyOf, *kind.OneOf:
		// Only an alternative for this type of value has advice worth giving.
		near := slices.DeleteFunc(slices.Clone(e.Causes), func(cause *jsonschema.ValidationError) bool {
			_, otherType := cause.ErrorKind.(*kind.Type)
			return otherType
		})
		if len(near) == 1 {
			return problemsOf(near[0])
		}
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range e.Causes {
			problems = append(problems, problemsOf(cause)...)
		}
		return problems
	}
	return []Problem{{e.InstanceLocation, adviceFor(e.ErrorKind)}}
}

var typeWords = map[string]string{
	"string": "text", "integer": "a whole number", "number": "a number", "boolean": "true or false",
	"array": "a list", "object": "a group of fields", "null": "null",
}

func adviceFor(broken jsonschema.ErrorKind) string {
	switch k := broken.(type) {
	case *kind.Type:
		return "Enter " + either(k.Want, func(name string) string { return typeWords[name] }) + "."
	case *kind.Enum:
		return clip("Choose "+either(k.Want, func(value any) string { return string(jsonOf(value)) }), 300) + "."
	case *kind.Const:
		return "This can only be " + string(jsonOf(k.Want)) + "."
	case *kind.Minimum:
		return "Enter " + decimalOf(k.Want) + " or more."
	case *kind.Maximum:
		return "Enter " + decimalOf(k.Want) + " or less."
	case *kind.ExclusiveMinimum:
		return "Enter more than " + decimalOf(k.Want) + "."
	case *kind.ExclusiveMaximum:
		return "Enter less than " + decimalOf(k.Want) + "."
	case *kind.MultipleOf:
		return "Enter a multiple of " + decimalOf(k.Want) + "."
	case *kind.Pattern:
		return "This is not in the form that the tool takes, which is " + k.Want
	case *kind.Format:
		return "Enter a valid " + k.Want + "."
	}
	return adviceOnSize(broken)
}

func adviceOnSize(broken jsonschema.ErrorKind) string {
	switch k := broken.(type) {
	case *kind.MinLength:
		if k.Got == 0 {
			return "This cannot be empty."
		}
		return fmt.Sprintf("Write at least %d characters. This has %d.", k.Want, k.Got)
	case *kind.MaxLength:
		return fmt.Sprintf("Shorten this from %d characters to %d.", k.Got, k.Want)
	case *kind.MinItems:
		return fmt.Sprintf("This list needs at least %d, and has %d.", k.Want, k.Got)
	case *kind.MaxItems:
		return fmt.Sprintf("This list takes at most %d, and has %d.", k.Want, k.Got)
	case *kind.MinProperties:
		return fmt.Sprintf("Fill in at least %d of these.", k.Want)
	case *kind.MaxProperties:
		return fmt.Sprintf("Fill in at most %d of these.", k.Want)
	case *kind.UniqueItems:
		return fmt.Sprintf("Items %d and %d are the same. Change or remove one.", k.Duplicates[0]+1, k.Duplicates[1]+1)
	}
	return "The tool does not take this as it stands."
}

func either[T any](values []T, word func(T) string) string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = word(value)
	}
	return strings.Join(words, " or ")
}

func decimalOf(n *big.Rat) string {
	digits, _ := n.FloatPrec()
	return n.FloatString(digits)
}
