package shell

import (
	"regexp"
	"slices"
	"strings"

	"github.com/countersign-ledger/countersign/internal/core/files"
)

// noHidden is the glob with which ripgrep passes over hidden files, whatever an ignore file says.
const noHidden = "!.*"

var (
	// valuedLetter finds, among joined options of ripgrep, the one that takes a value.
	valuedLetter = regexp.MustCompile(`^-[^-ABCEMTdefgjmrt]*([ABCEMTdefgjmrt])`)
	// longFlags are known to take no value. Any other long option may take the next word.
	longFlags = strings.Fields("--count --files --files-with-matches --fixed-strings --hidden --ignore-case --line-number --no-heading --smart-case")
	// widening finds the lines of ripgrep's configuration that have it open hidden or ignored files.
	widening = regexp.MustCompile(`(?m)^\s*(--(hidden|unrestricted|follow|ignore-file|no-ignore(-dot|-exclude|-global|-parent|-vcs)?(\s|$)|type(=|\s|$))|` +
		`--i?glob(=|\s+)[^!\s]|-[^-\sABCEMTdefgjmrt]*([.uLt]|g(=|\s*)[^!=\s]))`)
)

// WidensSearch reports whether a configuration file of ripgrep could have it open hidden files.
func WidensSearch(configuration string) bool { return widening.MatchString(configuration) }

// Searched lists what a command could read through, if it is ripgrep and leaves it
// to ignore files whether hidden files are opened. Some of them may be no directories.
func (c *Command) Searched(at *files.Place) (roots []files.File) {
	if c.name() != "rg" || c.Unsettled != "" {
		return nil
	}
	s := readSearch(c.Words[1:])
	if s.onlyNames || s.lastGlob == noHidden {
		return nil
	}
	if s.paths <= 0 && !c.piped {
		s.words = append(s.words, Word{Text: "."})
	}
	for _, directory := range c.from.directories(at) {
		for _, w := range s.words {
			roots = append(roots, resolveWord(at, directory, w))
		}
	}
	return roots
}

// search is what the words of ripgrep say.
type search struct {
	// words could each be a path, and paths is how many surely are.
	words     []Word
	paths     int
	lastGlob  string
	onlyNames bool
}

func readSearch(words []Word) (s search) {
	hasPattern, options, mayBeValue := false, true, false
	for i := 0; i < len(words); i++ {
		w, doubted := words[i], mayBeValue
		mayBeValue = false
		long, _, hasValue := strings.Cut(w.Text, "=")
		switch letter := valuedLetter.FindStringSubmatch(w.Text); {
		case !options || !strings.HasPrefix(w.Text, "-") || w.Text == "-":
			if s.words = append(s.words, w); !doubted {
				s.paths++
			}
		case w.Text == "--":
			options = false
		case letter != nil:
			value := w.Text[len(letter[0]):]
			if value == "" && i+1 < len(words) {
				i++
				value = words[i].Text
			}
			if hasPattern = hasPattern || letter[1] == "e" || letter[1] == "f"; letter[1] == "g" {
				s.lastGlob = value
			}
		case strings.HasPrefix(w.Text, "--"):
			mayBeValue = !hasValue && !slices.Contains(longFlags, long)
			s.onlyNames = s.onlyNames || long == "--files" && !doubted
			if strings.HasSuffix(long, "glob") {
				s.lastGlob = ""
			}
		}
	}
	if !hasPattern {
		s.paths--
	}
	return s
}
