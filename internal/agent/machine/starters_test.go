package machine_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/agent/machine"
	"github.com/countersign-ledger/countersign/internal/core/policy"
)

// eachTime is an ask that no mandate or later allow rule can answer.
const eachTime = "each"

var shellTools = map[string]string{"claude": "Bash", "codex": "Bash", "gemini": "run_shell_command", "copilot": "bash"}

// starterSite is a site under a starter, with or without its examples.
func starterSite(t *testing.T, use string, examples bool) *site {
	s := newSite(t, "  - {name: unused, effect: ask}")
	require.NoError(t, os.Mkdir(s.project+"/example.com", 0o700))
	require.NoError(t, os.Symlink("example.com", s.project+"/next.js"))
	text, found := policy.StarterFor(use, "lucy")
	require.True(t, found)
	if examples {
		text = regexp.MustCompile(`(?m)^( *)# `).ReplaceAll(text, []byte("$1"))
	}
	var err error
	s.rules, err = policy.ParseNew(policy.InProject(text, s.project))
	require.NoError(t, err)
	return s
}

// verdict judges a call as the hook or the gateway proposes it, and returns what the log would have of it too.
func (s *site) verdict(use, tool, input string) (effect, logged string) {
	s.Helper()
	var arguments map[string]events.JSON
	require.NoError(s, json.Unmarshal([]byte(strings.ReplaceAll(input, "PROJECT", s.project)), &arguments), input)
	var described events.Machine
	if use != "mcp" {
		arguments["_cwd"] = events.JSON(`"` + s.directory + `"`)
		described = machine.Describe(s.directory, s.project, arguments)
	}
	text, err := json.Marshal(arguments, json.Deterministic(true))
	require.NoError(s, err)
	intent, err := policy.NewIntent("coder", tool, events.JSON(text))
	require.NoError(s, err)
	intent.Machine = described
	_, err = s.rules.Conceal(intent, func(events.JSON) string { return "hash" })
	require.NoError(s, err)
	proposal, err := s.rules.Prepare(intent, nil, time.Time{})
	require.NoError(s, err, input)
	v := s.rules.Judge(proposal, nil, time.Time{})
	assert.Empty(s, v.Errors, input)
	if v.Effect == policy.Ask && v.EachTime != "" {
		return eachTime, string(intent.Arguments)
	}
	return v.Effect, string(intent.Arguments)
}

// rows reads a table, less its comments, and cuts each row into some fields.
func rows(t *testing.T, name string, fields int) (table [][]string) {
	text, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			table = append(table, regexp.MustCompile(" +").Split(line, fields))
		}
	}
	require.NotEmpty(t, table)
	return table
}

// meets lets a plain ask be one that is asked each time, as when a variable could name the settings.
func meets(want, got string) bool { return want == got || want == policy.Ask && got == eachTime }

func TestEachStarterJudgesShellLines(t *testing.T) {
	for use, tool := range shellTools {
		s := starterSite(t, use, false)
		for _, row := range rows(t, "starter_lines.txt", 2) {
			want, ofClaude, differs := strings.Cut(row[0], "/")
			if differs && use == "claude" {
				want = ofClaude
			}
			input, err := json.Marshal(map[string]string{"command": row[1]})
			require.NoError(t, err)
			got, _ := s.verdict(use, tool, string(input))
			assert.True(t, meets(want, got), "%s: %s: want %s, got %s", use, row[1], want, got)
		}
	}
}

func TestEachStarterJudgesItsToolsAndLogsNoContents(t *testing.T) {
	type sites struct{ plain, withExamples *site }
	of := map[string]sites{}
	for _, row := range rows(t, "starter_tools.txt", 4) {
		use, tool, input := row[0], row[2], row[3]
		if _, made := of[use]; !made {
			of[use] = sites{starterSite(t, use, false), starterSite(t, use, true)}
		}
		want, wantWithExamples := row[1], row[1]
		if want == "edit" {
			want, wantWithExamples = policy.Ask, policy.Allow
		}
		got, logged := of[use].plain.verdict(use, tool, input)
		assert.True(t, meets(want, got), "%v: got %s", row, got)
		assert.NotContains(t, logged, "CONTENTS")
		got, _ = of[use].withExamples.verdict(use, tool, input)
		assert.True(t, meets(wantWithExamples, got), "%v: with the examples, got %s", row, got)
	}
	assert.Len(t, of, len(shellTools)+1)
}

func TestAProjectsNameIsNoPattern(t *testing.T) {
	s := starterSite(t, "mcp", false)
	text, _ := policy.StarterFor("mcp", "lucy")
	var err error
	s.rules, err = policy.ParseNew(policy.InProject(text, `/work/a "b" [c]*`))
	require.NoError(t, err)
	for path, want := range map[string]string{`/work/a \"b\" [c]*/x`: policy.Allow, `/work/a \"b\" [c]d/x`: policy.Ask} {
		got, _ := s.verdict("mcp", "read_file", `{"path":"`+path+`"}`)
		assert.Equal(t, want, got, path)
	}
}

func TestNoStarterSearchesADirectoryOfSecretsForItsName(t *testing.T) {
	for use, tool := range shellTools {
		s := starterSite(t, use, false)
		require.NoError(t, os.Rename(s.project, s.project+".js"))
		s.project, s.directory = s.project+".js", s.project+".js"
		require.NoError(t, os.Mkdir(s.project+"/.cache", 0o700))
		require.NoError(t, os.Mkdir(s.project+"/docs/.cache", 0o700))
		lines := []string{"grep key PROJECT", "grep -n key ../shop.js", "grep key .cache", "grep -i key docs/.cache"}
		if use != "claude" { // whose grep alone opens a directory
			lines = nil
		}
		for _, line := range lines {
			got, _ := s.verdict(use, tool, `{"command":"`+line+`"}`)
			assert.True(t, meets(policy.Ask, got), "%s: got %s", line, got)
		}
		s.project, s.directory = s.root+"/home", s.root+"/home"
		for _, line := range []string{"rg key .config", "rg key .docker/"} {
			got, _ := s.verdict(use, tool, `{"command":"`+line+`"}`)
			assert.Equal(t, eachTime, got, "%s: %s", use, line)
		}
	}
}

// A bare repository is ordinary files, which a clone or an edit can bring, and its config names programs for git to run.
func TestGitInABareRepositoryIsAskedAbout(t *testing.T) {
	s := starterSite(t, "codex", false)
	for _, name := range []string{".git", "docs/refs", "docs/objects", "docs/tree/.git"} {
		require.NoError(t, os.MkdirAll(s.project+"/"+name, 0o700))
	}
	require.NoError(t, os.WriteFile(s.project+"/docs/HEAD", nil, 0o600))
	for line, want := range map[string]string{
		"git status": policy.Allow, "cd mixed && git status": policy.Allow, "cd docs/tree && git status": policy.Allow, "cd docs && ls": policy.Allow,
		"cd docs && git status": policy.Ask, "cd docs/deep && git show": policy.Ask, "cd deep && git show": policy.Ask,
	} {
		got, _ := s.verdict("codex", "Bash", `{"command":"`+line+`"}`)
		assert.True(t, meets(want, got), "%s: got %s", line, got)
	}
	s.directory = s.project + "/docs"
	got, _ := s.verdict("codex", "Bash", `{"command":"git status"}`)
	assert.True(t, meets(policy.Ask, got), got)
}
