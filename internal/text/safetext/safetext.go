// Package safetext makes untrusted text safe to show. A person approves what
// they read, so nothing in it may be invisible, reorder its neighbours, drive
// the terminal or push the rest out of sight. Ordinary text in any script, and
// emoji, are left as they are.
package safetext

import (
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const longRun = 16 // more than ordinary indentation, and too little to fill a line

// Text returns s as one line in which everything can be seen. A hidden
// character becomes an escape such as \n or \u202e, a byte that is not UTF-8
// becomes \xff, and a long run becomes [40 spaces] or [40 × \n].
func Text(s string) string {
	var out strings.Builder
	for at := 0; at < len(s); {
		char, hidden := next(s, at)
		count := 1
		if hidden || char == " " {
			count = repeats(s[at:], char)
		}
		at += count * len(char)
		out.WriteString(run(char, hidden, count))
	}
	return out.String()
}

// Lines is for a file, whose layout matters. It escapes as [Text] does, but
// keeps line ends, tabs and runs of spaces.
func Lines(s string) string {
	var out strings.Builder
	for at := 0; at < len(s); {
		char, hidden := next(s, at)
		layout := char == "\n" || char == "\t" || strings.HasPrefix(s[at:], "\r\n")
		at += len(char)
		out.WriteString(run(char, hidden && !layout, 1))
	}
	return out.String()
}

// JSON returns a valid JSON document with the characters that [Text] would
// escape written as \uXXXX. Its value is unchanged.
func JSON(document string) string {
	var out strings.Builder
	for at := 0; at < len(document); {
		char, hidden := next(document, at)
		at += len(char)
		// In valid JSON, a raw byte below a space is layout between tokens.
		if !hidden || char[0] < ' ' {
			out.WriteString(char)
			continue
		}
		for _, unit := range utf16.Encode([]rune(char)) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

func repeats(s, char string) int {
	for count := 0; ; count++ {
		_, size := utf8.DecodeRuneInString(s)
		if s[:size] != char {
			return count
		}
		s = s[size:]
	}
}

func run(char string, hidden bool, count int) string {
	if hidden {
		char = escape(char)
	}
	switch {
	case count < longRun:
		return strings.Repeat(char, count)
	case hidden:
		return fmt.Sprintf("[%d × %s]", count, char)
	}
	return fmt.Sprintf("[%d spaces]", count)
}

func escape(char string) string {
	r, _ := utf8.DecodeRuneInString(char)
	switch {
	case !utf8.ValidString(char):
		return fmt.Sprintf(`\x%02x`, char[0])
	case r == '\n':
		return `\n`
	case r == '\r':
		return `\r`
	case r == '\t':
		return `\t`
	case r > 0xffff:
		return fmt.Sprintf(`\U%08x`, r)
	}
	return fmt.Sprintf(`\u%04x`, r)
}
