package mutate

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var linter = flag.String("linter", "", "the path of golangci-lint")

// The constants are planted in a copy of the rules and the verifier, with all that they import.
func TestTheLinterWantsANewBasisHoldOrStatusHandled(t *testing.T) {
	if *linter == "" {
		t.Skip("run by `make lint`")
	}
	dir := t.TempDir()
	write := func(name, text string) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	for _, name := range []string{"events", "projections", "replay", "internal/core", "internal/text"} {
		require.NoError(t, os.CopyFS(filepath.Join(dir, name), os.DirFS(filepath.Join(root, name))))
	}
	for _, name := range []string{"go.mod", "go.sum", ".golangci.yml"} {
		text, err := os.ReadFile(filepath.Join(root, name))
		require.NoError(t, err)
		write(name, string(text))
	}
	write("events/planted.go", "package events\n\nconst BasisPlanted Basis = \"P\"\n\nconst StatusPlanted Status = \"P\"\n")
	write("internal/core/decide/planted.go", "package decide\n\nconst HoldPlanted HoldCode = \"p\"\n")
	write("replay/planted.go", "package replay\n\nfunc (a *audit) planted() int { return len(a.Tallies()) }\n")

	lint := exec.CommandContext(t.Context(), *linter, "run", "--tests=false", "--enable-only=exhaustive,forbidigo", "--allow-parallel-runners", "./...")
	lint.Dir = dir
	said, err := lint.CombinedOutput()
	require.Error(t, err, "%s", said)
	assert.Contains(t, string(said), "the verifier counts money for itself")
	for planted, files := range map[string][]string{
		"BasisPlanted":  {"decide/approvers.go", "eventtext/orders.go", "replay/check_admission.go", "replay/check_approval.go"},
		"HoldPlanted":   {"decide/hold.go"},
		"StatusPlanted": {"events/order.go", "decide/claim.go", "decide/next.go"},
	} {
		for _, file := range files {
			assert.Regexp(t, file+`:\d+:\d+: missing .*`+planted, string(said))
		}
	}
}
