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

// lintWith plants files in a copy of some folders, and returns what some linters find in a pattern of packages.
func lintWith(t *testing.T, linters string, folders []string, planted map[string]string, packages string) string {
	if *linter == "" {
		t.Skip("run by `make lint`")
	}
	dir := t.TempDir()
	for _, name := range append(folders, "events", "projections", "replay", "internal/concurrent", "internal/core", "internal/text") {
		require.NoError(t, os.CopyFS(filepath.Join(dir, name), os.DirFS(filepath.Join(root, name))))
	}
	for _, name := range []string{"go.mod", "go.sum", ".golangci.yml"} {
		text, err := os.ReadFile(filepath.Join(root, name))
		require.NoError(t, err)
		planted[name] = string(text)
	}
	for name, text := range planted {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	lint := exec.CommandContext(t.Context(), *linter, "run", "--tests=false", "--enable-only="+linters, "--allow-parallel-runners", packages)
	lint.Dir = dir
	// A shared cache would give findings with the paths of an earlier copy, which is gone.
	lint.Env = append(os.Environ(), "GOLANGCI_LINT_CACHE="+t.TempDir())
	// The copy is compiled only for its types, so it need not be optimised.
	lint.Env = append(lint.Env, "GOFLAGS="+os.Getenv("GOFLAGS")+" '-gcflags=./...=-N -l -dwarf=false'")
	said, err := lint.CombinedOutput()
	require.Error(t, err, "%s", said)
	return string(said)
}

func TestTheLinterKeepsATransportToTheService(t *testing.T) {
	const module = "github.com/countersign-ledger/countersign/"
	source, findings := "package planted\n\nimport (\n", []string{}
	for _, name := range []string{"internal/store/ledger", "internal/send/secrets", "internal/core/decide", "internal/core/state", "streams"} {
		source += "_ \"" + module + name + "\"\n"
		findings = append(findings, "import '"+module+name+"' is not allowed from list 'transport'")
	}
	source += "\"" + module + "events\"\n\"" + module + "internal/service\"\n)\n\nvar account service.Account\nvar limits events.Limits\n"
	for _, use := range []string{
		"account.Ledger", "account.Views", "account.Log", "account.Vault", "account.Keyring",
		"limits.Operators", "events.Agent", "events.Operator", "events.Auditor", "events.Feed", "events.Admin",
	} {
		source += "var _ = " + use + "\n"
		findings = append(findings, "use of `"+use+"` forbidden because \"a transport asks")
	}
	said := lintWith(t, "depguard,forbidigo", []string{"client", "streams", "internal/service", "internal/store", "internal/send"},
		map[string]string{"internal/transport/planted/planted.go": source}, "./internal/transport/...")
	for _, finding := range findings {
		assert.Contains(t, said, finding)
	}
}

func TestTheLinterWantsANewBasisHoldOrStatusHandled(t *testing.T) {
	said := lintWith(t, "exhaustive,forbidigo", nil, map[string]string{
		"events/planted.go":               "package events\n\nconst BasisPlanted Basis = \"P\"\n\nconst StatusPlanted Status = \"P\"\n",
		"internal/core/decide/planted.go": "package decide\n\nconst HoldPlanted HoldCode = \"p\"\n",
		"replay/planted.go":               "package replay\n\nfunc (a *audit) planted() int { return len(a.Tallies()) }\n",
	}, "./...")
	assert.Contains(t, said, "the verifier counts money for itself")
	for planted, files := range map[string][]string{
		"BasisPlanted":  {"decide/approvers.go", "eventtext/orders.go", "replay/check_admission.go", "replay/check_approval.go"},
		"HoldPlanted":   {"decide/hold.go"},
		"StatusPlanted": {"events/order.go", "decide/claim.go", "decide/next.go"},
	} {
		for _, file := range files {
			assert.Regexp(t, file+`:\d+:\d+: missing .*`+planted, said)
		}
	}
}
