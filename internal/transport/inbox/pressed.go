package inbox

import (
	"html/template"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

// The page of an order or a mandate is one form, so every button sends all that
// was typed on it. What a button does not use comes back in its field.

// fieldEdit stands for all of the fields that change an order or a mandate.
const fieldEdit = "edit"

// pressed is a button that was just pressed, on the page that answers it. It is zero on any other.
type pressed struct {
	Verb string
	// Typed is what was sent, less what the button has used.
	Typed url.Values
	// Edited says that Typed holds a change that has not been made.
	Edited  bool
	Refusal *refusal.Error
}

// freeFields are those that start empty, with their names for a person.
var freeFields = []struct{ name, label string }{
	{"reason", "Reason or comment"}, {"status", "Outcome"}, {"amount", "Amount"}, {"evidence", "Evidence"}, {"reference", "Reference"}, {"wrong", "What was wrong"},
}

// usedBy lists the free fields that each button reads.
var usedBy = map[string][]string{
	"approve": {"reason"}, "sign": {"reason"}, "decline": {"reason"}, "revoke": {"reason"},
	"resolve": {"status", "evidence", "reference"}, "adjust": {"amount", "evidence"}, "flag": {"wrong"},
}

// without is what is left once a button has used its fields.
func (p pressed) without(used ...string) pressed {
	left := url.Values{}
	for name, values := range p.Typed {
		if !slices.Contains(used, name) {
			left[name] = values
		}
	}
	p.Typed, p.Edited = left, p.Edited && p.Verb != fieldEdit
	return p
}

// Unsent reports whether anything that was typed has not been acted on.
func (p pressed) Unsent() bool { return p.Edited || len(p.unplaced(nil)) > 0 }

type typedText struct{ Label, Text string }

// unplaced lists what was typed into free fields other than some.
func (p pressed) unplaced(placed []string) (list []typedText) {
	for _, field := range freeFields {
		if typed := p.Typed.Get(field.name); strings.TrimSpace(typed) != "" && !slices.Contains(placed, field.name) {
			list = append(list, typedText{field.label, typed})
		}
	}
	return list
}

// faultyField is the field beside which the refusal belongs, if any.
func (p pressed) faultyField() string {
	if p.Refusal == nil {
		return ""
	}
	switch field := p.Refusal.Field; {
	case p.Verb == fieldEdit && p.Refusal.Code != refusal.NotEligible:
		return fieldEdit
	case field == "comment":
		return "reason"
	case field == "reason" && p.Verb == "flag":
		return "wrong"
	default:
		return field
	}
}

// Fault returns the refusal, if it is about a field.
func (p pressed) Fault(field string) *fault {
	if p.faultyField() != field {
		return nil
	}
	return &fault{field, p.Refusal}
}

type fault struct {
	Name string
	*refusal.Error
}

// Input gives a free field its name and what it held, and brings it into view if it is at fault.
func (p pressed) Input(name string) template.HTMLAttr {
	attributes := `name="` + name + `" value="` + template.HTMLEscapeString(p.Typed.Get(name)) + `"`
	if p.Typed.Get(name) != "" {
		attributes += " data-kept"
	}
	if p.faultyField() == name {
		attributes += ` aria-invalid="true" aria-describedby="fault-` + name + `" autofocus`
	}
	return template.HTMLAttr(attributes) //nolint:gosec // the name is a template's own, and the value is escaped
}

// slip refuses an approval beside typed text that it would pass over.
func (p pressed) slip(used []string) error {
	switch others := p.unplaced(used); {
	case p.Verb != "approve" && p.Verb != "sign":
	case p.Edited:
		return refusal.New(refusal.NotEligible, "You typed a change and pressed Approve, so you have approved nothing. Press Edit to make the change, and then approve the new draft.").In(fieldEdit)
	case len(others) > 0:
		return refusal.New(refusal.NotEligible, "You filled in “%s”, which Approve does not use, so you have approved nothing. Press the button beside it, or discard it.", others[0].Label)
	}
	return nil
}

// answerPress leads on to the page of what a button acted on. It shows that page
// itself where there is a refusal or typed text to keep.
func (v *visit) answerPress(p pressed, used []string, path string, err error, show func(pressed) error) error {
	if left := p.without(used...); err == nil && left.Unsent() && v.identify() == nil && show(left) == nil {
		return nil
	}
	return v.decided(path, err, func(refused *refusal.Error) error {
		p.Refusal = refused
		return show(p)
	})
}

// decided leads on to a path, or shows a refusal on the page that its form came from.
func (v *visit) decided(path string, err error, showRefused func(*refusal.Error) error) error {
	switch refusal.CodeOf(err) {
	case "":
		return v.redirect(path)
	case refusal.Unauthenticated:
		return err
	}
	if showRefused(v.explain(err)) != nil {
		return err // the first refusal is the one that says what became of the request
	}
	return nil
}

// postedSequence is that of the page on which a button was pressed, or 0.
func (v *visit) postedSequence() uint64 {
	sequence, _ := strconv.ParseUint(v.posted("sequence"), 10, 64)
	return sequence
}
