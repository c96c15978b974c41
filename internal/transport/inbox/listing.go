package inbox

import (
	"fmt"
	"html/template"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/countersign-ledger/countersign/internal/text/linediff"
)

const (
	// maxIndent is the most leading space that is drawn. More is padding, and is counted.
	maxIndent = 64
	// longGap is how many empty lines in a row are counted, where drawn they would hide what follows.
	longGap = 8
)

// codeBlock is text shown line by line. A line that wraps has one number or sign, so
// it cannot pass for two.
type codeBlock struct {
	Lines, Added, Removed int
	// Compares says that its lines have signs, and not numbers.
	Compares bool
	// Patch says that the signs are an agent's own. They need not count all that it changes, such as a file deleted.
	Patch bool
	// aligned draws every run of spaces, for a file that is no agent's.
	aligned bool
	rows    strings.Builder
}

// Rows are the items of its list.
func (l *codeBlock) Rows() template.HTML {
	return template.HTML(l.rows.String()) //nolint:gosec // all text in it has been through marked
}

// codeLine is one line, with the bytes of it that differ from the line opposite, if that is known.
type codeLine struct {
	class, sign, text string
	from, to          int
	// anchor marks the line that a link to a rule leads to.
	anchor bool
}

// linesOf ends with an empty line where the text ends with a line end, so no two texts look alike.
func linesOf(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(text, "\n")
}

func codeListing(text string) *codeBlock {
	lines := linesOf(text)
	rows := make([]codeLine, len(lines))
	for i, line := range lines {
		rows[i].text = line
	}
	return new(codeBlock).add(rows)
}

func editListing(old, next string) *codeBlock {
	return (&codeBlock{Compares: true}).add(comparedRows(linediff.Compare(linesOf(old), linesOf(next))))
}

func comparedRows(lines []linediff.Line) []codeLine {
	rows := make([]codeLine, len(lines))
	for i, line := range lines {
		rows[i] = lineWith(line.Op, line.Text)
	}
	return rows
}

func lineWith(op linediff.Op, text string) codeLine {
	switch op {
	case linediff.Added:
		return codeLine{class: "added", sign: "+", text: text}
	case linediff.Removed:
		return codeLine{class: "removed", sign: "-", text: text}
	case linediff.Kept:
	}
	return codeLine{sign: " ", text: text}
}

// patchListing only colours a patch, whose every line stays as it was written. Coding
// agents trim a line before they look for a heading in it, so an indented one stands out too.
func patchListing(patch string) *codeBlock {
	var rows []codeLine
	lines := linesOf(patch)
	for i, line := range lines {
		trimmed := strings.TrimLeftFunc(line, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' })
		switch {
		case line == "":
			rows = append(rows, codeLine{})
		case strings.HasPrefix(line, "@@"):
			rows = append(rows, codeLine{class: "place", text: line})
		case strings.HasPrefix(trimmed, "***") || !strings.Contains("+- ", line[:1]) || namesFile(lines[i:]) || namesFile(lines[max(i-1, 0):]):
			rows = append(rows, codeLine{class: "heading", text: line})
		default:
			rows = append(rows, lineWith(linediff.Op(line[0]), line[1:]))
		}
	}
	return (&codeBlock{Compares: true, Patch: true}).add(rows)
}

// namesFile reports whether lines begin with the two that name a file in a unified diff.
func namesFile(lines []string) bool {
	return len(lines) > 1 && strings.HasPrefix(lines[0], "--- ") && strings.HasPrefix(lines[1], "+++ ")
}

func (l *codeBlock) add(rows []codeLine) *codeBlock {
	pairUp(rows)
	for len(rows) > 0 {
		r, count := rows[0], 1
		if gap := runOf(rows[:min(len(rows), longGap)], r.sameGap); gap == longGap {
			count = runOf(rows, r.sameGap)
		}
		l.write(r, count)
		rows = rows[count:]
	}
	return l
}

func (r codeLine) sameGap(other codeLine) bool { return r.text == "" && other == r }

func runOf(rows []codeLine, counts func(codeLine) bool) (n int) {
	for n < len(rows) && counts(rows[n]) {
		n++
	}
	return n
}

func (l *codeBlock) write(r codeLine, count int) {
	out := &l.rows
	out.WriteString("<li")
	if r.class != "" {
		out.WriteString(` class="` + r.class + `"`)
	}
	if r.anchor {
		out.WriteString(` id="rule"`)
	}
	if l.Compares {
		out.WriteString("><span>" + r.sign + "</span>")
	} else {
		fmt.Fprintf(out, ` data-line="%d">`, l.Lines+1)
	}
	out.WriteString("<code>")
	if count > 1 {
		fmt.Fprintf(out, "<mark>[%d empty lines]</mark>", count)
	} else {
		r.writeText(out, l.marked)
	}
	out.WriteString("</code></li>\n")
	switch l.Lines += count; r.sign {
	case "+":
		l.Added += count
	case "-":
		l.Removed += count
	}
}

func (l *codeBlock) marked(text string) string {
	if !l.aligned {
		return marked(text)
	}
	words := strings.Split(text, " ")
	for i, word := range words {
		words[i] = marked(word)
	}
	return strings.Join(words, " ")
}

// writeText draws indentation, with its tabs, and marks the spaces that end a line.
func (r codeLine) writeText(out *strings.Builder, marked func(string) string) {
	start := len(r.text) - len(strings.TrimLeft(r.text, " \t"))
	end := max(len(strings.TrimRight(r.text, " ")), start)
	if indent := r.text[:start]; start == len(r.text) || start+3*strings.Count(indent, "\t") > maxIndent {
		start, end = 0, len(strings.TrimRight(r.text, " "))
	}
	out.WriteString(strings.ReplaceAll(r.text[:start], "\t", "<i>\t</i>"))
	if from, to := max(r.from, start), min(r.to, end); from < to {
		out.WriteString(marked(r.text[start:from]) + "<b>" + marked(r.text[from:to]) + "</b>" + marked(r.text[to:end]))
	} else {
		out.WriteString(marked(r.text[start:end]))
	}
	if end < len(r.text) {
		out.WriteString("<mark>" + marked(r.text[end:]) + "</mark>")
	}
}

// pairUp finds what differs within lines, where as many are added as were just removed.
func pairUp(rows []codeLine) {
	for len(rows) > 0 {
		removed := runOf(rows, func(r codeLine) bool { return r.sign == "-" })
		added := runOf(rows[removed:], func(r codeLine) bool { return r.sign == "+" })
		for i := 0; i < removed && removed == added; i++ {
			markDifference(&rows[i], &rows[removed+i])
		}
		rows = rows[max(removed+added, 1):]
	}
}

// markDifference leaves out the whole words with which two lines both begin and end.
func markDifference(a, b *codeLine) {
	shortest := min(len(a.text), len(b.text))
	head, tail := 0, 0
	for head < shortest && a.text[head] == b.text[head] {
		head++
	}
	for head > 0 && (!mayCut(a.text, head) || !mayCut(b.text, head)) {
		head--
	}
	for tail < shortest-head && a.text[len(a.text)-1-tail] == b.text[len(b.text)-1-tail] {
		tail++
	}
	for tail > 0 && (!mayCut(a.text, len(a.text)-tail) || !mayCut(b.text, len(b.text)-tail)) {
		tail--
	}
	if strings.TrimSpace(a.text[:head]+a.text[len(a.text)-tail:]) != "" {
		a.from, a.to, b.from, b.to = head, len(a.text)-tail, head, len(b.text)-tail
	}
}

// mayCut is true only between ASCII characters, since whether another is hidden depends on its neighbours.
func mayCut(s string, at int) bool {
	if at == 0 || at == len(s) {
		return true
	}
	inWord := func(c byte) bool { return c == '_' || unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c)) }
	before, after := s[at-1], s[at]
	return before < utf8.RuneSelf && after < utf8.RuneSelf && before != after && (!inWord(before) || !inWord(after))
}
