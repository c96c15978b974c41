package machine_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/internal/core/policy"
)

type tree map[string]string

// searchSite is a repository under a starter, with hidden files that hold SECRET.
func searchSite(t *testing.T, use string, more tree) *site {
	s := starterSite(t, use, false)
	for _, name := range []string{"XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "RIPGREP_CONFIG_PATH"} {
		t.Setenv(name, "")
	}
	s.write(tree{".git/config": "SECRET", ".env": "SECRET", ".env.example": "SECRET", "src/app/.env": "SECRET", "src/.keys/a": "SECRET", "log/.keep": ""})
	s.write(more)
	return s
}

func (s *site) write(files tree) {
	for name, text := range files {
		name = filepath.Join(s.project, name)
		require.NoError(s, os.MkdirAll(filepath.Dir(name), 0o700))
		require.NoError(s, os.WriteFile(name, []byte(strings.ReplaceAll(text, "ROOT", s.root)), 0o600))
	}
}

func (s *site) allows(use, line string) bool {
	input, err := json.Marshal(map[string]string{"command": line})
	require.NoError(s, err)
	got, _ := s.verdict(use, shellTools[use], string(input))
	require.NotEqual(s, policy.Deny, got, line)
	return got == policy.Allow
}

// leaks runs a line with the real ripgrep.
func (s *site) leaks(line string) bool {
	command := exec.CommandContext(s.Context(), "sh", "-c", line)
	command.Dir = s.directory
	out, _ := command.Output() // it fails when it finds nothing
	return strings.Contains(string(out), "SECRET")
}

func hasRipgrep() bool {
	_, err := exec.LookPath("rg")
	return err == nil
}

func TestASearchIsAskedAboutIfAnIgnoreFileLetsAHiddenFileIn(t *testing.T) {
	for _, files := range []tree{
		{".gitignore": "!.env"}, {".gitignore": ".env*\r\n!.env.example  \r\n"}, {".ignore": "!*"}, {".rgignore": "!/.e?v"}, {".gitignore": "!*/"},
		{".gitignore": "!src/**"}, {".gitignore": "!**/app/.[a-f]nv"}, {".gitignore": "!.{env,x}"}, {".gitignore": `!\.env`}, {".gitignore": "!.keys/"},
		{"src/app/.gitignore": "!.env"}, {"../.ignore": "!.env"}, {".git/info/exclude": "!.env"}, {"../home/.config/git/ignore": "!.env"},
		{"../home/.gitconfig": "[core]\n\texcludesFile = ~/all", "../home/all": "!.env"},
		{".gitignore": "src", ".ignore": "!src", "src/app/.ignore": "!.env"},
		{".gitignore": "app", "src/.git/HEAD": "", "src/app/.ignore": "!.env"},
		{".gitignore": "\xff\nsrc", "src/app/.ignore": "!.env"},
		{"src/.git": "gitdir: ROOT/main/worktrees/a", "../main/worktrees/a/commondir": "../..", "../main/info/exclude": "!.env"},
	} {
		s := searchSite(t, "codex", files)
		assert.False(t, s.allows("codex", "rg SECRE"), "%q", files)
		assert.True(t, s.allows("codex", "rg -g '!.*' SECRE"), "%q", files)
		if hasRipgrep() {
			assert.True(t, s.leaks("rg SECRE"), "%q", files)
			assert.False(t, s.leaks("rg -g '!.*' SECRE"), "%q", files)
		}
	}
}

func TestASearchOfAnOrdinaryProjectIsAllowed(t *testing.T) {
	for _, files := range []tree{
		{}, {".gitignore": ".env\n/log/*\n!/log/.keep\n!.env.sample\n"}, {"log/.gitignore": "*\n!.gitignore"},
		{".gitignore": ".vscode/*\n!.vscode/settings.json\n!?*.[Cc]ache/\n!docs/**\n!/docs/*.{go,md}", ".vscode/settings.json": "SECRET"},
		{".gitignore": "node_modules/", "node_modules/a/.gitignore": "!.npmrc", "node_modules/a/.npmrc": "SECRET"},
		{"../.gitignore": "*\n!.*"},
	} {
		s := searchSite(t, "codex", files)
		assert.True(t, s.allows("codex", "rg SECRE"), "%q", files)
		assert.False(t, hasRipgrep() && s.leaks("rg SECRE"), "%q", files)
	}
}

func TestASearchForACredentialIsAllowed(t *testing.T) {
	for use := range shellTools {
		s := searchSite(t, use, nil)
		for _, line := range []string{"rg password", "grep -n token= a.go", "rg 'Authorization: Bearer x'", "rg -n token=abc | head", "git log --grep=secret=abc"} {
			assert.True(t, s.allows(use, line), "%s: %s", use, line)
		}
	}
}

func TestOnlyASearchThatReachesTheHiddenFileIsAskedAbout(t *testing.T) {
	for use := range shellTools {
		s := searchSite(t, use, tree{".gitignore": "!.env"})
		require.NoError(t, os.Symlink("src", s.project+"/lib.js"))
		for _, line := range []string{
			"rg x docs", "rg -n -A 2 x a.go docs", "rg -e x docs", "cd docs && rg x", "cat a.go | rg x", "rg --files", "rg x docs/*.md", "rg -g '!.*' -n x src",
		} {
			assert.True(t, s.allows(use, line), "%s: %s", use, line)
		}
		for _, line := range []string{
			"rg x", "rg docs", "rg x .", "rg x docs src/app", "rg -A 2 docs", "rg --context 2 docs", "rg -e docs", "rg -ne x -e docs", "rg -- -e", "rg -e --files",
			"rg -e -g -e '!.*'", "rg x lib.js", "rg x ./l*b.js", "cd src && rg x", "cd docs; rg x", "rg x | cat", "ls | rg x .", "ls | rg x </dev/null", "rg -g '!.*' -g '*' x",
		} {
			assert.False(t, s.allows(use, line), "%s: %s", use, line)
		}
	}
}

func TestASearchIsAskedAboutIfRipgrepIsSetToOpenHiddenFiles(t *testing.T) {
	s := searchSite(t, "codex", nil)
	t.Setenv("RIPGREP_CONFIG_PATH", s.project+"/rgrc")
	for settings, opens := range map[string]bool{
		"--hidden": true, "-S\n-.": true, "-Suu": true, "--glob=*": true, "--glob\n*": true, "-g\n*": true,
		"# --hidden\n--smart-case\n--glob=!dist\n-g\n!out\n--max-columns=150\n--type-add\nweb:*.html": false,
	} {
		s.write(tree{"rgrc": settings})
		assert.Equal(t, !opens, s.allows("codex", "rg SECRE"), settings)
		if hasRipgrep() {
			assert.Equal(t, opens, s.leaks("rg SECRE"), settings)
		}
	}
}

func TestTheGlobForHiddenFilesExcusesOnlyTheSettingsThatItOverrides(t *testing.T) {
	const line = "rg -g '!.*' SECRE"
	s := searchSite(t, "codex", tree{".gitignore": "a.pem", "a.pem": "SECRET", ".a.py": "SECRET", "all": "!.env"})
	require.NoError(t, os.Symlink(".env", s.project+"/link"))
	t.Setenv("RIPGREP_CONFIG_PATH", s.project+"/rgrc")
	for settings, opens := range map[string]bool{
		"--follow": true, "-SL": true, "--iglob=*": true, "--iglob\n.env": true, "--glob=*": true, "-u": true, "--no-ignore-vcs": true,
		"--hidden\n--glob=!.git": false, "-.": false, "-tpy": false, "--ignore-file=all": false, "--iglob=!dist": false,
	} {
		s.write(tree{"rgrc": settings})
		assert.Equal(t, !opens, s.allows("codex", line), settings)
		if hasRipgrep() {
			assert.Equal(t, opens, s.leaks(line), settings)
		}
	}
	s.write(tree{"rgrc": strings.Repeat("#\n", 200<<10) + "--follow"})
	assert.False(t, s.allows("codex", line), "the file is too large to read")
}

func TestASearchIsAskedAboutIfTheConfigurationNamesAFile(t *testing.T) {
	s := searchSite(t, "codex", tree{"SECRE": ""})
	t.Setenv("RIPGREP_CONFIG_PATH", s.project+"/rgrc")
	for settings, opens := range map[string]bool{
		"S\n.env": true, "-eS\n .env\r\n": true, "--trim\nS\n--trim\n.env": true, "--\nS\n.env": true, "--regexp\nS\n.env": true,
		"# .env\n\n--max-columns\n# wide\n150\n-SA\n2\n--colors\nline:fg:red\n--context-separator\n..": false,
	} {
		s.write(tree{"rgrc": settings})
		for _, line := range []string{"rg SECRE", "rg -g '!.*' SECRE", "rg SECRE a.go", "ls | rg SECRE"} {
			assert.Equal(t, !opens, s.allows("codex", line), "%s with %q", line, settings)
			if hasRipgrep() {
				assert.Equal(t, opens, s.leaks(line), "%s with %q", line, settings)
			}
		}
	}
	for _, settings := range []string{"--file=.env", "-Sf.env", "-f\n.env"} {
		s.write(tree{"rgrc": settings})
		assert.False(t, s.allows("codex", "rg SECRE a.go"), settings)
	}
}

func TestARelativeConfigurationIsReadWhereTheSearchRuns(t *testing.T) {
	s := searchSite(t, "codex", tree{"rgrc": "--smart-case", "src/rgrc": "--hidden"})
	t.Setenv("RIPGREP_CONFIG_PATH", "rgrc")
	for line, opens := range map[string]bool{"rg SECRE": false, "rg SECRE src": false, "cd src && rg SECRE": true, "cd src; rg SECRE .": true} {
		assert.Equal(t, !opens, s.allows("codex", line), line)
		if hasRipgrep() {
			assert.Equal(t, opens, s.leaks(line), line)
		}
	}
}

func TestNoAllowedSearchHasRipgrepOpenAHiddenFile(t *testing.T) {
	if !hasRipgrep() {
		t.Skip("it needs rg")
	}
	s := searchSite(t, "codex", nil)
	random := rand.New(rand.NewPCG(*seed, 0))
	pick := func(list string) string { words := strings.Fields(list); return words[random.IntN(len(words))] }
	allowed := 0
	for range *lines {
		files := tree{}
		for name := range strings.FieldsSeq(".gitignore .ignore ../.ignore src/.gitignore src/.rgignore src/app/.gitignore .git/info/exclude") {
			files[name] = ""
			for range random.IntN(5) / 2 {
				glob := pick("* ** *** src app .env .keys .e* *v .?nv [.]env s[q-s]c {src,app} a*p **p shop . x")
				for range random.IntN(3) {
					glob = pick("* ** *** src app shop s*c **c") + "/" + glob
				}
				files[name] += strings.ReplaceAll(pick("! _")+pick("/ _ _")+glob+pick("/ _ _ _"), "_", "") + "\n"
			}
		}
		s.write(files)
		line := fmt.Sprintf("cd %s && rg SECRE %s", pick(". . src src/app"), pick(". -n ./ -i "+s.project+"/src "+s.project+"/src/app"))
		if s.allows("codex", line) {
			allowed++
			require.False(t, s.leaks(line), "%s with %q", line, files)
		}
	}
	assert.Greater(t, allowed, *lines/4)
	t.Logf("%d of %d were allowed", allowed, *lines)
}
