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
	// widening finds the lines of ripgrep's configuration that have it follow links, or open ignored or hidden files.
	widening = regexp.MustCompile(`(?m)^\s*(--(unrestricted|follow|no-ignore(-dot|-exclude|-global|-parent|-vcs)?(\s|$))|` +
		`--i?glob(=|\s+)[^!\s]|-[^-\sABCEMTdefgjmrt]*([uL]|g(=|\s*)[^!=\s]))`)
	// unhiding finds those that open only hidden files, and give way to noHidden.
	unhiding = regexp.MustCompile(`(?m)^\s*(--(hidden|ignore-file|type(=|\s|$))|-[^-\sABCEMTdefgjmrt]*[.t])`)
	// takesNext is a line of it whose value is the next line, and patternFile one that names a file of patterns.
	takesNext = regexp.MustCompile(`^(-[^-ABCEMTdefgjmrt]*[ABCEMTdgjmrt]|--((after-|before-)?context|colors?|encoding|engine|(i|pre-)?glob|` +
		`hostname-bin|hyperlink-format|ignore-file|max-(columns|count|depth|filesize)|pre|sortr?|threads|type(-add|-clear|-not)?|[a-z-]+-(separator|limit)))$`)
	patternFile = regexp.MustCompile(`^(--file=|-[^-ABCEMTdefgjmrt]*f)`)
)

// Search is what ripgrep could read through.
type Search struct {
	// Roots may not all be directories.
	Roots []files.File
	// Directories are where it could run. One that is unknown is "".
	Directories []string
	// SkipsHidden says that a glob passes over hidden files, whatever an ignore file says.
	SkipsHidden bool
}

// WidenedBy reports whether a configuration file of ripgrep could have it open more than it would without.
func (s Search) WidenedBy(configuration string) bool {
	return widening.MatchString(configuration) || !s.SkipsHidden && unhiding.MatchString(configuration)
}

// NamesFiles reports whether a configuration file of ripgrep could give it a file to open, whatever it is told to search.
func NamesFiles(configuration string) bool {
	isValue := false
	for line := range strings.Lines(configuration) {
		switch line = strings.Trim(line, " \t\r\n"); {
		case line == "" || line[0] == '#':
		case isValue:
			isValue = false
		case line[0] != '-' || line == "-" || line == "--" || patternFile.MatchString(line):
			return true
		default:
			isValue = takesNext.MatchString(line)
		}
	}
	return false
}

// Searched is zero unless a command is ripgrep, and opens files.
func (c *Command) Searched(at *files.Place) (found Search) {
	if c.name() != "rg" || c.Unsettled != "" {
		return found
	}
	s := readSearch(c.Words[1:])
	if s.onlyNames {
		return found
	}
	found.Directories, found.SkipsHidden = c.from.directories(at), s.lastGlob == noHidden
	if s.paths <= 0 && !c.piped {
		s.words = append(s.words, Word{Text: "."})
	}
	for _, directory := range found.Directories {
		for _, w := range s.words {
			found.Roots = append(found.Roots, resolveWord(at, directory, w))
		}
	}
	return found
}

// searchWords is what the words of ripgrep say.
type searchWords struct {
	// words could each be a path, and paths is how many surely are.
	words     []Word
	paths     int
	lastGlob  string
	onlyNames bool
}

func readSearch(words []Word) (s searchWords) {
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
