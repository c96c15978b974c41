package mutate

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var tryMutants = flag.Bool("mutants", false, "build and test every mutant, which takes minutes")

const root = "../../.."

// mutant replaces a text that occurs once in a file.
type mutant struct{ name, file, text, replacement string }

// suite is a package's tests, or those of them that match run.
type suite struct{ dir, run string }

// group is mutants, and the suite that must fail for each.
type group struct {
	suite
	mutants []mutant
}

func (m mutant) source(t *testing.T) string {
	source, err := os.ReadFile(filepath.Join(root, m.file))
	require.NoError(t, err)
	assert.Equal(t, 1, strings.Count(string(source), m.text), "mutant %q needs %s to hold this once: %s", m.name, m.file, m.text)
	return strings.Replace(string(source), m.text, m.replacement, 1)
}

func (m mutant) overlay(t *testing.T) string {
	original, err := filepath.Abs(filepath.Join(root, m.file))
	require.NoError(t, err)
	edited, overlay := filepath.Join(t.TempDir(), "mutant.go"), filepath.Join(t.TempDir(), "overlay.json")
	mapping, err := json.Marshal(map[string]any{"Replace": map[string]string{original: edited}})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(edited, []byte(m.source(t)), 0o600))
	require.NoError(t, os.WriteFile(overlay, mapping, 0o600))
	return overlay
}

// try builds apart from running, so that what does not compile is never taken for caught.
func (s suite) try(t *testing.T, overlay string) (output string, passed bool) {
	binary := filepath.Join(t.TempDir(), "suite.test")
	build := exec.CommandContext(t.Context(), "go", "test", "-c", "-vet=off", "-ldflags=-s -w", "-overlay="+overlay, "-o", binary)
	run := exec.CommandContext(t.Context(), binary, "-test.v", "-test.failfast", "-test.timeout=3m", "-test.run="+s.run)
	build.Dir, run.Dir = filepath.Join(root, s.dir), filepath.Join(root, s.dir)
	said, err := build.CombinedOutput()
	require.NoError(t, err, "%s", said)
	said, err = run.CombinedOutput()
	return string(said), err == nil
}

func TestEveryMutantStillApplies(t *testing.T) {
	for _, g := range groups {
		for _, m := range g.mutants {
			m.source(t)
		}
	}
}

func TestNoMutantSurvives(t *testing.T) {
	if !*tryMutants {
		t.Skip("run by `make mutate`")
	}
	for _, g := range groups {
		var first sync.Once
		var before string
		var sound bool
		for _, m := range g.mutants {
			t.Run(m.name, func(t *testing.T) {
				t.Parallel()
				first.Do(func() { before, sound = g.try(t, "") })
				require.True(t, sound && strings.Contains(before, "--- PASS"), "the tests of %s must pass without a mutant:\n%s", g.dir, before)
				output, passed := g.try(t, m.overlay(t))
				require.False(t, passed, "it survives the tests of %s", g.dir)
				require.Contains(t, output, "--- FAIL", "no test failed; the run broke off")
			})
		}
	}
}
