package machine

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/internal/core/files"
	"github.com/countersign-ledger/countersign/internal/core/shell"
	"github.com/countersign-ledger/countersign/internal/text/wildcard"
)

const (
	// searchTime bounds the look through all that one line searches.
	searchTime = 2 * time.Second
	// maxSettingsBytes is the size of the largest ignore file or configuration that is read.
	maxSettingsBytes = 256 << 10
)

var (
	excludesFile = regexp.MustCompile(`(?im)^\s*excludesfile\s*=\s*"?(.+?)"?\s*$`)
	asGlob       = strings.NewReplacer(wildcard.Star, "*", "*", `\*`, "?", `\?`, "[", `\[`, `\`, `\\`)
)

// search goes where ripgrep would, to learn whether an ignore file has it open a hidden file.
type search struct {
	shell.Search
	until time.Time
	// widened says that ripgrep's configuration could have it open more in a directory.
	widened bool
	// failed says that something could not be read.
	failed bool
}

// ignores is the lines that bear on one directory. Those of git end at a repository within.
type ignores struct {
	own, git     files.Ignores
	inRepository bool
}

// mayOpenHidden reports whether a search of some places could open a hidden file, which no word of it names.
func mayOpenHidden(searched shell.Search, until time.Time) bool {
	s := &search{Search: searched, until: until}
	if slices.ContainsFunc(s.Directories, s.configure) {
		return true
	}
	for _, root := range s.Roots {
		for _, path := range root.Paths() {
			if strings.Contains(path, files.Anywhere) {
				return true
			}
			matched, _ := filepath.Glob(asGlob.Replace(path)) // the pattern is well formed
			if slices.ContainsFunc(matched, s.from) {
				return true
			}
		}
	}
	return false
}

// configure reads the configuration that ripgrep has in a directory, and reports whether that could name a file to open.
func (s *search) configure(directory string) bool {
	path := os.Getenv("RIPGREP_CONFIG_PATH")
	if path != "" && !filepath.IsAbs(path) {
		if directory == "" {
			return true
		}
		path = directory + "/" + path
	}
	configuration := s.read(path)
	s.widened = s.widened || s.WidenedBy(configuration)
	return s.failed || shell.NamesFiles(configuration)
}

func (s *search) from(root string) bool {
	if isNoDirectory(os.Stat(root)) {
		return false
	}
	if root = realPath(root); root == "" || s.widened {
		return true
	}
	if s.SkipsHidden {
		return false
	}
	above := ignores{own: s.global()}
	for at, c := range root {
		if c == '/' && root != "/" {
			above = s.enter(above, root[:at+1], "", func(string) bool { return true })
		}
	}
	return s.walk(above, root) || s.failed
}

func (s *search) walk(above ignores, directory string) bool {
	entries, err := os.ReadDir(directory)
	if err != nil && !os.IsPermission(err) || s.late() {
		return true
	}
	here := s.enter(above, directory, directory, func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), name) })
	})
	lines := here.own.With(here.git)
	if !here.inRepository {
		lines = here.own.With(here.git.Doubted())
	}
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		switch hidden := strings.HasPrefix(e.Name(), "."); {
		case (hidden || e.IsDir()) && s.late():
			return true
		case hidden:
			return lines.LetsIn(filepath.Join(directory, e.Name()), e.IsDir()) && mayHoldSecrets(e)
		case e.IsDir():
			within := filepath.Join(directory, e.Name())
			return !lines.LeavesOut(within) && s.walk(here, within)
		}
		return false
	})
}

func (s *search) late() bool { return time.Now().After(s.until) }

// mayHoldSecrets excuses a link, which ripgrep does not follow, and the files that keep a directory in git.
func mayHoldSecrets(e fs.DirEntry) bool {
	info, err := e.Info()
	return err != nil || e.IsDir() || info.Mode().IsRegular() && info.Size() > 0 && e.Name() != ".gitignore"
}

// enter adds a directory's own ignore files, whose paths begin at start.
func (s *search) enter(g ignores, directory, start string, mayHave func(name string) bool) ignores {
	has := func(name string) bool {
		if !mayHave(name) {
			return false
		}
		_, err := os.Stat(filepath.Join(directory, name))
		return err == nil
	}
	if has(".git") {
		var excluded files.Ignores
		excluded.Read(start, s.read(filepath.Join(s.gitDirectory(directory), "info", "exclude")))
		g.git, g.inRepository = excluded.Doubted(), true
	} else if has(".jj") {
		g.git = g.git.Doubted()
	}
	for name, into := range map[string]*files.Ignores{".gitignore": &g.git, ".ignore": &g.own, ".rgignore": &g.own} {
		if has(name) {
			into.Read(start, s.read(filepath.Join(directory, name)))
		}
	}
	return g
}

// gitDirectory follows a worktree's .git to the directory that it shares with the others.
func (s *search) gitDirectory(directory string) string {
	follow := func(from, to string) string {
		if to = strings.TrimSpace(to); filepath.IsAbs(to) {
			return to
		}
		return filepath.Join(from, to)
	}
	git := filepath.Join(directory, ".git")
	if to, found := strings.CutPrefix(s.read(git), "gitdir: "); found {
		git = follow(directory, to)
	}
	return follow(git, s.read(filepath.Join(git, "commondir")))
}

// global reads each file that could be git's core.excludesFile.
func (s *search) global() (g files.Ignores) {
	home, _ := os.UserHomeDir()
	config := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), home+"/.config")
	g.Read("", s.read(config+"/git/ignore"))
	for _, name := range []string{home + "/.gitconfig", config + "/git/config", os.Getenv("GIT_CONFIG_GLOBAL"), cmp.Or(os.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig")} {
		for _, found := range excludesFile.FindAllStringSubmatch(s.read(name), -1) {
			g.Read("", s.read(strings.ReplaceAll(found[1], "~", home)))
		}
	}
	return g.Doubted()
}

// read gives nothing for a file that ripgrep would get nothing from.
func (s *search) read(path string) string {
	info, err := os.Stat(path)
	if absent(err) || os.IsPermission(err) || path == os.DevNull || err == nil && info.IsDir() {
		return ""
	}
	if !isRegular(info, err) || info.Size() > maxSettingsBytes {
		s.failed = true
		return ""
	}
	text, err := os.ReadFile(path)
	s.failed = s.failed || err != nil && !os.IsPermission(err)
	return string(text)
}
