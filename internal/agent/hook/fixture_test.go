package hook_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/dev/servertest"
)

const policy = `
operators: [admin]
rules:
  - {name: reads, effect: allow, tool: [Read, Grep]}
  - {name: no-web, effect: deny, tool: WebFetch, message: Stay off the web}
tools:
  Grep: {fill: {head_limit: "10"}}
  Write: {private: [content]}
  "*": {}
`

// program is the real binary, at a path that a shell would misread.
var program string

func TestMain(m *testing.M) {
	directory, err := os.MkdirTemp("", "it's a $hook")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(directory)
	program = filepath.Join(directory, "countersign")
	if out, err := exec.Command("go", "build", "-o", program, "../../../cmd/countersign").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, out))
	}
	m.Run()
}

// site is a server, and the environment in which Claude Code would run the hook.
type site struct {
	t                            testing.TB
	url, token, adminToken, home string
	admin                        *client.Client
}

func startSite(t testing.TB) *site { return startSiteWith(t, policy) }

func startSiteWith(t testing.TB, policy string) *site {
	running := servertest.Start(t, policy)
	running.Enrol("claude", events.Agent)
	return &site{t, running.URL(), running.Tokens["claude"].Token, running.Tokens["admin"].Token, t.TempDir(), running.Admin}
}

func message(event, use, tool, toolInput string) string {
	return fmt.Sprintf(`{"session_id":"s1","transcript_path":"/t.jsonl","cwd":"/shop","permission_mode":"default",
		"hook_event_name":%q,"tool_name":%q,"tool_input":%s,"tool_use_id":%q}`, event, tool, toolInput, use)
}

func pre(use, tool, toolInput string) string { return message("PreToolUse", use, tool, toolInput) }

type answer struct {
	code           int
	stdout, stderr string
}

// launch starts a program, and returns a function that waits for its answer.
func (s *site) launch(stdin io.Reader, name string, args ...string) (*os.Process, func() answer) {
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(s.t.Context(), name, args...)
	command.Env = []string{"COUNTERSIGN_URL=" + s.url, "COUNTERSIGN_TOKEN=" + s.token, "HOME=" + s.home, "GORACE=" + os.Getenv("GORACE")}
	command.Stdin, command.Stdout, command.Stderr = stdin, &stdout, &stderr
	require.NoError(s.t, command.Start())
	return command.Process, func() answer {
		_ = command.Wait()
		return answer{command.ProcessState.ExitCode(), stdout.String(), stderr.String()}
	}
}

func (s *site) hook(stdin string, args ...string) answer {
	_, wait := s.launch(strings.NewReader(stdin), program, append([]string{"hook", "--wait=0"}, args...)...)
	return wait()
}

func (s *site) denied(a answer, why string) {
	s.t.Helper()
	assert.Equal(s.t, 2, a.code, a.stderr)
	assert.Empty(s.t, a.stdout)
	assert.Contains(s.t, a.stderr, why)
}

func (s *site) allowed(a answer) map[string]any {
	s.t.Helper()
	require.Zero(s.t, a.code, a.stderr)
	var out map[string]map[string]any
	require.NoError(s.t, json.Unmarshal([]byte(a.stdout), &out))
	decision := out["hookSpecificOutput"]
	require.Equal(s.t, "PreToolUse", decision["hookEventName"])
	require.Contains(s.t, []any{"allow", nil}, decision["permissionDecision"])
	return decision
}

func (s *site) orders() []client.Order {
	page, err := s.admin.Orders(s.t.Context(), client.OrderFilter{})
	require.NoError(s.t, err)
	return page.Orders
}

// proposed waits for the first order.
func (s *site) proposed() client.Order {
	for _, err := range s.admin.Events(s.t.Context(), "0") {
		require.NoError(s.t, err)
		if orders := s.orders(); len(orders) > 0 {
			return orders[0]
		}
	}
	return client.Order{}
}

func (s *site) approve(order client.Order) {
	_, err := s.admin.Approve(s.t.Context(), order.ID, client.ApproveRequest{Digest: order.Digest})
	require.NoError(s.t, err)
}

func (s *site) editAndApprove(order client.Order, arguments events.JSON) {
	edited, err := s.admin.Revise(s.t.Context(), order.ID, client.ReviseRequest{Digest: order.Digest, Arguments: arguments})
	require.NoError(s.t, err)
	s.approve(edited)
}

func (s *site) claimFiles() (paths []string) {
	require.NoError(s.t, filepath.WalkDir(s.home, func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

// verify checks the server's log as an auditor would.
func (s *site) verify() {
	const script = `"$0" audit export --token "$1" >"$HOME/log" && "$0" audit verify "$HOME/log"`
	_, wait := s.launch(nil, "/bin/sh", "-c", script, program, strings.TrimSpace(s.adminToken))
	verified := wait()
	assert.Zero(s.t, verified.code, verified.stdout+verified.stderr)
}
