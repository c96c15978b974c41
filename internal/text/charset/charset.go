// Package charset turns the bytes of a file into text. A byte order mark says
// UTF-8 or UTF-16, and a file without one is UTF-8 unless the user names its
// encoding. Nothing is guessed.
package charset

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader gives a file as UTF-8 with no mark. It leaves the caller to refuse
// what is not text. named is [encoding.Nop] unless the user named an encoding.
func NewReader(file io.Reader, named encoding.Encoding) io.Reader {
	return transform.NewReader(file, unicode.BOMOverride(named.NewDecoder()))
}

// Decode is [NewReader] for a whole file. Its error names the first line that is not text.
func Decode(file []byte, named encoding.Encoding) (string, error) {
	var decoded strings.Builder
	decoded.Grow(len(file))
	if _, err := io.Copy(&decoded, NewReader(bytes.NewReader(file), named)); err != nil {
		return "", err
	}
	text, faults := decoded.String(), "\x00\uFFFD"
	// A decoder writes U+FFFD for what it cannot read, but a UTF-8 file may hold its own.
	if utf8.Valid(file) && strings.Count(text, "\uFFFD") == bytes.Count(file, []byte("\uFFFD")) {
		faults = "\x00"
	}
	if at := strings.IndexAny(text, faults); at >= 0 {
		return "", fmt.Errorf("line %d: this line is not text in the file's encoding; save the file as UTF-8", 1+strings.Count(text[:at], "\n"))
	}
	return strings.TrimLeft(text, "\uFEFF"), nil
}
