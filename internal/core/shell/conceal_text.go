package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// textLeftOut stands for a credential, or the text of echo, printf or a here-string. Its $ leaves
// the command unsettled, for every release that reads the log.
const textLeftOut = `$"` + leftOut + `"`

var (
	// beginsText finds where text could begin, in what cannot be parsed.
	beginsText = regexp.MustCompile(`\b(echo|printf)[ \t]+|<<<[ \t]*`)
	echoOption = regexp.MustCompile(`^-[neE]+$`)
	operator   = regexp.MustCompile(`^[;&|<>]+$`)
	// carriers run the rest of their words somewhere else.
	carriers  = strings.Fields("ssh docker podman kubectl")
	plainName = regexp.MustCompile(`^[\w./~-]+$`)
)

func (how Concealment) standIn() string {
	if how.InDoubt {
		return textLeftOut + "${_}"
	}
	return textLeftOut
}

func (how Concealment) keeps(word *syntax.Word) bool {
	words, settled := expand(word)
	return settled && len(words) == 1 && how.keepsName(words[0].Text)
}

func (how Concealment) keepsName(text string) bool {
	return how.Keeps != nil && plainName.MatchString(text) && how.Keeps(text)
}

func mayHaveText(source string) bool {
	return strings.Contains(source, "echo") || strings.Contains(source, "printf")
}

// handsOn returns how far into the source a node sends output to a file or a program, if it does.
func (c concealer) handsOn(node syntax.Node) (until int) {
	switch n := node.(type) {
	case *syntax.CmdSubst, *syntax.ProcSubst, *syntax.FuncDecl, *syntax.CoprocClause:
		return c.offset(n.End())
	case *syntax.BinaryCmd:
		if isPipe(n) {
			return c.offset(n.OpPos)
		}
	case *syntax.Stmt:
		if !slices.ContainsFunc(n.Redirs, c.diverts) {
			return 0
		}
		if call, ok := n.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() == "exec" {
			return len(c.source)
		}
		return c.offset(n.End())
	}
	return 0
}

func isPipe(c *syntax.BinaryCmd) bool { return c.Op == syntax.Pipe || c.Op == syntax.PipeAll }

// diverts reports whether a redirection could send output elsewhere than to the caller.
func (c concealer) diverts(r *syntax.Redirect) bool {
	words, _ := expand(r.Word)
	return strings.Contains(r.Op.String(), ">") && !(&parser{source: c.source}).harmless(r, words[0])
}

// handedText returns the words that a command prints to a file or a program.
func (how Concealment) handedText(args []*syntax.Word, handedOn bool) (text []*syntax.Word) {
	words := make([]Word, len(args))
	for i, arg := range args {
		expanded, _ := expand(arg)
		words[i] = expanded[0]
	}
	if handedOn {
		text = printed(args, words)
	}
	if text == nil && !how.OnlyText {
		text = carried(args, words, handedOn)
	}
	return text
}

// carried returns the words that follow an echo or printf among those of a program such as xargs or ssh.
// They end at a quoted operator, which is for the other shell.
func carried(args []*syntax.Word, words []Word, handedOn bool) (text []*syntax.Word) {
	carries, prints := false, false
	for i, w := range words {
		switch name := path.Base(w.Text); {
		case operator.MatchString(w.Text):
			prints, handedOn = false, handedOn || strings.ContainsAny(w.Text, ">|")
		case !prints:
			prints = carries && (name == "echo" || name == "printf")
			carries = carries || slices.Contains(carriers, name) || slices.Contains(runners, name)
		case !echoOption.MatchString(w.Text):
			text = append(text, args[i])
		}
	}
	if !handedOn {
		return nil
	}
	return text
}

// printed returns the words that a command prints, if it is surely echo or printf, or a wrapper of one.
// Any doubt leaves the words, since they could be another command's.
func printed(args []*syntax.Word, words []Word) []*syntax.Word {
	for from, at := 0, 0; at < len(words); {
		name := path.Base(words[at].Text)
		w, wraps := wrappers[name]
		switch {
		case slices.ContainsFunc(words[from:at+1], func(w Word) bool { return !w.exact() }):
			return nil
		case strings.Contains(words[at].Text, "="): // a wrapper's assignment
			from, at = at, at+1
		case name == "echo" || name == "printf":
			for at++; at < len(words) && echoOption.MatchString(words[at].Text); {
				at++
			}
			return args[at:]
		case wraps:
			skipped, known := w.skip(words[at:])
			if !known {
				return nil
			}
			from, at = at, at+skipped
		default:
			return nil
		}
	}
	return nil
}

// hasText reports whether a word has more than variables and substitutions.
func hasText(parts []syntax.WordPart) bool {
	return slices.ContainsFunc(parts, func(part syntax.WordPart) bool {
		switch part := part.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst:
			return false
		case *syntax.ParamExp:
			return part.Exp != nil || part.Repl != nil
		case *syntax.SglQuoted:
			return part.Value != ""
		case *syntax.DblQuoted:
			return hasText(part.Parts)
		}
		return true
	})
}

// withoutText adds the change for a word of text. Words that follow each other become one, so their number is not told.
func (c concealer) withoutText(list []change, word *syntax.Word) []change {
	from, to, kept := c.offset(word.Pos()), c.offset(word.End()), c.substitutions(word, "")
	if last := len(list) - 1; last >= 0 && kept == "" && list[last].text == c.standIn() &&
		list[last].to <= from && strings.Trim(c.source[list[last].to:from], " \t") == "" {
		list[last].to = to
		return list
	}
	return append(list, change{from, to, c.standIn() + kept})
}
