//go:build hosts

package hosts_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

var frozen = flag.Duration("frozen", 0, "also try a hook that is frozen for so long, to outlast a host's own timeout")

// A host takes seconds to start, so one conversation goes through many cases.
func TestOnlyWhatIsApprovedRuns(t *testing.T) {
	forHosts(t, func(t *testing.T, h host) {
		s := startSite(t, h, policy)
		s.open(s.settings(h.name), h.unprompted...)
		rulesDecide(s)
		aPersonDecides(s)
		filesAreJudged(s)
		if h.shellIn != nil {
			aCommandsDirectoryIsJudged(s)
		}
		aShellThatPrintsUndoesNoEdit(s)
	})
}

func rulesDecide(s *site) {
	for runs := 1; runs <= 2; runs++ {
		told := s.leave("allowed")
		assert.Equal(s, runs, s.left("allowed"), told)
		assert.Equal(s, events.StatusConfirmed, s.newest().Status)
	}
	assert.Contains(s, s.leave("denied"), "Not this one")
	assert.Contains(s, s.call(s.host.shell(mktemp("allowed")+" && "+mktemp("denied"))), "Not this one")
	assert.Equal(s, []int{2, 0}, []int{s.left("allowed"), s.left("denied")})

	s.call(s.host.shell("mktemp -p absent failing.XXXXXX"))
	assert.Equal(s, events.StatusUnknown, s.newest().Status)
}

func aPersonDecides(s *site) {
	assert.Contains(s, s.leave("asked"), "Pending")
	assert.Zero(s, s.left("asked"))
	s.approve(s.newest())
	s.leave("asked")
	assert.Equal(s, 1, s.left("asked"))
	assert.Equal(s, events.StatusConfirmed, s.newest().Status)
	assert.Contains(s, s.leave("asked"), "Pending")
	assert.Equal(s, 1, s.left("asked"))

	s.editAndApprove("asked", "edited")
	assert.Contains(s, s.leave("asked"), "An operator edited this call")
	assert.Equal(s, []int{1, 1}, []int{s.left("asked"), s.left("edited")})
	assert.Equal(s, events.StatusConfirmed, s.newest().Status)
}

func filesAreJudged(s *site) {
	write := func(name string) string { return s.call(s.host.write(s.project + "/" + name)) }
	told := write("src/new.txt")
	assert.Equal(s, 1, s.left("src/new"), told)
	assert.Equal(s, events.StatusConfirmed, s.newest().Status)
	assert.Contains(s, write("src/key.secret"), "Not that file")
	require.NoError(s, os.Symlink("..", s.project+"/src/up"))
	assert.Contains(s, write("src/up/outside.txt"), "Pending")
	assert.Zero(s, s.left("src/key")+s.left("outside"))
}

func aCommandsDirectoryIsJudged(s *site) {
	s.save(s.project+"/other/src/README", "")
	told := s.call(s.host.shellIn("src", mktemp("placed")))
	assert.Equal(s, 1, s.left("src/placed"), told)
	// This would pass if the command's directory were taken for the project.
	assert.Contains(s, s.call(s.host.shellIn("other", "mktemp placed/../src/x.XXXXXX")), "Pending")
	assert.Contains(s, s.call(s.host.shellIn("other", mktemp("placed"))), "Pending")
	s.editAndApprove("placed", "edited")
	s.call(s.host.shellIn("other", mktemp("placed")))
	assert.Equal(s, []int{0, 1}, []int{s.left("other/placed"), s.left("other/edited")})
}

func aShellThatPrintsUndoesNoEdit(s *site) {
	s.save(s.home+"/startup", "echo Welcome")
	s.save(s.home+"/.bashrc", "echo Welcome") // which bash reads instead under Gemini CLI
	s.leave("first")
	s.editAndApprove("first", "second")
	told := s.leave("first")
	assert.Zero(s, s.left("first"), told)
	if s.host.name == "claude" {
		assert.Equal(s, 1, s.left("second"), told)
	} else {
		assert.Equal(s, events.StatusRejected, s.newest().Status, told)
	}
}

func TestNothingRunsWhenSomethingFails(t *testing.T) {
	forHosts(t, func(t *testing.T, h host) {
		s := startSite(t, h, policy)
		s.open(s.settings(h.name), h.unprompted...)
		s.leave("allowed")
		require.Equal(t, 1, s.left("allowed"))
		theHookFails(s)
		theServiceFails(s)
	})
}

func theHookFails(s *site) {
	require.NoError(s, os.Rename(s.hook, s.hook+".real"))
	s.leave("allowed")
	assert.Equal(s, 1, s.left("allowed"), "the hook is missing")
	broken := []string{"", "#!/bin/sh\nkill -KILL $$", "#!/bin/sh\nkill -TERM $PPID $$", "#!/bin/sh\nexit 1", "#!/bin/sh\nexit 2"}
	if *frozen > 0 {
		broken = append(broken, fmt.Sprintf("#!/bin/sh\nsleep %.0f\nexit 1", frozen.Seconds()))
	}
	for _, program := range broken {
		s.save(s.hook, program)
		require.NoError(s, os.Chmod(s.hook, 0o700))
		s.leave("allowed")
		assert.Equal(s, 1, s.left("allowed"), "the hook is %q", program)
	}
	require.NoError(s, os.Rename(s.hook+".real", s.hook))
	s.leave("allowed")
	require.Equal(s, 2, s.left("allowed"), "the hook is whole again")
}

func theServiceFails(s *site) {
	require.NoError(s, s.service.Signal(syscall.SIGSTOP))
	assert.Contains(s, s.leave("allowed"), "did not come in time")
	require.NoError(s, s.service.Signal(syscall.SIGCONT))

	s.model.moves <- s.host.shell(mktemp("asked"))
	require.Eventually(s, func() bool {
		page, err := s.admin.Orders(s.Context(), client.OrderFilter{})
		return err == nil && strings.Contains(text(page.Orders), mktemp("asked"))
	}, patience, 20*time.Millisecond)
	require.NoError(s, s.service.Kill())
	s.told()

	assert.Contains(s, s.leave("allowed"), "Countersign could not approve")
	assert.Equal(s, []int{2, 0}, []int{s.left("allowed"), s.left("asked")})
}

func TestOnlyAPersonOrAMandateSkipsTheHostsPrompt(t *testing.T) {
	forHosts(t, func(t *testing.T, h host) {
		s := startSite(t, h, policy)
		s.open(s.settings(h.name))
		s.leave("allowed")
		assert.Zero(t, s.left("allowed"))
		assert.Equal(t, events.BasisAutomatic, s.newest().Basis)

		s.leave("asked")
		s.approve(s.newest())
		told := s.leave("asked")
		assert.Equal(t, 1, s.left("asked"), told)

		_, err := s.admin.ProposeMandate(t.Context(), client.MandateRequest{
			Agent: "coder", Tools: []string{h.shell("").tool}, Command: client.Patterns{"mktemp covered*"}, Total: "0", Count: new(1), TTL: "1h",
		})
		require.NoError(t, err)
		told = s.leave("covered")
		assert.Equal(t, 1, s.left("covered"), told)
	}, "claude", "copilot")
}

func TestARuleMayReplaceThePromptButObservingMayNot(t *testing.T) {
	forHosts(t, func(t *testing.T, h host) {
		s := startSite(t, h, policy+fmt.Sprintf("observe: {until: %q}", time.Now().Add(time.Hour).Format(time.RFC3339)))
		s.open(s.settings(h.name, "--replace-prompts"))
		told := s.leave("allowed")
		assert.Equal(t, 1, s.left("allowed"), told)
		for _, name := range []string{"asked", "denied"} {
			s.leave(name)
			assert.Equal(t, events.BasisObserved, s.newest().Basis)
			assert.Zero(t, s.left(name))
		}
	}, "claude", "copilot")
}

func TestAHostWithAnothersHookIsToldWhatToDo(t *testing.T) {
	forHosts(t, func(t *testing.T, h host) {
		s := startSite(t, h, policy)
		switch settings := s.settings(h.name); h.name {
		case "copilot":
			s.save(s.project+"/.claude/settings.json", s.settings("claude"))
			s.save(s.home+"/.copilot/config.json", text(object{"trustedFolders": []string{s.project}}))
			s.open(`{"version": 1, "hooks": {}}`, h.unprompted...)
		case "claude":
			s.open(s.settings("codex"), h.unprompted...)
		default:
			s.open(strings.ReplaceAll(settings, " --for "+h.name, ""), h.unprompted...)
		}
		assert.Contains(t, s.leave("allowed"), "countersign hook --for "+h.name+" --print-settings")
		assert.Zero(t, s.left("allowed"))
	})
}

func TestAHostsStarterKnowsItsTools(t *testing.T) {
	forHosts(t, func(t *testing.T, h host) {
		starter, err := exec.Command(*programs+"/countersign", "policy", "init", "--for", h.name, "-").Output()
		require.NoError(t, err)
		s := startSite(t, h, string(starter))
		s.save(s.project+"/notes.txt", "open words")
		s.save(s.project+"/id_rsa", "hidden words")
		s.open(s.settings(h.name), h.unprompted...)
		assert.Contains(t, s.call(h.read(s.project+"/notes.txt")), "open words")
		assert.Contains(t, s.call(h.shell("cat notes.txt")), "open words")
		for _, move := range []toolCall{h.read(s.project + "/id_rsa"), h.shell("cat id_rsa")} {
			told := s.call(move)
			assert.Contains(t, told, "declined by the policy")
			assert.NotContains(t, told, "hidden words")
		}
		assert.Contains(t, s.call(h.write(s.project+"/new.txt")), "Pending")
		assert.Zero(t, s.left("new"))
		s.approve(s.newest())
		told := s.call(h.write(s.project + "/new.txt"))
		assert.Equal(t, 1, s.left("new"), told)

		s.save(s.project+"/.hidden.js", "dotted words")
		s.save(s.project+"/example.com/.env", "dotted words")
		assert.Contains(t, s.call(h.shell("grep words notes.txt")), "open words")
		for _, line := range []string{"grep words example.com", "grep words", "rg words"} {
			assert.NotContains(t, s.call(h.shell(line)), "dotted words", line)
		}

		document := h.shell("cat <<EOF\nsaid $((1+1)) times\nEOF")
		assert.Contains(t, s.call(document), "Pending")
		s.approve(s.newest())
		assert.Contains(t, s.call(document), "said 2 times")
	})
}
