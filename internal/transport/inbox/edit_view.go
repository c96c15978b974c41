package inbox

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/text/safetext"
)

// ID stays the same if other inputs come or go.
func (in *input) ID() string { return "input-" + events.Hash([]byte(in.Key))[:12] }

// Posted is the input's kind as the form carries it.
func (in *input) Posted() string { return strings.TrimSpace(string(in.Kind) + " " + in.Blank) }

// Label is the argument's own name, which is what the order shows.
func (in *input) Label() string {
	if i, err := strconv.Atoi(in.Name); in.IsItem && err == nil {
		return "Item " + strconv.Itoa(i+1)
	}
	return cmp.Or(in.Name, `""`)
}

// Hint has the schema's words for it, and says how it is read where that is not plain.
func (in *input) Hint() string {
	title, description := in.schema.Words()
	if strings.EqualFold(title, strings.ReplaceAll(in.Name, "_", " ")) {
		title = ""
	}
	parts := []string{cmp.Or(description, title)}
	if in.Kind == kindJSON && in.Options() == nil {
		parts = append(parts, "as JSON")
	}
	if in.Blank != "" && !in.schema.Required && !in.IsItem {
		parts = append(parts, "optional")
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}

// Options is set for an input whose values are few.
func (in *input) Options() (options []option) {
	choices := in.schema.Choices()
	if len(choices) == 0 && (in.schema.Type() == "boolean" || !in.schema.Known() && (in.Value == "true" || in.Value == "false")) {
		choices = []events.JSON{"true", "false"}
	}
	if in.Kind != kindJSON || len(choices) == 0 {
		return nil
	}
	var values []string
	if in.Blank != "" {
		values = []string{""}
	}
	for _, choice := range choices {
		values = append(values, safetext.JSON(string(choice)))
	}
	if !slices.Contains(values, in.Value) {
		values = append(values, in.Value)
	}
	for _, value := range values {
		shown := cmp.Or(value, "Not given")
		if plain := ""; json.Unmarshal([]byte(value), &plain) == nil && plain != "" {
			shown = safetext.Text(plain)
		}
		options = append(options, option{Value: value, Shown: shown, Chosen: value == in.Value})
	}
	return options
}

// Multiline gives room for lines to anything but a number, a single word, or text that the schema keeps short.
func (in *input) Multiline() bool {
	switch {
	case strings.Contains(in.Value, "\n"):
		return true
	case in.Kind == kindNumber || in.schema.OneLine():
		return false
	}
	return in.Value == "" || len(in.Value) > 32 || strings.Contains(in.Value, " ")
}

// Rows is the height of its text, for a browser that does not fit a field to that.
func (in *input) Rows() int { return min(strings.Count(in.Value, "\n")+2, 16) }

// Shown lists the members that have a value, and Spare the rest, which the page folds away.
func (in *input) Shown() []*input { return slices.DeleteFunc(slices.Clone(in.Members), in.folds) }

func (in *input) Spare() []*input {
	return slices.DeleteFunc(slices.Clone(in.Members), func(member *input) bool { return !in.folds(member) })
}

// folds leaves a blank group's members in sight, since the group itself is folded.
func (in *input) folds(member *input) bool {
	wrong := slices.ContainsFunc(member.all(), func(beneath *input) bool { return beneath.Problem != "" })
	return member.Blank == blankOmits && member.Empty() && !wrong && (in.Blank != blankOmits || !in.Empty())
}

// Removable reports whether it is an item that the order has.
func (in *input) Removable() bool { return in.IsItem && in.Blank != blankOmits }
