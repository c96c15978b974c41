package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/countersign-ledger/countersign/internal/text/wildcard"
)

const (
	// leftOut stands for the body of a here-document.
	leftOut = "(private)"
	// unread ends a concealed line of which some part could not be read.
	unread = "\n# Some of this line could not be read."
)

// Conceal returns a line without the bodies of its here-documents, or false if it has none.
// A substitution in a body stays, since it runs. Where a line cannot be parsed, all
// that follows the next line with a << is taken for a body.
func Conceal(line string) (concealed string, found bool) {
	if concealed = withoutBodies(line, 0); concealed == line {
		return line, false
	}
	if slices.ContainsFunc(Parse(line), (*Command).unreadable) {
		concealed += unread
	}
	return concealed, true
}

// ParseConcealed is [Parse] for what [Conceal] gave. Some command is always
// unsettled, so that nothing allows a line which it has not seen whole.
func ParseConcealed(concealed string) []*Command {
	line, doubted := strings.CutSuffix(concealed, unread)
	commands := Parse(line)
	switch {
	case doubted:
		commands = slices.DeleteFunc(commands, (*Command).unreadable)
		return append(commands, Unreadable(line, "it is too large, does not parse, or could be read in two ways")...)
	case !slices.ContainsFunc(commands, func(c *Command) bool { return c.Unsettled != "" }):
		commands[0].unsettle(redirects)
	}
	return commands
}

func (c *Command) unreadable() bool { return c.opaque && len(c.Words) == 0 }

func withoutBodies(source string, depth int) string {
	if !strings.Contains(source, "<<") {
		return source
	}
	file, parsed := &syntax.File{}, 0
	if depth <= MaxDepth && len(source) <= MaxBytes && brackets(source) <= MaxBrackets {
		file, parsed = parseWhatRuns(source)
	}
	rest := source[parsed:]
	if at := strings.Index(rest, "<<"); at >= 0 {
		if first, body, _ := strings.Cut(rest[at:], "\n"); body != "" {
			rest = rest[:at] + first + "\n" + leftOut
		}
	}
	return concealer{source, depth}.text(file, 0, parsed) + rest
}

type concealer struct {
	source string
	depth  int
}

// change replaces a part of the source.
type change struct {
	from, to int
	text     string
}

// text gives the part of the source that holds a node, with the bodies in it left out.
func (c concealer) text(node syntax.Node, from, to int) string {
	changes := c.changes(node)
	slices.SortStableFunc(changes, func(a, b change) int { return a.from - b.from })
	var text strings.Builder
	for _, next := range changes {
		if next.from >= from && next.from <= to {
			text.WriteString(c.source[from:next.from] + next.text)
			from = min(next.to, to)
		}
	}
	return text.String() + c.source[from:to]
}

func (c concealer) changes(node syntax.Node) (list []change) {
	scripts := map[*syntax.Word]bool{}
	syntax.Walk(node, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Redirect:
			if n.Hdoc != nil {
				list = append(list, c.body(n.Hdoc))
				return false
			}
		case *syntax.CallExpr:
			if at := slices.IndexFunc(n.Args, takesScripts); at >= 0 {
				for _, word := range n.Args[at+1:] {
					scripts[word] = true
				}
			}
		case *syntax.Word:
			if scripts[n] {
				changed := c.script(n)
				list = append(list, changed...)
				return changed == nil
			}
		}
		return true
	})
	return list
}

func takesScripts(word *syntax.Word) bool {
	words, _ := expand(word)
	name := wildcard.Fold(path.Base(words[0].Text))
	return name == "ssh" || slices.Contains(shells, name) || slices.Contains(runners, name)
}

// body replaces whole lines. The parser's range goes on to the end of the line that closes them.
func (c concealer) body(word *syntax.Word) change {
	from, end := c.offset(word.Pos()), c.offset(word.End())
	from = strings.LastIndex(c.source[:from], "\n") + 1
	to := max(from, strings.LastIndex(c.source[:end], "\n")+1)
	return change{from, to, leftOut + c.substitutions(word) + "\n"}
}

// script conceals within a word that another shell may read, as that of sh -c.
func (c concealer) script(word *syntax.Word) []change {
	words, _ := expand(word)
	script := strings.ReplaceAll(words[0].Text, wildcard.Star, "${_}")
	concealed := withoutBodies(script, c.depth+1)
	if concealed == script {
		return nil
	}
	text := "'" + strings.ReplaceAll(concealed, "'", `'\''`) + "'"
	if !words[0].exact() {
		text += "\"\n${_}" + c.substitutions(word) + `"` // so that it is still not known what the script is
	}
	return []change{{c.offset(word.Pos()), c.offset(word.End()), text}}
}

// substitutions gives those of a word, each after a space.
func (c concealer) substitutions(word *syntax.Word) string {
	var kept strings.Builder
	syntax.Walk(word, func(n syntax.Node) bool {
		_, runs := n.(*syntax.CmdSubst)
		if runs {
			kept.WriteString(" " + c.text(n, c.offset(n.Pos()), c.offset(n.End())))
		}
		return !runs
	})
	return kept.String()
}

func (c concealer) offset(at syntax.Pos) int { return min(int(at.Offset()), len(c.source)) }
