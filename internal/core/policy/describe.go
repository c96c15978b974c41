package policy

import (
	"strings"
	"time"
	"unicode/utf8"

	"cel.dev/cel-go/common/types"
)

const maxDescription = 2000 // characters; the exact arguments always show beside it

// template is text with an expression after each piece but the last.
type template []piece

type piece struct {
	text  string
	value *expression
}

// Describe renders the sentence that an operator is shown. A tool with no
// template, or with one that fails to evaluate, is described by its name.
func (p *Policy) Describe(pr *Proposal, records Records) string {
	if t := p.tools.find(pr.Tool); t != nil && len(t.describe) > 0 {
		text, err := t.describe.render(p.scopeOf(pr, records, time.Time{}))
		if err == nil && strings.TrimSpace(text) != "" {
			return clip(text, maxDescription)
		}
	}
	return plainDescription(pr.Tool)
}

func plainDescription(tool string) string { return clip("Call "+tool, maxDescription) }

func (t template) render(s *scope) (string, error) {
	var out strings.Builder
	for _, part := range t {
		out.WriteString(part.text)
		if part.value == nil || out.Len() > maxDescription*utf8.UTFMax {
			break
		}
		shown, err := part.value.show(s)
		if err != nil {
			return "", err
		}
		out.WriteString(shown)
	}
	return out.String(), nil
}

// show gives a string as it is, and any other value as JSON.
func (e *expression) show(s *scope) (string, error) {
	value, err := e.eval(s)
	if err != nil {
		return "", err
	}
	if text, isText := value.(types.String); isText {
		return string(text), nil
	}
	encoded, err := toJSON(value, maxPreparedBytes)
	return string(encoded), err
}

func (r *reader) template(n *node) template {
	var t template
	for rest := r.text(n); r.err == nil; {
		text, after, opened := strings.Cut(rest, "{{")
		if !opened {
			return append(t, piece{text: text})
		}
		source, after, closed := strings.Cut(after, "}}")
		if !closed {
			r.fail(n, "%s has a {{ that is never closed; end the expression with }}", n.key)
		}
		t, rest = append(t, piece{text: text, value: r.compile(n, expressionText{strings.TrimSpace(source), asValue})}), after
	}
	return nil
}
