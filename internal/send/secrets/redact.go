package secrets

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	redacted = "[secret]"
	// minPartBytes leaves alone the filler in a credential such as "KEY:x",
	// which would otherwise be struck from every word.
	minPartBytes = 4
	// maxLayers is how many escapings, one over another, are seen through.
	maxLayers = 3
)

// Redact replaces every secret used so far with "[secret]": as it is, in either
// case, in base64, and under the escapes of JSON, URLs and HTML.
func (u *Use) Redact(text string) string {
	if len(u.values) == 0 {
		return text
	}
	s := search{needles: needles(u.values), found: make([]bool, len(text))}
	s.through(plainView(text), maxLayers)
	var kept strings.Builder
	for i, found := range s.found {
		if !found {
			kept.WriteByte(text[i])
		} else if i == 0 || !s.found[i-1] {
			kept.WriteString(redacted)
		}
	}
	return kept.String()
}

// search marks the bytes of a text that spell any needle.
type search struct {
	needles []string
	found   []bool
}

func (s search) through(v view, layers int) {
	folded := fold(v.text)
	for _, needle := range s.needles {
		s.mark(v, folded, []byte(needle))
	}
	if layers == 0 {
		return
	}
	for _, e := range escapings {
		if inner := v.unescape(e); len(inner.text) < len(v.text) {
			s.through(inner, layers-1)
		}
	}
}

func (s search) mark(v view, folded, needle []byte) {
	for from, marked := 0, int32(0); ; from++ {
		offset := bytes.Index(folded[from:], needle)
		if offset < 0 {
			return
		}
		from += offset
		for marked = max(marked, v.origin[from]); marked < v.origin[from+len(needle)]; marked++ {
			s.found[marked] = true
		}
	}
}

// fold lowers ASCII letters and reads "+" as a form's space. No byte moves.
func fold(text string) []byte {
	folded := []byte(text)
	for i, b := range folded {
		if 'A' <= b && b <= 'Z' {
			folded[i] += 'a' - 'A'
		} else if b == '+' {
			folded[i] = ' '
		}
	}
	return folded
}

func needles(values []string) []string {
	var list []string
	for _, value := range values {
		for _, part := range parts(value) {
			for _, spelling := range append(inBase64(part), part, asLatin1(part)) {
				list = append(list, string(fold(spelling)))
			}
		}
	}
	slices.Sort(list)
	return slices.Compact(list)
}

// parts is a value and what a receiver may take from it: the token after a
// scheme, and the user and password of a Basic credential.
func parts(value string) []string {
	trimmed := strings.TrimSpace(value)
	list := []string{trimmed}
	token := trimmed
	if words := strings.Fields(value); len(words) == 2 {
		token = words[1]
		list = append(list, token)
	}
	if decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(token, "=")); err == nil {
		if user, password, isBasic := strings.Cut(string(decoded), ":"); isBasic {
			list = append(list, string(decoded), user, password)
		}
	}
	return append(slices.DeleteFunc(list, func(part string) bool { return len(part) < minPartBytes }), value)
}

// inBase64 spells a value alone, and at each of the three alignments that it
// can have in a longer text, less the characters shared with its neighbours.
func inBase64(value string) []string {
	const byteBits, characterBits = 8, 6
	var list []string
	for _, alphabet := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		list = append(list, alphabet.EncodeToString([]byte(value)))
		for shift := range 3 {
			encoded := alphabet.EncodeToString(append(make([]byte, shift), value...))
			first, end := (shift*byteBits+characterBits-1)/characterBits, (shift+len(value))*byteBits/characterBits
			if end-first >= minPartBytes {
				list = append(list, encoded[first:end])
			}
		}
	}
	return list
}

// asLatin1 is a value as the many servers that read headers in Latin-1 have it.
func asLatin1(value string) string {
	var misread []byte
	for _, b := range []byte(value) {
		misread = utf8.AppendRune(misread, rune(b))
	}
	return string(misread)
}
