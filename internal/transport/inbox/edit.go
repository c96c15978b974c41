package inbox

import (
	"net/url"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/text/safetext"
)

const maxInputs = 50 // more arguments than this are easier to edit as one document

// editForm has an input for each argument, or else all of them as one document.
type editForm struct {
	Inputs   []input
	Document string
}

// input is one argument. Its name travels percent-encoded, since a browser
// rewrites the line ends in a form.
type input struct {
	Name, Value string
	// IsText is set for a string that an input can show and return unchanged.
	// Any other value is edited as JSON.
	IsText bool
}

func (i input) Key() string { return url.QueryEscape(i.Name) }

func (i input) Multiline() bool { return strings.Contains(i.Value, "\n") || len(i.Value) > 32 }

func newEditForm(intent events.JSON, whole bool) (editForm, error) {
	members, err := fields(intent)
	if whole || len(members) == 0 || len(members) > maxInputs {
		return editForm{Document: indented(string(intent))}, err
	}
	var form editForm
	for _, f := range members {
		if f.IsString && safetext.Text(f.Text) == f.Text {
			form.Inputs = append(form.Inputs, input{Name: f.Name, Value: f.Text, IsText: true})
		} else {
			form.Inputs = append(form.Inputs, input{Name: f.Name, Value: indented(f.raw)})
		}
	}
	return form, nil
}

func indented(document string) string {
	value := jsontext.Value(document)
	_ = value.Indent(jsontext.WithIndent("  ")) // leaves it as it was
	return safetext.JSON(string(value))
}

// typedEditForm returns the form as it was sent.
func typedEditForm(posted url.Values) editForm {
	form := editForm{Document: posted.Get("arguments")}
	keys, kinds, values := posted["key"], posted["kind"], posted["value"]
	for i := range min(len(keys), len(kinds), len(values)) {
		name, err := url.QueryUnescape(keys[i])
		if err != nil {
			name = keys[i]
		}
		form.Inputs = append(form.Inputs, input{Name: name, Value: values[i], IsText: kinds[i] == "text"})
	}
	return form
}

func (f editForm) arguments() (events.JSON, error) {
	if len(f.Inputs) == 0 {
		return events.JSON(f.Document), nil
	}
	members := make([]string, len(f.Inputs))
	for i, in := range f.Inputs {
		member, ok := in.member()
		if !ok {
			return "", refusal.New(refusal.InvalidArguments, `%.60q is not one JSON value. Write a number such as 6 or 2.5, true, false, or "text in quotes".`, in.Name)
		}
		members[i] = member
	}
	return events.JSON("{" + strings.Join(members, ",") + "}"), nil
}

func (i input) member() (string, bool) {
	name, badName := jsontext.AppendQuote(nil, i.Name)
	value := jsontext.Value(i.Value)
	var badText error
	if i.IsText {
		value, badText = jsontext.AppendQuote(nil, strings.ReplaceAll(i.Value, "\r\n", "\n"))
	}
	return string(name) + ":" + string(value), badName == nil && badText == nil && value.IsValid()
}
