package hook_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

func TestAnAllowedCallIsClaimedOnceAndReported(t *testing.T) {
	s := startSite(t)
	assert.NotContains(t, s.allowed(s.hook(pre("u1", "Read", `{"file_path":"/a<é>","limit":6.0}`))), "updatedInput")
	order := s.orders()[0]
	assert.Equal(t, []string{"s1", "u1", "Read", "SENDING"}, []string{order.Work, order.Call, order.Tool, string(order.Status)})
	assert.JSONEq(t, `{"_cwd":"/shop","file_path":"/a<é>","limit":6}`, string(order.Arguments))
	s.denied(s.hook(pre("u1", "Read", `{"file_path":"/a<é>","limit":6}`)), "claimed by another")

	kept := s.claimFiles()[0]
	info, err := os.Stat(kept)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	old := filepath.Join(filepath.Dir(kept), "old")
	require.NoError(t, os.WriteFile(old, nil, 0o600))
	require.NoError(t, os.Chtimes(old, time.Time{}, time.Now().Add(-72*time.Hour)))

	done := message("PostToolUse", "u1", "Read", `{},"tool_response":"cut \ud83d`+strings.Repeat("x", 2<<20)+`"`)
	assert.Equal(t, answer{}, s.hook(done))
	assert.Equal(t, events.StatusConfirmed, s.orders()[0].Status)
	assert.Empty(t, s.claimFiles())
	assert.Equal(t, answer{}, s.hook(done))
}

func TestAFailedCallIsUnknown(t *testing.T) {
	s := startSite(t)
	s.allowed(s.hook(pre("u1", "Read", `{}`)))
	assert.Equal(t, answer{}, s.hook(message("PostToolUseFailure", "u1", "Read", `{},"error":"no","is_interrupt":false`)))
	assert.Equal(t, events.StatusUnknown, s.orders()[0].Status)
}

func TestAPendingCallIsJoinedByItsRetryInTheSameDirectoryOnly(t *testing.T) {
	s := startSite(t)
	const write = `{"file_path":"a","content":"secret"}`
	pending := s.hook(pre("u1", "Write", write))
	order := s.orders()[0]
	for _, part := range []string{"waits for a person", order.URL, "same call again"} {
		s.denied(pending, part)
	}
	s.approve(order)
	s.denied(s.hook(strings.Replace(pre("u2", "Write", write), "/shop", "/etc", 1)), "Pending")
	assert.NotContains(t, s.allowed(s.hook(pre("u3", "Write", write))), "updatedInput")
	s.hook(message("PostToolUse", "u3", "Write", write))
	assert.Equal(t, events.StatusConfirmed, s.orders()[1].Status)
	s.denied(s.hook(pre("u4", "Write", write)), "Pending")
}

func TestEditsAndFillsBecomeTheInput(t *testing.T) {
	s := startSite(t)
	_, wait := s.launch(strings.NewReader(pre("u1", "Bash", `{"command":"rm -r ."}`)), program, "hook")
	s.editAndApprove(s.proposed(), `{"command":"rm -r build","_cwd":"/shop"}`)
	decision := s.allowed(wait())
	assert.Equal(t, map[string]any{"command": "rm -r build"}, decision["updatedInput"])
	assert.Contains(t, decision["additionalContext"], "operator edited")

	decision = s.allowed(s.hook(pre("u2", "Grep", `{"pattern":"a"}`)))
	assert.Equal(t, map[string]any{"pattern": "a", "head_limit": 10.0}, decision["updatedInput"])
}

func TestAnEditCannotMoveTheCall(t *testing.T) {
	s := startSite(t)
	for i, edit := range []events.JSON{`{"command":"ls","_cwd":"/tmp"}`, `{"command":"ls"}`} {
		s.denied(s.hook(pre(fmt.Sprint("first", i), "Bash", `{"command":"ls"}`)), "Pending")
		s.editAndApprove(s.orders()[0], edit)
		s.denied(s.hook(pre(fmt.Sprint("second", i), "Bash", `{"command":"ls"}`)), "another directory")
		assert.Equal(t, events.StatusRejected, s.orders()[0].Status)
	}
}

func TestTheModelIsToldWhyACallWasDeclined(t *testing.T) {
	s := startSite(t)
	s.denied(s.hook(pre("u1", "WebFetch", `{}`)), "Stay off the web")
	s.hook(pre("u2", "Bash", `{}`))
	_, err := s.admin.Decline(t.Context(), s.orders()[0].ID, client.ReasonRequest{Reason: "Not on a Friday"})
	require.NoError(t, err)
	s.denied(s.hook(pre("u3", "Bash", `{}`)), "Not on a Friday")
}

func TestThePrintedSettingsWorkInAShell(t *testing.T) {
	s := startSite(t)
	var settings struct {
		Hooks map[string][]struct {
			Hooks []struct {
				Command string
				Timeout int
			}
		}
	}
	printed := s.hook("", "--print-settings", "--wait=2m").stdout
	require.NoError(t, json.Unmarshal([]byte(printed), &settings))
	assert.NotContains(t, printed, s.token)
	assert.Len(t, settings.Hooks, 3)
	before := settings.Hooks["PreToolUse"][0].Hooks[0]
	assert.Equal(t, 150, before.Timeout)
	s.url = ""
	shell := func(command, stdin string) answer {
		_, wait := s.launch(strings.NewReader(stdin), "/bin/sh", "-c", command)
		return wait()
	}
	s.allowed(shell(before.Command, pre("u1", "Read", `{}`)))
	shell(settings.Hooks["PostToolUse"][0].Hooks[0].Command, message("PostToolUse", "u1", "Read", `{}`))
	assert.Equal(t, events.StatusConfirmed, s.orders()[0].Status)
	s.denied(shell(strings.Replace(before.Command, "/countersign", "/gone", 1), pre("u2", "Read", `{}`)), "gone")
}

func TestACallDoesNotWaitForTheServersPackages(t *testing.T) {
	command := exec.Command(program, "hook", "--wait", "1s")
	command.Env = []string{"GODEBUG=inittrace=1"}
	trace, _ := command.CombinedOutput()
	assert.Equal(t, 2, command.ProcessState.ExitCode())
	assert.Contains(t, string(trace), "init net/http ")
	for _, slow := range []string{"internal/transport/httpapi ", "nats-server/v2/server "} {
		assert.False(t, strings.Contains(string(trace), slow), slow)
	}
}
