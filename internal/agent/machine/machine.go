// Package machine looks at the agent's own disk, for the rules on files. It takes
// the same steps through a call's paths as the service will, and notes each link
// on the way, and where there is no directory. It opens only the files that tell
// ripgrep what to search.
package machine

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/files"
	"github.com/countersign-ledger/countersign/internal/core/shell"
	"github.com/countersign-ledger/countersign/internal/text/wildcard"
)

const (
	// maxBytes keeps a description well within what the service takes.
	maxBytes = 16 << 10
	// maxEntries is the size of the largest directory in which a glob is followed.
	maxEntries = 10_000
)

// shellArguments are the names under which tools take a shell line.
var shellArguments = []string{"command", "cmd", "script"}

// Describe examines the arguments of a call that is made in a directory. The
// project is that directory, unless one is given. Only the policy knows which
// arguments are files, so each text is followed as one. An argument that cannot be
// followed to its end is left out, and the service then takes it for any file.
func Describe(directory, project string, arguments map[string]events.JSON) events.Machine {
	home, _ := os.UserHomeDir()
	m := events.Machine{Project: realPath(cmp.Or(project, directory)), Home: realPath(home)}
	room := maxBytes
	examine := func(name string, asShell bool, follow func(*files.Place) (noDirectory []int, whole bool)) {
		d := &disk{links: files.Links{}}
		at := &files.Place{Directory: directory, Project: m.Project, Home: m.Home, Disk: d}
		const entryBytes, numberBytes = 40, 8
		noDirectory, whole := follow(at)
		if size := entryBytes + len(name) + d.bytes + numberBytes*len(noDirectory); whole && !d.failed && !at.Exhausted() && size <= room {
			room -= size
			m.Examined = append(m.Examined, events.Examined{Argument: name, Shell: asShell, Links: d.links, NoDirectory: noDirectory})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		texts, isText := textsOf(arguments[name])
		switch {
		case !isText:
		case slices.Contains(shellArguments, name) && len(texts) == 1:
			examine(name, true, func(at *files.Place) ([]int, bool) { return followLine(at, texts[0]) })
		default:
			examine(name, false, func(at *files.Place) ([]int, bool) { return followNames(at, texts), true })
		}
	}
	return m
}

// realPath is empty if a directory cannot be followed.
func realPath(directory string) string {
	d := &disk{links: files.Links{}}
	if real := (&files.Place{Disk: d}).Real(directory); !d.failed && utf8.ValidString(real) {
		return real
	}
	return ""
}

func textsOf(value events.JSON) (texts []string, isText bool) {
	if len(value) > 0 && value[0] == '"' {
		value = "[" + value + "]"
	}
	isText = len(value) <= 2*shell.MaxBytes && json.Unmarshal([]byte(value), &texts) == nil && len(texts) > 0
	return texts, isText
}

func followNames(at *files.Place, names []string) (regular []int) {
	for i, name := range names {
		if !slices.ContainsFunc(at.Argument(name), func(f files.File) bool { return !leadsOnly(f, isRegular) }) {
			regular = append(regular, i)
		}
	}
	return regular
}

func followLine(at *files.Place, line string) (noDirectory []int, whole bool) {
	commands, until := shell.Parse(line), time.Now().Add(searchTime)
	for i, c := range commands {
		_, named := c.Files(at)
		if slices.ContainsFunc(c.GitDirectories(at), inBareRepository) || mayOpenHidden(c.Searched(at), until) {
			return nil, false
		}
		if c.Unsettled == "" && !slices.ContainsFunc(named, func(n shell.Named) bool { return !leadsOnly(n.File, isNoDirectory) }) {
			noDirectory = append(noDirectory, i)
		}
	}
	return noDirectory, os.Getenv("CDPATH") == "" || !slices.ContainsFunc(commands, (*shell.Command).SearchesCDPath)
}

// leadsOnly reports whether all that a name could lead to is of some kind. A glob is of none.
func leadsOnly(f files.File, kind func(fs.FileInfo, error) bool) bool {
	return !slices.ContainsFunc(f.Paths(), func(path string) bool {
		return wildcard.In(path) || !kind(os.Stat(path))
	})
}

func isRegular(info fs.FileInfo, err error) bool { return err == nil && info.Mode().IsRegular() }

// isNoDirectory takes a word that names nothing, such as what is searched for.
func isNoDirectory(info fs.FileInfo, err error) bool { return absent(err) || isRegular(info, err) }

// inBareRepository reports whether git, looking upward, would come to a repository that is not
// in a .git. That is ordinary files, which a clone or an edit can bring, and its config can name programs.
func inBareRepository(directory string) bool {
	has := func(name string) bool {
		_, err := os.Lstat(filepath.Join(directory, name))
		return err == nil
	}
	for directory = realPath(directory); directory != ""; directory = filepath.Dir(directory) {
		if has("HEAD") && (has("refs") || has("commondir")) {
			return true
		}
		if has(".git") || directory == filepath.Dir(directory) {
			break
		}
	}
	return false
}

// disk is the real [files.Disk], and keeps the links that it is asked about.
type disk struct {
	links  files.Links
	bytes  int
	failed bool
}

func (d *disk) Link(path string) (string, bool) {
	if target, known := d.links[path]; known {
		return target, true
	}
	target, err := os.Readlink(path)
	if err != nil {
		d.failed = d.failed || !absent(err) && !errors.Is(err, syscall.EINVAL) // which says that it is no link
		return "", false
	}
	d.failed = d.failed || !utf8.ValidString(path) || !utf8.ValidString(target)
	d.links[path], d.bytes = target, d.bytes+len(path)+len(target)+len(`"":"",`)
	return target, true
}

func (d *disk) Names(directory string) (names []string) {
	open, err := os.Open(directory) // it ends in a slash, so nothing else opens
	if err != nil {
		d.failed = d.failed || !absent(err)
		return nil
	}
	defer open.Close()
	entries, err := open.ReadDir(maxEntries + 1)
	d.failed = d.failed || len(entries) > maxEntries || err != nil && !errors.Is(err, io.EOF)
	for _, entry := range entries {
		if entry.IsDir() || entry.Type()&fs.ModeSymlink != 0 {
			names = append(names, entry.Name())
		}
	}
	return names
}

func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG)
}
