//go:build browser

package browser

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// prompt is what a terminal prints once the commands that were typed have ended, before their exit status.
const prompt = "[exit "

// terminal is a shell that stays open, and ends at the first command that fails.
type terminal struct {
	t        *testing.T
	keyboard io.Writer
	screen   string // the file that takes its output
	seen     int    // how much of that came before the latest commands
}

func openTerminal(t *testing.T, dir string, env ...string) *terminal {
	screen, err := os.Create(filepath.Join(t.TempDir(), "screen"))
	require.NoError(t, err)
	shell := exec.Command("bash", "-e", "-o", "pipefail")
	shell.Dir, shell.Env, shell.Stdout, shell.Stderr = dir, append(os.Environ(), env...), screen, screen
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	keyboard, err := shell.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, shell.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) // it may have ended already
		_ = shell.Wait()
		assert.NoError(t, screen.Close())
	})
	_, err = fmt.Fprintf(keyboard, "trap 'echo \"%s$?]\"' EXIT\n", prompt)
	require.NoError(t, err)
	return &terminal{t: t, keyboard: keyboard, screen: screen.Name()}
}

func (m *terminal) output() string {
	all, _ := os.ReadFile(m.screen) // a failure shows as output that never comes
	return string(all[min(m.seen, len(all)):])
}

func (m *terminal) start(commands string) {
	m.seen += len(m.output())
	_, err := fmt.Fprintf(m.keyboard, "{\n%s} </dev/null\necho \"%s$?]\"\n", commands, prompt)
	require.NoError(m.t, err)
}

// finish waits for the commands to succeed. They may be a first build.
func (m *terminal) finish() {
	m.t.Helper()
	assert.Eventually(m.t, func() bool { return strings.Contains(m.output(), prompt) }, 8*time.Minute, 20*time.Millisecond)
	require.Contains(m.t, m.output(), prompt+"0]")
}

// prints waits for the latest commands to print a match, and returns it.
func (m *terminal) prints(pattern string) string {
	m.t.Helper()
	wanted := regexp.MustCompile(pattern)
	assert.Eventually(m.t, func() bool { return wanted.MatchString(m.output()) }, patience, 20*time.Millisecond)
	require.Regexp(m.t, wanted, m.output())
	return wanted.FindString(m.output())
}
