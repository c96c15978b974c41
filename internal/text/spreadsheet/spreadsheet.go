// Package spreadsheet writes CSV for spreadsheets, so that text stays text in one.
package spreadsheet

import (
	"bufio"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/countersign-ledger/countersign/internal/text/safetext"
)

const (
	// Excel puts what follows a cell's 32,767th character in other cells. None takes less than a byte.
	maxCellBytes = 32_000
	cutMark      = " [cut short]"
)

// Writer writes rows. It keeps its first error for [Writer.Flush].
type Writer struct{ out *bufio.Writer }

// NewWriter begins a file with the byte order mark that tells Excel that it is UTF-8.
func NewWriter(w io.Writer) Writer {
	out := bufio.NewWriter(w)
	_, _ = out.WriteString("\uFEFF")
	return Writer{out}
}

// Write adds a row. Unlike encoding/csv it quotes a cell that has a semicolon, at
// which a spreadsheet may otherwise split it.
func (w Writer) Write(cells []string) {
	for i, cell := range cells {
		if i > 0 {
			_ = w.out.WriteByte(',')
		}
		if strings.ContainsAny(cell, ",;\"\t\r\n") || strings.HasPrefix(cell, " ") {
			cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
		_, _ = w.out.WriteString(cell)
	}
	_ = w.out.WriteByte('\n')
}

// Flush passes on all that was written.
func (w Writer) Flush() error { return w.out.Flush() }

var (
	// converted is how a formula, number, date, error or truth value begins.
	converted = regexp.MustCompile(`(?i)^[\pZ"]*([-−=+@#'(.,%\p{Sc}\p{Nd}]|(true|false)\pZ*$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\pL{0,6}[-./ ]*\d[-\d./, ]*$)`)
	// hexWord has a letter that no number has.
	hexWord = regexp.MustCompile(`^[0-9a-f]{6,}[a-df][0-9a-f]*$`)
	// afterSemicolon begins a cell of its own where the semicolon separates cells.
	afterSemicolon = regexp.MustCompile(`;([\pZ"]*[-−=+@＝＋－＠﹦﹢﹣﹫])`)
)

// Text is a cell of one line. It shows hidden characters as escapes, and puts an
// apostrophe before whatever a spreadsheet would not take as text.
func Text(text string) string {
	text = safetext.Text(text)
	if strings.Contains(text, ";") {
		text = afterSemicolon.ReplaceAllString(text, ";'$1")
	}
	if len(text) > maxCellBytes {
		text = strings.ToValidUTF8(text[:maxCellBytes], "") + cutMark
	}
	if converted.MatchString(norm.NFKC.String(text)) && !hexWord.MatchString(text) {
		return "'" + text
	}
	return text
}

// Unmarked drops the apostrophe that marks a cell as text.
func Unmarked(cell string) string { return strings.TrimPrefix(cell, "'") }
