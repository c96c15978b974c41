package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/countersign-ledger/countersign/internal/text/wildcard"
)

// unread ends a concealed line of which some part could not be read.
const unread = "\n# Some of this line could not be read."

// Concealment says how much of a line is left out. The zero value leaves out all that can be.
type Concealment struct {
	// OnlyBodies leaves all but the bodies of here-documents.
	OnlyBodies bool
	// OnlyText leaves credentials, and an echo that another program is told to run.
	OnlyText bool
	// InDoubt has rules take each text that is left out for any words at all.
	InDoubt bool
	// Keeps, if there is one, picks the names of files that stay though they are text.
	Keeps func(name string) bool
}

// Conceal returns a line without its credentials and the text that it hands to a file or a program, or false
// if it has none. That text is the body of a here-document, a here-string, and the words of an echo or
// printf whose output is redirected, piped or substituted. A substitution in them stays, since
// it runs. Where a line cannot be parsed, all that follows the start of such text is left out.
func (how Concealment) Conceal(line string) (concealed string, found bool) {
	var doubted bool
	how.OnlyText = how.OnlyText || how.OnlyBodies
	if concealed = (concealer{Concealment: how, source: line, doubted: &doubted}).conceal(); concealed == line {
		return line, false
	}
	if doubted || slices.ContainsFunc(Parse(line), (*Command).unreadable) {
		concealed += unread
	}
	return concealed, true
}

// ParseConcealed is [Parse] for what [Concealment.Conceal] gave. Some command is always
// unsettled, so that nothing allows a line which it has not seen whole.
func ParseConcealed(concealed string) []*Command {
	line, doubted := strings.CutSuffix(concealed, unread)
	commands := Parse(line)
	for _, c := range commands {
		if c.Unsettled == usesVariable && strings.Contains(c.Text, textLeftOut) {
			c.Unsettled = "it hands on text that stays out of the log"
		}
	}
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

func (c concealer) conceal() string {
	source := c.source
	if c.OnlyText && !strings.Contains(source, "<<") && (c.OnlyBodies || !mayHaveText(source)) {
		return source
	}
	file, parsed := &syntax.File{}, 0
	if c.depth <= MaxDepth && fits(source) {
		file, parsed = parseWhatRuns(source)
	}
	if mended, found := c.reopened(file); found {
		c.source, c.depth, *c.doubted = mended, c.depth+1, true
		return c.conceal()
	}
	rest := source[parsed:]
	if at := strings.Index(rest, "<<"); at >= 0 {
		if first, body, _ := strings.Cut(rest[at:], "\n"); body != "" {
			rest = rest[:at] + first + "\n" + leftOut
		}
	}
	if !fits(source) && fits(rest) {
		c.source = rest // so that the commands before a large body are still read
		return c.conceal()
	}
	if !c.OnlyBodies {
		rest = c.cut(rest, beginsText)
	}
	if !c.OnlyText && rest != "" {
		if len(rest) > MaxBytes {
			rest = strings.ToValidUTF8(rest[:MaxBytes], "") + c.standIn() // which bounds the search
		}
		rest = c.cut(rest, beginsCredential())
	}
	return c.text(file, 0, parsed) + rest
}

// cut leaves out all that follows the first match.
func (c concealer) cut(text string, begins *regexp.Regexp) string {
	if at := begins.FindStringIndex(text); at != nil && at[1] < len(text) {
		return text[:at[1]] + c.standIn()
	}
	return text
}

func fits(source string) bool { return len(source) <= MaxBytes && brackets(source) <= MaxBrackets }

type concealer struct {
	Concealment
	source string
	depth  int
	// handedOn says that the output of the whole source goes to a file or a program.
	handedOn bool
	// doubted is set if [Parse] reads some of the line otherwise than a shell.
	doubted *bool
}

// change replaces a part of the source.
type change struct {
	from, to int
	text     string
}

// text gives the part of the source that holds a node, with what is private in it left out.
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
	scripts, texts, held := map[*syntax.Word]bool{}, map[*syntax.Word]bool{}, secrets{}
	handedUntil := 0
	handedOn := func(n syntax.Node) bool { return c.handedOn || c.offset(n.Pos()) < handedUntil }
	syntax.Walk(node, func(n syntax.Node) bool {
		handedUntil = max(handedUntil, c.handsOn(n))
		switch n := n.(type) {
		case *syntax.Redirect:
			if n.Hdoc != nil {
				list = append(list, c.body(n.Hdoc))
				return false
			}
			texts[n.Word] = n.Op == syntax.WordHdoc
		case *syntax.DeclClause:
			if !c.OnlyText {
				held.note(n.Args, nil)
			}
		case *syntax.CallExpr:
			if !c.OnlyText {
				held.note(n.Assigns, n.Args)
			}
			for _, word := range c.handedText(n.Args, handedOn(n)) {
				texts[word] = true
			}
			if at := slices.IndexFunc(n.Args, takesScripts); at >= 0 {
				for _, word := range n.Args[at+1:] {
					scripts[word] = true
				}
			}
		case *syntax.Word:
			if texts[n] && !c.OnlyBodies && hasText(n.Parts) && !c.keeps(n) {
				list = c.withoutText(list, n)
				return false
			}
			var changed []change
			if s, found := held[n]; found && (!scripts[n] || !s.mayBeScript()) {
				changed = []change{c.withoutCredentials(n, s)}
			} else if scripts[n] {
				changed = c.script(n, handedOn(n))
			}
			list = append(list, changed...)
			return changed == nil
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

// script conceals within a word that another shell may read, as that of sh -c.
func (c concealer) script(word *syntax.Word, handedOn bool) []change {
	words, _ := expand(word)
	script := strings.ReplaceAll(words[0].Text, wildcard.Star, "${_}")
	how := c.Concealment
	how.OnlyBodies = how.OnlyBodies || len(words) > 1                                      // the other words that braces give would be lost
	how.OnlyText = how.OnlyText || how.OnlyBodies || !strings.ContainsAny(script, " \t\n") // ssh -o A=b sets no variable
	concealed := concealer{how, script, c.depth + 1, handedOn, c.doubted}.conceal()
	if concealed == script {
		return nil
	}
	text := quote(concealed)
	if !words[0].exact() {
		text += "\"\n${_}" + c.substitutions(word, " ") + `"` // so that it is still not known what the script is
	}
	return []change{{c.offset(word.Pos()), c.offset(word.End()), text}}
}

// substitutions gives those of a word, each after a separator.
func (c concealer) substitutions(word *syntax.Word, separator string) string {
	var kept strings.Builder
	syntax.Walk(word, func(n syntax.Node) bool {
		switch n.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst:
			kept.WriteString(separator + c.text(n, c.offset(n.Pos()), c.offset(n.End())))
			return false
		}
		return true
	})
	return kept.String()
}

func (c concealer) offset(at syntax.Pos) int { return min(int(at.Offset()), len(c.source)) }
