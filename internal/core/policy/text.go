package policy

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/text/charset"
)

const (
	maxFileBytes = 256 << 10 // the whole file goes into one commit
	maxMessage   = 1000      // characters; a refusal may quote what it was given
	cutMark      = "… [cut]"
)

// decodeText gives a file as it goes into the log: in UTF-8, with no byte-order mark.
func decodeText(file []byte) (string, error) {
	source, err := charset.Decode(file[:min(len(file), maxFileBytes)], encoding.Nop)
	if max(len(file), len(source)) > maxFileBytes {
		return "", invalid(1, "the file is larger than %d KiB; move data out of it and into records", maxFileBytes>>10)
	}
	if err != nil {
		return "", refuse(refusal.InvalidPolicy, "%v", err)
	}
	if at := strings.IndexFunc(source, isControl); at >= 0 {
		return "", invalid(1+strings.Count(source[:at], "\n"), "this line is not plain text; remove its control characters")
	}
	return source, nil
}

func isControl(c rune) bool { return c < ' ' && c != '\t' && c != '\n' && c != '\r' }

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
