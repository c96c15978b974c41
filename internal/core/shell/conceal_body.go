package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// leftOut stands for the body of a here-document.
const leftOut = "(private)"

// body replaces whole lines. The parser's range goes on to the end of the line that closes them.
func (c concealer) body(word *syntax.Word) change {
	from, end := c.offset(word.Pos()), c.offset(word.End())
	from = strings.LastIndex(c.source[:from], "\n") + 1
	to := max(from, strings.LastIndex(c.source[:end], "\n")+1)
	return change{from, to, leftOut + c.substitutions(word, " ") + "\n"}
}

// reopened mends the first here-document that the parser closes within a line, as at $(date)EOF.
// A shell reads on, to a line that has only the closing word or else to the end.
func (c concealer) reopened(file *syntax.File) (source string, found bool) {
	at, closing := len(c.source), ""
	for node := range syntax.Preorder(file) {
		if r, ok := node.(*syntax.Redirect); ok && r.Hdoc != nil {
			if last := lastExpansion(r.Hdoc.Parts); last != nil && c.offset(last.End()) < at {
				at, closing, found = c.offset(last.End()), "\n"+r.Word.Lit(), true
			}
		}
	}
	if !found {
		return "", false
	}
	source = c.source[:at] + "." + c.source[at:]
	if _, parsed := parseWhatRuns(source); parsed <= at {
		source += closing
	}
	return source, true
}

// lastExpansion returns the one that ends a body, if nothing but tabs follows it.
func lastExpansion(parts []syntax.WordPart) syntax.WordPart {
	for i := len(parts) - 1; i >= 0; i-- {
		text, plain := parts[i].(*syntax.Lit)
		if !plain {
			return parts[i]
		}
		if strings.Trim(text.Value, "\t") != "" {
			break
		}
	}
	return nil
}
