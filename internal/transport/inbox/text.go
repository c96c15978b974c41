package inbox

import (
	"html"
	"html/template"
	"regexp"
	"strings"

	"github.com/countersign-ledger/countersign/internal/text/safetext"
)

var (
	// Text is cut at the two characters that open an escape, so that one which
	// the agent merely typed is never marked as real.
	pieces  = regexp.MustCompile(`[\\\[]|[^\\\[]+`)
	escapes = regexp.MustCompile(`\[\d+ [^\]]+\]|\\(?:u[0-9a-f]{4}|U[0-9a-f]{8}|x[0-9a-f]{2}|[nrt])`)
)

// text shows untrusted text whole, with its escapes marked, and isolated so
// that its direction cannot reorder what is around it.
func text(s string) template.HTML {
	return template.HTML("<bdi>" + marked(s) + "</bdi>") //nolint:gosec // marked escapes every piece
}

// marked is the HTML of [text], for a place that isolates it already.
func marked(s string) string {
	if safetext.Text(s) == s {
		return html.EscapeString(s)
	}
	var out strings.Builder
	for _, piece := range pieces.FindAllString(s, -1) {
		shown := html.EscapeString(safetext.Text(piece))
		if shown != piece {
			shown = escapes.ReplaceAllString(shown, "<mark>$0</mark>")
		}
		out.WriteString(shown)
	}
	return out.String()
}
