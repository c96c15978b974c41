// Package fold writes text as a search compares it: without case, accents or
// variant forms, so that "Søren MÜLLER" meets "soren muller".
package fold

import (
	"encoding/binary"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// String is the folded form of some text. What is not UTF-8 becomes U+FFFD.
func String(text string) string { return string(Append(nil, text)) }

// Append adds the folded form of some text to a buffer. It takes ASCII eight
// bytes at a time, since that is most of what a search reads.
func Append(to []byte, text string) []byte {
	const each = 0x0101010101010101 // a byte, in each of eight
	for text != "" {
		if len(text) >= 8 {
			if eight := binary.LittleEndian.Uint64([]byte(text[:8])); eight&(0x80*each) == 0 {
				// The sums set the top bit of the bytes from A on, and of those past Z.
				capitals := (eight + (0x80-'A')*each) &^ (eight + (0x7f-'Z')*each) & (0x80 * each)
				to, text = binary.LittleEndian.AppendUint64(to, eight|capitals>>2), text[8:]
				continue
			}
		}
		r, size := utf8.DecodeRuneInString(text)
		switch text = text[size:]; {
		case 'A' <= r && r <= 'Z':
			to = append(to, byte(r)-'A'+'a')
		case r < utf8.RuneSelf:
			to = append(to, byte(r))
		case r < 1<<16:
			to = append(to, pages[r>>8]()[r&0xff]...)
		default:
			to = append(to, ofRune(r)...)
		}
	}
	return to
}

// pages remember the forms of each 256 characters, since a search folds every order.
var pages [256]func() *[256]string

func init() {
	for number := range pages {
		pages[number] = sync.OnceValue(func() *[256]string {
			var page [256]string
			for i := range page {
				page[i] = ofRune(rune(number<<8 | i))
			}
			return &page
		})
	}
}

// spelled are the letters and quotes that people type otherwise, and that Unicode does not decompose.
var spelled = map[rune]string{
	'ß': "ss", 'æ': "ae", 'œ': "oe", 'ø': "o", 'ł': "l", 'đ': "d", 'ð': "d", 'þ': "th", 'ħ': "h",
	'‘': "'", '’': "'", '“': `"`, '”': `"`,
}

// ofRune drops only the accents of Latin, Greek and Cyrillic. In other scripts a mark is part of the spelling.
func ofRune(r rune) string {
	var form strings.Builder
	for _, part := range norm.NFKD.String(string(r)) {
		if part >= 0x300 && part <= 0x36f {
			continue
		}
		part = unicode.ToLower(unicode.ToUpper(part)) // so that letters with two lower forms meet
		if letters, found := spelled[part]; found {
			form.WriteString(letters)
		} else {
			form.WriteRune(part)
		}
	}
	return form.String()
}
