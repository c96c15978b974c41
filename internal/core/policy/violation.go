package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// violation is one way in which a value breaks a schema.
type violation struct {
	path    []string
	problem string
}

func (v violation) String() string {
	var pointer jsontext.Pointer
	for _, step := range v.path {
		pointer = pointer.AppendToken(step)
	}
	return fmt.Sprintf("at %s: %s", clip(cmp.Or(string(pointer), "/"), 100), clip(v.problem, 180))
}

// violations lists a validation error's causes, in an order that is the same
// every time. It quotes nothing from inside the private arguments.
func violations(err error, private []string) []violation {
	root, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return []violation{{problem: err.Error()}}
	}
	found := leaves(nil, root, private, message.NewPrinter(language.English))
	slices.SortFunc(found, func(a, b violation) int {
		return cmp.Or(slices.Compare(a.path, b.path), cmp.Compare(a.problem, b.problem))
	})
	return found
}

func leaves(found []violation, e *jsonschema.ValidationError, private []string, printer *message.Printer) []violation {
	if _, ofName := e.ErrorKind.(*kind.PropertyNames); ofName && len(private) > 0 {
		// The validator does not say where the key is, so it may be a private one.
		return append(found, violation{problem: "a key does not meet the schema's propertyNames"})
	}
	for _, cause := range e.Causes {
		found = leaves(found, cause, private, printer)
	}
	if len(e.Causes) > 0 {
		return found
	}
	if at := e.InstanceLocation; len(at) > 0 && slices.Contains(private, at[0]) {
		keyword := append(e.ErrorKind.KeywordPath(), "rules")[0]
		return append(found, violation{path: at[:1], problem: "the private value does not meet the schema's " + keyword})
	}
	if extra, ok := e.ErrorKind.(*kind.AdditionalProperties); ok {
		slices.Sort(extra.Properties)
	}
	return append(found, violation{path: e.InstanceLocation, problem: e.ErrorKind.LocalizedString(printer)})
}

func explainViolations(err error, private []string) string {
	const mostShown = 3
	var shown []string
	for i, v := range violations(err, private) {
		if i == mostShown {
			return strings.Join(shown, "; ") + "; and more"
		}
		shown = append(shown, v.String())
	}
	return strings.Join(shown, "; ")
}
