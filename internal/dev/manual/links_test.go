package manual

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	repository = os.DirFS("../../..")

	fenced      = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	link        = regexp.MustCompile(`(?:\]\(|src=")([^)"\s]+)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
	namedPage   = regexp.MustCompile(`\bdocs/[a-z/-]+\.md`)
)

// files lists the repository's own files that end in one of the extensions.
func files(t *testing.T, extensions ...string) (found []string) {
	t.Helper()
	require.NoError(t, fs.WalkDir(repository, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case !entry.IsDir():
			if slices.Contains(extensions, path.Ext(name)) {
				found = append(found, name)
			}
		case name == "bin", name == "dist", entry.Name() == "node_modules", name != "." && entry.Name()[0] == '.':
			return fs.SkipDir
		}
		return nil
	}))
	require.NotEmpty(t, found)
	return found
}

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := fs.ReadFile(repository, name)
	require.NoError(t, err)
	return string(text)
}

func prose(t *testing.T, page string) string { return fenced.ReplaceAllString(read(t, page), "") }

// anchors names a page's headings as GitHub does.
func anchors(t *testing.T, page string) (names []string) {
	for _, found := range heading.FindAllStringSubmatch(prose(t, page), -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-"))
	}
	return names
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	for _, page := range files(t, ".md") {
		for _, found := range link.FindAllStringSubmatch(prose(t, page), -1) {
			if strings.Contains(found[1], "://") {
				continue
			}
			file, anchor, anchored := strings.Cut(found[1], "#")
			target := page
			if file != "" {
				target = path.Join(path.Dir(page), file)
			}
			if _, err := fs.Stat(repository, target); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, found[1])
			} else if anchored && !slices.Contains(anchors(t, target), anchor) {
				t.Errorf("%s links to %s, which is no heading of that page", page, found[1])
			}
		}
	}
}

func TestEveryPageThatTheSourceNamesExists(t *testing.T) {
	for _, file := range files(t, ".go", ".py", ".html", ".yaml", ".yml", ".conf", ".service", ".toml") {
		for _, page := range namedPage.FindAllString(read(t, file), -1) {
			if _, err := fs.Stat(repository, page); err != nil && !strings.HasSuffix(file, "_test.go") {
				t.Errorf("%s names %s, which does not exist", file, page)
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	readme := read(t, "README.md")
	for _, page := range files(t, ".md") {
		if strings.HasPrefix(page, "docs/") {
			assert.True(t, strings.Contains(readme, "]("+page+")"), "README.md does not link to %s", page)
		}
	}
}
