package acceptance_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	// patience is for what takes a moment, unless the machine is very busy.
	patience  = time.Minute
	pollEvery = 10 * time.Millisecond
	anyPort   = "127.0.0.1:0"
)

// process is one of the built programs, running. It is killed when the test
// ends, and its output is shown if the test failed.
type process struct {
	t       *testing.T
	command *exec.Cmd
	// outputFile takes both standard output and standard error.
	outputFile string
	ended      chan struct{}
}

func start(t *testing.T, program string, args ...string) *process {
	t.Helper()
	output, err := os.Create(filepath.Join(t.TempDir(), "output"))
	require.NoError(t, err)
	defer output.Close()
	p := &process{t: t, command: exec.Command(filepath.Join(programs, program), args...), outputFile: output.Name(), ended: make(chan struct{})}
	p.command.Stdout, p.command.Stderr = output, output
	p.command.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	require.NoError(t, p.command.Start())
	go func() {
		_ = p.command.Wait() // exitCode tells how it ended
		close(p.ended)
	}()
	t.Cleanup(p.cleanUp)
	return p
}

func (p *process) cleanUp() {
	p.kill()
	assert.NotContains(p.t, p.output(), "DATA RACE")
	if p.t.Failed() {
		p.t.Logf("%s\n%s", p.command, p.output())
	}
}

func (p *process) output() string {
	p.t.Helper()
	return readFile(p.t, p.outputFile)
}

func (p *process) running() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

// awaitOutput waits for a pattern, and returns what its last group matched.
func (p *process) awaitOutput(pattern string) string {
	p.t.Helper()
	wanted := regexp.MustCompile(pattern)
	await(p.t, "the output has "+pattern, func() bool { return !p.running() || wanted.MatchString(p.output()) })
	match := wanted.FindStringSubmatch(p.output())
	require.NotNil(p.t, match, "the process ended before it printed %s", pattern)
	return match[len(match)-1]
}

func (p *process) awaitURL() string {
	p.t.Helper()
	return p.awaitOutput(`listening on (http://\S+)\n`)
}

// exitCode waits for the process to end.
func (p *process) exitCode() int {
	p.t.Helper()
	await(p.t, "the process ends", func() bool { return !p.running() })
	return p.command.ProcessState.ExitCode()
}

func (p *process) terminate() {
	p.t.Helper()
	require.NoError(p.t, p.command.Process.Signal(syscall.SIGTERM))
}

// stop ends the process as a supervisor would, and expects success.
func (p *process) stop() {
	p.t.Helper()
	p.terminate()
	require.Zero(p.t, p.exitCode())
}

// kill is kill -9.
func (p *process) kill() {
	_ = p.command.Process.Kill() // it may have ended already
	<-p.ended
}

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(pollEvery) {
		require.True(t, time.Now().Before(deadline), "gave up waiting until %s", what)
	}
}

func receive(t *testing.T, what string, from <-chan struct{}) {
	t.Helper()
	select {
	case <-from:
	case <-time.After(patience):
		require.FailNow(t, "gave up waiting until "+what)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}
