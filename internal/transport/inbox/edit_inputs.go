package inbox

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/text/safetext"
)

const (
	maxInputs = 200 // more than this are easier to edit as one document
	// A value deeper than maxDepth is edited as JSON.
	maxDepth = 5
	// maxOffered is the depth to which fields that an order lacks are offered, since a schema may refer to itself.
	maxOffered = 2
)

// inputKind says how what is typed becomes JSON.
type inputKind string

const (
	kindText inputKind = "text"
	// kindCRLF is text whose lines all end in CR LF.
	kindCRLF   inputKind = "crlf"
	kindNumber inputKind = "number"
	kindJSON   inputKind = "json"
	kindObject inputKind = "object"
	kindList   inputKind = "list"
)

// What an input stands for when it is left blank, if not for itself.
const (
	blankOmits = "omit"
	blankNulls = "null"
)

// input is one place in the arguments. All that is needed to read it back is
// posted with it, so what was typed outlasts any change to the order or the policy.
type input struct {
	// Key is the path, with each name percent-encoded, since a browser rewrites the line ends in a form.
	Key string
	// Name is an index for an item of a list.
	Name            string
	Kind            inputKind
	Blank, Value    string
	Members         []*input
	IsItem, Removed bool
	// Problem says what to correct. The first input with one has the Focus.
	Problem string
	Focus   bool
	schema  policy.Field
}

func (in *input) add(name string) *input {
	member := &input{Key: in.Key + "/" + url.QueryEscape(name), Name: name, IsItem: in.Kind == kindList, schema: in.schemaOf(name)}
	in.Members = append(in.Members, member)
	return member
}

func (in *input) schemaOf(name string) policy.Field {
	if in.Kind == kindList {
		i, _ := strconv.Atoi(name) // add was given an index
		return in.schema.Item(max(i, 0))
	}
	return in.schema.Member(name)
}

// all lists an input and all beneath it, in the order of the page.
func (in *input) all() []*input {
	if in == nil {
		return nil
	}
	list := []*input{in}
	for _, member := range in.Members {
		list = append(list, member.all()...)
	}
	return list
}

// fill gives an input the value that the order has.
func (in *input) fill(f field, depth int) {
	plain := f.IsString && safetext.Lines(f.Text) == f.Text
	switch first := f.raw[0]; {
	case len(in.schema.Choices()) > 0:
		in.Kind, in.Value = kindJSON, safetext.JSON(f.raw)
	case (first == '{' || first == '[') && depth < maxDepth && (len(f.Members) > 0 || in.schema.Known()):
		in.fillMembers(f, depth)
		return
	case plain && !strings.Contains(f.Text, "\r"):
		in.Kind, in.Value = kindText, f.Text
	case plain && strings.Count(f.Text, "\n") == strings.Count(f.Text, "\r\n"):
		in.Kind, in.Value = kindCRLF, f.Text
	case jsontext.Value(f.raw).Kind() == '0':
		in.Kind, in.Value = kindNumber, f.raw
	case first == 'n' && (kindFor(in.schema) == kindText || kindFor(in.schema) == kindNumber):
		in.Kind, in.Blank = kindFor(in.schema), blankNulls
	default:
		in.Kind, in.Value = kindJSON, indented(f.raw)
	}
	if in.schema.Known() && !in.schema.Required && !in.IsItem && !in.Empty() {
		in.Blank = blankOmits
	}
}

func (in *input) fillMembers(f field, depth int) {
	if in.Kind = kindObject; f.raw[0] == '[' {
		in.Kind = kindList
	}
	for i, member := range f.Members {
		if in.Kind == kindList {
			member.Name = strconv.Itoa(i)
		}
		in.add(member.Name).fill(member, depth+1)
	}
}

func kindFor(schema policy.Field) inputKind {
	if len(schema.Choices()) == 0 {
		switch schema.Type() {
		case "string":
			return kindText
		case "number", "integer":
			return kindNumber
		}
	}
	return kindJSON
}

// offer adds a blank input for each member that the schema names and the order
// lacks, and for one more item of a list, while there is room.
func (in *input) offer(depth int, room *int) {
	var names []string
	switch next := strconv.Itoa(len(in.Members)); {
	case in.Kind == kindList && in.schemaOf(next).Known():
		names = []string{next}
	case in.Kind == kindObject:
		names = slices.DeleteFunc(in.schema.Names(), func(name string) bool { return in.member(name) != nil })
	}
	for _, name := range names {
		if *room--; *room < 0 {
			return
		}
		blank := in.add(name)
		blank.Kind, blank.Blank = kindFor(blank.schema), blankOmits
		switch named := blank.schema.Type(); {
		case depth >= maxOffered || len(blank.schema.Choices()) > 0:
		case named == "object" && len(blank.schema.Names()) > 0:
			blank.Kind = kindObject
		case named == "array" && blank.schema.Item(0).Known():
			blank.Kind = kindList
		}
		blank.offer(depth+1, room)
	}
}

func (in *input) member(name string) *input {
	if i := slices.IndexFunc(in.Members, func(member *input) bool { return member.Name == name }); i >= 0 {
		return in.Members[i]
	}
	return nil
}

// IsGroup reports whether it has other inputs in place of a value.
func (in *input) IsGroup() bool { return in.Kind == kindObject || in.Kind == kindList }

// Empty reports whether nothing is typed in it, or beneath it. Spaces count as text only in text.
func (in *input) Empty() bool {
	if in.IsGroup() {
		return !slices.ContainsFunc(in.Members, func(member *input) bool { return !member.omitted() })
	}
	return in.Value == "" || in.Kind != kindText && in.Kind != kindCRLF && strings.TrimSpace(in.Value) == ""
}

func (in *input) omitted() bool { return in.Removed || in.Blank == blankOmits && in.Empty() }

// given lists the members that go into the arguments.
func (in *input) given() []*input {
	return slices.DeleteFunc(slices.Clone(in.Members), (*input).omitted)
}

// appendJSON writes an input's value, and notes a problem on each input that has none.
func (in *input) appendJSON(out []byte) []byte {
	var err error
	switch {
	case in.IsGroup():
		return in.appendMembers(out)
	case in.Blank == blankNulls && in.Empty():
		return append(out, "null"...)
	case in.Kind == kindNumber:
		var number string
		number, in.Problem = readNumber(in.Value)
		return append(out, number...)
	case in.Kind == kindJSON:
		if !jsontext.Value(in.Value).IsValid() {
			in.Problem = `Enter one value as JSON: a number, true, false, "text in quotes", [a list] or {fields}.`
		}
		return append(out, in.Value...)
	}
	lines := strings.ReplaceAll(in.Value, "\r\n", "\n")
	if in.Kind == kindCRLF {
		lines = strings.ReplaceAll(lines, "\n", "\r\n")
	}
	if out, err = jsontext.AppendQuote(out, lines); err != nil {
		in.Problem = "Some of this is not text. Type it again."
	}
	return out
}

func (in *input) appendMembers(out []byte) []byte {
	brackets := "{}"
	if in.Kind == kindList {
		brackets = "[]"
	}
	out = append(out, brackets[0])
	for i, member := range in.given() {
		if i > 0 {
			out = append(out, ',')
		}
		if in.Kind == kindObject {
			out, _ = jsontext.AppendQuote(out, member.Name) // a name that the page gave is text
			out = append(out, ':')
		}
		out = member.appendJSON(out)
	}
	return append(out, brackets[1])
}
