package files

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/countersign-ledger/countersign/internal/text/wildcard"
)

// Ignores is what some files such as .gitignore tell ripgrep, which opens a hidden
// file if a line with ! matches it. They are read so as never to miss that: such a line
// counts wherever it stands, and matches more rather than less. Any other matches less.
type Ignores struct{ letIn, leaveOut []ignoreLine }

type ignoreLine struct {
	// A line has either a name, which matches at any depth, or a path from the root.
	name            string
	path            parts
	onlyDirectories bool
}

var (
	// oneOfSome is a part of a glob that stands for some characters, and never a slash.
	oneOfSome = regexp.MustCompile(`\?|\[(\w(-\w)?)+\]|\{[\w.,-]*\}`)
	stars     = regexp.MustCompile(`\*+`)
)

// Read adds the lines of a file in a directory. If the directory is "", a line with
// a path may start anywhere, which is how ripgrep can take one from above where it searches.
func (g *Ignores) Read(directory, text string) {
	g.letIn, g.leaveOut = slices.Clip(g.letIn), slices.Clip(g.leaveOut) // a copy may share them
	sure := utf8.ValidString(text)                                      // ripgrep stops at a line that is not
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		if glob, letsIn := strings.CutPrefix(strings.TrimPrefix(line, "\ufeff"), "!"); letsIn {
			if glob = oneOfSome.ReplaceAllString(strings.TrimSpace(glob), "*?"); strings.ContainsAny(glob, `[{\`) {
				glob = "*"
			}
			g.letIn = append(g.letIn, readIgnoreLine(directory, glob))
		} else if sure && line != "" && !strings.ContainsAny(line, "#?[]{}\\ \t"+wildcard.Star) && !strings.Contains(line, "***") &&
			(directory != "" || !strings.Contains(strings.TrimSuffix(line, "/"), "/")) {
			g.leaveOut = append(g.leaveOut, readIgnoreLine(directory, line))
		}
	}
}

// readIgnoreLine takes a glob in which *? is a star that makes no ** with its neighbour.
func readIgnoreLine(directory, glob string) (line ignoreLine) {
	glob, line.onlyDirectories = strings.CutSuffix(glob, "/")
	list := strings.Split(glob, "/")
	for i, part := range list {
		if list[i] = Anywhere; part != "**" {
			list[i] = stars.ReplaceAllString(strings.ReplaceAll(part, "?", ""), wildcard.Star)
		}
	}
	last := len(list) - 1
	if list[last] == Anywhere || glob == "" {
		list = append(list[:last], wildcard.Star, Anywhere) // what is within, and not the directory itself
	}
	if last == 0 || directory == "" {
		line.name = list[last]
		return line
	}
	if list[0] == "" {
		list = list[1:]
	}
	line.path = slices.Concat(split(directory), list)
	return line
}

// With returns the lines of both.
func (g Ignores) With(other Ignores) Ignores {
	return Ignores{slices.Concat(g.letIn, other.letIn), slices.Concat(g.leaveOut, other.leaveOut)}
}

// Doubted returns the lines for where it is not known that ripgrep heeds them.
func (g Ignores) Doubted() Ignores { return Ignores{letIn: g.letIn} }

// LetsIn reports whether a line with ! could match an absolute path.
func (g Ignores) LetsIn(path string, isDirectory bool) bool {
	return anyMatches(g.letIn, path, isDirectory)
}

// LeavesOut reports whether ripgrep surely passes over a directory.
func (g Ignores) LeavesOut(directory string) bool {
	return anyMatches(g.leaveOut, directory, true) && !g.LetsIn(directory, true)
}

func anyMatches(lines []ignoreLine, path string, isDirectory bool) bool {
	name := split(path)
	return slices.ContainsFunc(lines, func(line ignoreLine) bool {
		if line.onlyDirectories && !isDirectory {
			return false
		}
		if line.path == nil {
			return wildcard.Covers(line.name, name[len(name)-1])
		}
		return matches(line.path, name, false)
	})
}
