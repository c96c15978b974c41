package inbox

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/service"
	"github.com/countersign-ledger/countersign/internal/text/safetext"
)

const verbDocument = "document"

// editForm has an input for each place in the arguments, or else all of them as one document.
type editForm struct {
	Root     *input
	Document string
	// Problems is what is wrong that has no input of its own to stand beside.
	Problems []string
}

func newEditForm(intent events.JSON, schema policy.Form, whole bool) (editForm, error) {
	document := editForm{Document: indented(string(intent))}
	value, err := readField(jsontext.NewDecoder(strings.NewReader(string(intent))), string(intent))
	room := maxInputs - size(value)
	if err != nil || whole || room < 0 || !strings.HasPrefix(value.raw, "{") {
		return document, err
	}
	root := &input{schema: schema.Field}
	root.fillMembers(value, 0)
	for _, in := range root.all() {
		in.offer(0, &room)
	}
	root.Members = slices.DeleteFunc(root.Members, func(in *input) bool { return in.omitted() && schema.Filled(in.Name) })
	if len(root.Members) == 0 {
		return document, nil
	}
	return editForm{Root: root}, nil
}

func size(f field) (count int) {
	for _, member := range f.Members {
		count += 1 + size(member)
	}
	return count
}

func indented(document string) string {
	value := jsontext.Value(document)
	_ = value.Indent(jsontext.WithIndent("  ")) // leaves it as it was
	return safetext.JSON(string(value))
}

// typedEditForm returns the form as it was sent. It needs the schema only to be shown again.
func typedEditForm(posted url.Values, schema policy.Form) editForm {
	keys, kinds, values := posted["key"], posted["kind"], posted["value"]
	if len(keys) == 0 {
		return editForm{Document: posted.Get("arguments")}
	}
	root := &input{Kind: kindObject, schema: schema.Field}
	groups := map[string]*input{}
	for i := range min(len(keys), len(kinds), len(values), maxInputs) {
		at := strings.LastIndex(keys[i], "/")
		name, err := url.QueryUnescape(keys[i][at+1:])
		if err != nil {
			name = keys[i][at+1:]
		}
		in := cmp.Or(groups[keys[i][:max(at, 0)]], root).add(name)
		kind, blank, _ := strings.Cut(kinds[i], " ")
		in.Kind, in.Blank, in.Value, in.Removed = inputKind(kind), blank, values[i], slices.Contains(posted["remove"], keys[i])
		if in.IsGroup() {
			groups[keys[i]] = in
		}
	}
	return editForm{Root: root}
}

var errEditMarked = refusal.New(refusal.InvalidArguments, "The order was not changed. The form says what to correct.")

// arguments reads the form. It refuses one with an input that cannot be read, and notes why on that input.
func (f editForm) arguments() (events.JSON, error) {
	if f.Root == nil {
		return events.JSON(f.Document), nil
	}
	document := f.Root.appendJSON(nil)
	if f.firstWrong() != nil {
		return "", errEditMarked
	}
	return events.JSON(document), nil
}

func (f editForm) firstWrong() *input {
	for _, in := range f.Root.all() {
		if in.Problem != "" {
			return in
		}
	}
	return nil
}

// explain puts the causes of a refusal beside their inputs, and returns what is left to say of it.
func (f *editForm) explain(refused *refusal.Error, schema policy.Form, was events.JSON) *refusal.Error {
	if refused.Code != refusal.InvalidArguments && refused.Code != refusal.CheckFailed && refused.Code != refusal.InvalidRequest {
		return refused
	}
	arguments, unread := f.arguments()
	problems := schema.Problems(arguments)
	for _, problem := range problems {
		f.mark(problem)
	}
	if unread == nil && len(problems) == 0 {
		if line := faultyLine(arguments); line > 0 {
			f.Problems = []string{fmt.Sprintf("This is not JSON. Look for a missing or extra comma, quotation mark or bracket, or a repeated name, near line %d.", line)}
		} else if in := f.onlyChanged(was); in != nil {
			in.Problem = refused.Detail
		} else {
			f.Problems = []string{refused.Detail}
		}
	}
	if in := f.firstWrong(); in != nil {
		in.Focus = true
	}
	return &refusal.Error{Code: refused.Code, Detail: errEditMarked.Detail}
}

// mark finds a problem's input. A path counts only the items that were given.
func (f *editForm) mark(problem policy.Problem) {
	in := f.Root
	for _, step := range problem.Path {
		if in == nil {
			break
		}
		if i, err := strconv.Atoi(step); in.Kind == kindList && err == nil && i < len(in.given()) {
			in = in.given()[i]
		} else if in.IsGroup() {
			in = in.member(step)
		}
	}
	switch {
	case len(problem.Path) == 0:
		f.Problems = append(f.Problems, problem.Advice)
	case in == nil:
		f.Problems = append(f.Problems, strings.Join(problem.Path, " › ")+": "+problem.Advice)
	default:
		in.Problem = strings.TrimSpace(in.Problem + " " + problem.Advice)
	}
}

// onlyChanged returns the one input that differs from the order, if just one does.
func (f editForm) onlyChanged(intent events.JSON) (changed *input) {
	before, _ := newEditForm(intent, policy.Form{}, false) // with none, no input is picked
	was := map[string]string{}
	for _, in := range before.Root.all() {
		was[in.Key] = string(in.appendJSON(nil))
	}
	for _, in := range f.Root.all() {
		if in.IsGroup() || in.omitted() && was[in.Key] == "" || !in.omitted() && string(in.appendJSON(nil)) == was[in.Key] {
			continue
		}
		if changed != nil {
			return nil
		}
		changed = in
	}
	return changed
}

// faultyLine is where a document stops being JSON, or 0 if it does not.
func faultyLine(document events.JSON) int {
	decoder := jsontext.NewDecoder(strings.NewReader(string(document)))
	_, err := decoder.ReadValue()
	at := decoder.InputOffset()
	if err == nil {
		if _, err = decoder.ReadToken(); errors.Is(err, io.EOF) {
			return 0
		}
	}
	if fault, found := errors.AsType[*jsontext.SyntacticError](err); found {
		at = fault.ByteOffset
	}
	return 1 + strings.Count(string(document[:min(int(at), len(document))]), "\n")
}

// showAsDocument turns the form into one document, with all that was typed in it.
func (v *visit) showAsDocument() error {
	id, press := v.r.PathValue("id"), pressed{Verb: verbDocument, Typed: v.r.PostForm}
	press.Edited = v.typedAChange(id)
	arguments, err := typedEditForm(press.Typed, policy.Form{}).arguments()
	if err != nil {
		press.Verb, press.Refusal = fieldEdit, v.explain(err)
		return v.showOrder(id, press)
	}
	press.Typed.Del("key")
	press.Typed.Set("arguments", indented(string(arguments)))
	return v.showOrder(id, press)
}

// editFormFor is the form as it was typed, with the causes of a refusal, or else as the order has it.
func (v *visit) editFormFor(detail service.Detail, press *pressed) (editForm, error) {
	if !press.Edited {
		return newEditForm(detail.Intent, detail.Form, v.query("edit") == "json" || press.Typed.Has("arguments"))
	}
	form := typedEditForm(press.Typed, detail.Form)
	if press.Verb == fieldEdit && press.Refusal != nil {
		press.Refusal = form.explain(press.Refusal, detail.Form, detail.Intent)
	}
	return form, nil
}

// Explained reports whether the form itself says what is wrong.
func (f editForm) Explained() bool { return len(f.Problems) > 0 || f.firstWrong() != nil }
