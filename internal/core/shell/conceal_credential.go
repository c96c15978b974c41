package shell

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/countersign-ledger/countersign/internal/text/wildcard"
)

// arrayNameBytes is how much of the end of an array's name is read again for each element.
const arrayNameBytes = 16

var (
	needsNoQuotes = regexp.MustCompile(`^[\w@%+=:,./-]*$`)
	// noCommand begins an option, a header, a URL or JSON.
	noCommand = regexp.MustCompile(`^(-|[\w-]+:|[{[]+\s*")`)
)

// secret is a word that holds a credential.
type secret struct {
	text   string
	marked []bool
}

// mayBeScript reports whether the credential could be only a part of some command in the word.
func (s secret) mayBeScript() bool {
	return !s.marked[0] && strings.ContainsAny(s.text, " \t\n") && !noCommand.MatchString(s.text)
}

type secrets map[*syntax.Word]secret

// note finds those among some assignments, which are read as the words of env, and the words of a command.
func (s secrets) note(assignments []*syntax.Assign, args []*syntax.Word) {
	var names []string
	var values []*syntax.Word
	for _, a := range assignments {
		name := ""
		if a.Name != nil {
			name = a.Name.Value + "="
		}
		names, values = append(names, name), append(values, a.Value)
		if a.Array != nil {
			name = name[max(0, len(name)-arrayNameBytes):]
			for _, element := range a.Array.Elems {
				names, values = append(names, name), append(values, element.Value)
			}
		}
	}
	s.find("env", names, values)
	s.find("", make([]string, len(args)), args)
}

// find reads each word as if it followed its name.
func (s secrets) find(program string, names []string, words []*syntax.Word) {
	if len(words) == 0 {
		return
	}
	texts := []string{program}
	for i, word := range words {
		var spelt speller
		if word != nil {
			spelt.addText(word.Parts, false)
		}
		texts = append(texts, names[i]+spelt.text.String())
	}
	for i, marked := range credentials(texts)[1:] {
		if name := len(names[i]); slices.Contains(marked[name:], true) {
			s[words[i]] = secret{texts[i+1][name:], marked[name:]}
		}
	}
}

// addText spells a word with a star for each expansion, and two for one that has text of its own.
func (s *speller) addText(parts []syntax.WordPart, inQuotes bool) {
	for i, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			s.literal(part.Value, inQuotes, true)
		case *syntax.SglQuoted:
			s.quoted(part.Value)
		case *syntax.DblQuoted:
			s.addText(part.Parts, true)
		default:
			if s.unknown(); hasText(parts[i : i+1]) {
				s.unknown()
			}
		}
	}
}

// withoutCredentials writes a word again. The rest of it stays, such as the host of a URL.
func (c concealer) withoutCredentials(word *syntax.Word, s secret) change {
	var text strings.Builder
	doubted := c.InDoubt
	for from, to := 0, 0; from < len(s.text); from = to {
		for to < len(s.text) && s.marked[to] == s.marked[from] {
			to++
		}
		if !s.marked[from] {
			text.WriteString(requote(s.text[from:to]))
			continue
		}
		text.WriteString(textLeftOut)
		value := Word{Text: s.text[from:to]}
		for _, piece := range slices.Compact(append(pieces(value), value)) {
			if !piece.home && c.keepsName(piece.Text) {
				text.WriteString(requote("," + piece.Text)) // where a rule's file still finds it
				doubted = false
			}
		}
	}
	if doubted {
		text.WriteString("${_}")
	}
	return change{c.offset(word.Pos()), c.offset(word.End()), text.String() + c.substitutions(word, "")}
}

func requote(text string) string {
	parts := strings.Split(text, wildcard.Star)
	for i, part := range parts {
		if !needsNoQuotes.MatchString(part) {
			parts[i] = quote(part)
		}
	}
	return strings.Join(parts, "${_}")
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
