package policy

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

const (
	maxFileBytes = 256 << 10 // the whole file goes into one commit
	maxMessage   = 1000      // characters; a refusal may quote what it was given
	cutMark      = "… [cut]"
)

// decodeText turns a file in UTF-8 or UTF-16 into UTF-8 with no byte-order mark.
func decodeText(file []byte) (string, error) {
	if order := utf16Order(file); order != nil && len(file) <= maxFileBytes {
		file = fromUTF16(file, order)
	}
	if len(file) > maxFileBytes {
		return "", invalid(1, "the file is larger than %d KiB; move data out of it and into records", maxFileBytes>>10)
	}
	source := strings.TrimLeft(string(file), "\uFEFF")
	for i, line := range strings.Split(source, "\n") {
		if !utf8.ValidString(line) || strings.ContainsFunc(line, isControl) {
			return "", invalid(i+1, "this line is not plain text in UTF-8 or UTF-16; remove any control characters and save the file as UTF-8")
		}
	}
	return source, nil
}

func isControl(c rune) bool { return c < ' ' && c != '\t' && c != '\r' }

// utf16Order recognises UTF-16 by its byte-order mark, or by the zero half of
// a first character that is ASCII. It returns nil for anything else.
func utf16Order(file []byte) binary.ByteOrder {
	switch {
	case len(file) < 2:
		return nil
	case bytes.HasPrefix(file, []byte{0xFF, 0xFE}), file[1] == 0:
		return binary.LittleEndian
	case bytes.HasPrefix(file, []byte{0xFE, 0xFF}), file[0] == 0:
		return binary.BigEndian
	}
	return nil
}

// fromUTF16 ends its result with a byte that is not UTF-8 where the file is
// malformed, so that the fault is reported on its line.
func fromUTF16(file []byte, order binary.ByteOrder) []byte {
	var text []byte
	for len(file) >= 2 {
		c, width := rune(order.Uint16(file)), 2
		if utf16.IsSurrogate(c) {
			if len(file) < 4 {
				break
			}
			if c, width = utf16.DecodeRune(c, rune(order.Uint16(file[2:]))), 4; c == utf8.RuneError {
				break
			}
		}
		text, file = utf8.AppendRune(text, c), file[width:]
	}
	if len(file) > 0 {
		text = append(text, 0xFF)
	}
	return text
}

func invalid(line int, format string, args ...any) error {
	return refuse(refusal.InvalidPolicy, "line %d: %s", line, fmt.Sprintf(format, args...))
}

func refuse(code refusal.Code, format string, args ...any) error {
	return refusal.New(code, "%s", clip(fmt.Sprintf(format, args...), maxMessage))
}

// clip returns valid UTF-8 of at most the given number of characters, and
// marks any cut.
func clip(text string, most int) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if utf8.RuneCountInString(text) <= most {
		return text
	}
	return fmt.Sprintf("%.*s%s", most-utf8.RuneCountInString(cutMark), text, cutMark)
}
