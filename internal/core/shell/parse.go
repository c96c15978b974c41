// Package shell takes a shell line apart into the simple commands that it could
// run, and matches them against patterns. It runs nothing and expands no
// variable. Whatever it does not know to be plain, it marks as unsettled.
package shell

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// The limits of a line. Past any of them it is not judged command by command.
const (
	MaxBytes    = 32 << 10
	MaxDepth    = 16
	MaxCommands = 100
	MaxWords    = 2000
	// MaxBrackets bounds the opening brackets of any kind, quoted or not, and so how deep the parser can go.
	MaxBrackets = 2000
)

// Command is one simple command, or a part of the line that is something else.
type Command struct {
	// Text is as the line has it.
	Text  string
	Words []Word
	// Unsettled says why the text does not settle what it does, as in "it sets a variable".
	Unsettled string

	// opaque says that it could be any command, and runsAny that any word could begin one.
	opaque, runsAny bool
	// piped says that its input is surely another command's output.
	piped bool
	// within is the command that runs it, such as timeout, whose last words are its own.
	within *Command
	// own is how many of the words are neither a command nor a script that it runs.
	own        int
	redirected []Word
	from       routes
}

const (
	usesVariable = "it uses a variable, a substitution or another expansion"
	setsVariable = "it sets a variable"
	redirects    = "it redirects to or from a file, or a here-document"
)

// Parse returns the commands of a line for bash, in order. There is at least one.
func Parse(line string) []*Command {
	p := &parser{}
	p.script(line, likeBash, routes{{}})
	switch {
	case p.tooMuch != "":
		return Unreadable(line, p.tooMuch)
	case len(p.commands) == 0:
		return Unreadable(line, "it holds no command")
	}
	return p.commands
}

// Unreadable stands for a line of which nothing is known.
func Unreadable(text, why string) []*Command {
	return []*Command{{Text: text, Unsettled: why, opaque: true}}
}

// dialect is what is known of the shell that reads a script. Every script is
// parsed as bash, since sh may be bash, and what only bash has is mostly unsettled.
type dialect int

const (
	likeBash dialect = iota
	maybeBash
)

type parser struct {
	commands []*Command
	// source and language are those of the script in hand.
	source       string
	language     dialect
	depth, words int
	tooMuch      string
}

func (p *parser) limit(used, most int, what string) {
	if used > most && p.tooMuch == "" {
		p.tooMuch = fmt.Sprintf("it has more than %d %s", most, what)
	}
}

func (p *parser) add(c *Command) *Command {
	p.commands = append(p.commands, c)
	p.limit(len(p.commands), MaxCommands, "commands")
	return c
}

func (c *Command) unsettle(why string) { c.Unsettled = cmp.Or(c.Unsettled, why) }

// nest goes one level in, and returns the way out.
func (p *parser) nest() func() {
	p.depth++
	p.limit(p.depth, MaxDepth+1, "levels of nesting")
	return func() { p.depth-- }
}

// joinsOddly finds a backslash that ends a line within a word, or after what may
// be a comment. Shells and parsers disagree on both.
var joinsOddly = regexp.MustCompile(`([^ \t]|#.*)\\\n`)

func (p *parser) script(source string, language dialect, from routes) {
	defer p.nest()()
	p.limit(len(source), MaxBytes, "bytes")
	if p.tooMuch == "" {
		p.limit(brackets(source), MaxBrackets, "opening brackets")
	}
	if p.tooMuch != "" {
		return
	}
	defer func(source string, language dialect) { p.source, p.language = source, language }(p.source, p.language)
	p.source, p.language = source, language
	var doubt string
	if strings.ContainsFunc(source, func(c rune) bool { return unicode.IsControl(c) && c != '\n' && c != '\t' }) ||
		strings.Contains(source, "\\\n") && joinsOddly.MatchString(source) {
		doubt = "it has a control character, or a backslash that joins two lines with no space before it"
	}
	file, parsed := parseWhatRuns(source)
	if parsed < len(source) {
		doubt = "it does not parse"
	} else if hasOddComment(file, source) {
		doubt = "it has a # that may not begin a comment"
	}
	p.list(file.Stmts, from)
	if doubt != "" {
		p.add(Unreadable(source, doubt)[0])
	}
}

func brackets(source string) int {
	return strings.Count(source, "(") + strings.Count(source, "{") + strings.Count(source, "[")
}

// parseWhatRuns returns a script, and how many of its bytes that is. If a line does
// not parse, it is those before, since a shell runs them.
func parseWhatRuns(source string) (*syntax.File, int) {
	reader := syntax.NewParser(syntax.KeepComments(true))
	file, err := reader.Parse(strings.NewReader(source), "")
	if err == nil {
		return file, len(source)
	}
	if fault, ok := errors.AsType[syntax.ParseError](err); ok {
		lines := source[:strings.LastIndex(source[:min(int(fault.Pos.Offset()), len(source))], "\n")+1]
		if file, err := reader.Parse(strings.NewReader(lines), ""); err == nil {
			return file, len(lines)
		}
	}
	return &syntax.File{}, 0
}

func hasOddComment(file *syntax.File, source string) bool {
	if !strings.Contains(source, "#") {
		return false
	}
	for node := range syntax.Preorder(file) {
		if c, ok := node.(*syntax.Comment); ok {
			if at := int(c.Hash.Offset()); at > 0 && at <= len(source) && !strings.Contains(" \t\n", source[at-1:at]) {
				return true
			}
		}
	}
	return false
}

func (p *parser) text(from, to syntax.Pos) string {
	end := min(int(to.Offset()), len(p.source))
	return p.source[min(int(from.Offset()), end):end]
}

// list returns where the shell could be if the last statement succeeds, and if it fails.
func (p *parser) list(list []*syntax.Stmt, from routes) (well, ill routes) {
	well = from
	for _, s := range list {
		well, ill = p.statement(s, well.or(ill))
	}
	return well, ill
}

func (p *parser) statement(s *syntax.Stmt, from routes) (well, ill routes) {
	if p.tooMuch != "" {
		return from, from
	}
	own := &Command{Text: p.statementText(s), from: from}
	switch c := s.Cmd.(type) {
	case *syntax.CallExpr:
		p.redirections(p.add(own), s.Redirs)
		well, ill = p.call(own, c)
	case *syntax.BinaryCmd, *syntax.Block, *syntax.Subshell:
		well, ill = p.group(c, from)
		if p.redirections(own, s.Redirs); own.Unsettled != "" {
			p.add(own)
		}
	default:
		p.redirections(p.add(own), s.Redirs)
		well = p.other(own, c)
		ill = well
	}
	switch {
	case s.Background:
		return from, from
	case s.Negated:
		return well.or(ill), well.or(ill)
	}
	return well, ill
}

// statementText leaves out the ; or & after it, and the body of a here-document.
func (p *parser) statementText(s *syntax.Stmt) string {
	end := s.Pos()
	if s.Cmd != nil {
		end = s.Cmd.End()
	}
	if last := len(s.Redirs) - 1; last >= 0 && s.Redirs[last].Word.End().After(end) {
		end = s.Redirs[last].Word.End()
	}
	return p.text(s.Pos(), end)
}

func (p *parser) group(c syntax.Command, from routes) (well, ill routes) {
	switch c := c.(type) {
	case *syntax.Block:
		defer p.nest()()
		return p.list(c.Stmts, from)
	case *syntax.Subshell:
		defer p.nest()()
		p.list(c.Stmts, from)
	case *syntax.BinaryCmd:
		well, ill = p.statement(c.X, from)
		if c.Op == syntax.AndStmt {
			well, failed := p.statement(c.Y, well)
			return well, ill.or(failed)
		}
		if c.Op == syntax.OrStmt {
			mended, ill := p.statement(c.Y, ill)
			return well.or(mended), ill
		}
		// Some shells run the last command of a pipeline themselves.
		reader := len(p.commands)
		well, ill = p.statement(c.Y, from)
		if _, simple := c.Y.Cmd.(*syntax.CallExpr); simple && reader < len(p.commands) {
			p.commands[reader].piped = !slices.ContainsFunc(c.Y.Redirs, mayChangeInput)
		}
		return from.or(well), from.or(ill)
	}
	return from, from
}

func mayChangeInput(r *syntax.Redirect) bool {
	return strings.Contains(r.Op.String(), "<") || r.N != nil && r.N.Value == "0"
}

// other takes all that is not known to be plain: loops, tests, functions and the rest.
func (p *parser) other(own *Command, c syntax.Command) routes {
	if c == nil {
		own.unsettle("it holds no command")
		return own.from
	}
	if declared, ok := c.(*syntax.DeclClause); ok {
		own.unsettle(setsVariable)
		own.Words = []Word{{Text: declared.Variant.Value}}
		for _, a := range declared.Args {
			own.Words = append(own.Words, Word{Text: p.text(a.Pos(), a.End())})
		}
	}
	own.unsettle("it is a loop, a condition, a function or other syntax that is not a simple command")
	return p.inside(c, own.from)
}

// inside finds the statements that a node holds, such as those of its substitutions.
func (p *parser) inside(node syntax.Node, from routes) routes {
	syntax.Walk(node, func(n syntax.Node) bool {
		s, ok := n.(*syntax.Stmt)
		if ok {
			defer p.nest()()
			well, ill := p.statement(s, from)
			from = from.or(well).or(ill)
		}
		return !ok && p.tooMuch == ""
	})
	return from
}

func (p *parser) expand(own *Command, word *syntax.Word) []Word {
	words, settled := expand(word)
	if !settled {
		own.unsettle(usesVariable)
		p.inside(word, own.from)
	}
	p.words += len(words)
	p.limit(p.words, MaxWords, "words")
	return words
}

func (p *parser) redirections(own *Command, list []*syntax.Redirect) {
	for _, r := range list {
		if p.tooMuch != "" {
			return
		}
		words := p.expand(own, r.Word)
		if p.harmless(r, words[0]) {
			continue
		}
		own.unsettle(redirects)
		if r.Hdoc != nil {
			p.inside(r.Hdoc, own.from)
		}
		if !strings.HasPrefix(r.Op.String(), "<<") {
			own.redirected = append(own.redirected, words...)
		}
	}
}

// harmless reports whether a redirection only joins, closes or discards the usual three streams.
func (p *parser) harmless(r *syntax.Redirect, to Word) bool {
	usual := []string{"0", "1", "2"}
	if !to.exact() || r.N != nil && !slices.Contains(usual, r.N.Value) {
		return false
	}
	switch r.Op.String() {
	case ">&", "<&":
		// Bash takes whatever follows the - for another word, even empty quotes.
		return p.text(r.Word.Pos(), r.Word.End()) == "-" || slices.Contains(usual, to.Text)
	case "&>", "&>>":
		return to.Text == "/dev/null" && p.language == likeBash // elsewhere the & ends a command
	case ">", ">>", "<":
		return to.Text == "/dev/null"
	}
	return false
}

func (p *parser) call(own *Command, c *syntax.CallExpr) (well, ill routes) {
	for _, a := range c.Assigns {
		own.unsettle(setsVariable)
		p.inside(a, own.from)
	}
	for _, word := range c.Args {
		if p.tooMuch == "" {
			own.Words = append(own.Words, p.expand(own, word)...)
		}
	}
	return p.run(own)
}
