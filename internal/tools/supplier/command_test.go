package supplier

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/http/httptrace"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const runAsCommand = "SUPPLIER_TEST_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(runAsCommand) == "" {
		os.Exit(m.Run())
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	code := Main(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}

// spawn runs the command in another process, on the database in dir.
func spawn(t *testing.T, dir string, flags ...string) (*exec.Cmd, caller) {
	ready := filepath.Join(dir, "ready")
	args := append([]string{"--database", filepath.Join(dir, "orders.db"), "--listen", "127.0.0.1:0", "--ready", ready}, flags...)
	command := exec.CommandContext(t.Context(), os.Args[0], args...)
	command.Env = append(os.Environ(), runAsCommand+"=1")
	command.Stderr = os.Stderr
	stdout, err := command.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start())
	t.Cleanup(func() { _ = command.Wait() })

	greeting, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	url, err := os.ReadFile(ready)
	require.NoError(t, err)
	require.Regexp(t, `^http://127\.0\.0\.1:\d+\n$`, string(url))
	require.Contains(t, greeting, string(url))
	return command, caller(strings.TrimSpace(string(url)))
}

func TestOrdersAndCountsSurviveAKill(t *testing.T) {
	dir := t.TempDir()
	command, first := spawn(t, dir)
	want := first.post("a", tubs)
	require.NoError(t, command.Process.Kill())
	require.Error(t, command.Wait())
	assert.Len(t, orders(t, filepath.Join(dir, "orders.db")), 1)

	_, second := spawn(t, dir)
	assert.Equal(t, want, second.post("a", tubs))
	assert.Equal(t, []Order{{"a", []byte(tubs), accepted, 2}}, orders(t, filepath.Join(dir, "orders.db")))
}

func TestShutdownEndsAStallAndAnswersIt(t *testing.T) {
	dir := t.TempDir()
	command, url := spawn(t, dir, "--stall", "1h")
	// The server says "100 Continue" once its handler reads the body.
	trace := &httptrace.ClientTrace{Got100Continue: func() {
		assert.Equal(t, http.StatusNotFound, url.lookup("a").status)
		assert.NoError(t, command.Process.Signal(os.Interrupt))
	}}
	request, err := http.NewRequestWithContext(httptrace.WithClientTrace(t.Context(), trace),
		http.MethodPost, string(url)+"/orders/a", strings.NewReader(tubs))
	require.NoError(t, err)
	request.Header.Set("Expect", "100-continue")

	assert.Equal(t, receipt("a", tubs, accepted), read(client.Do(request))) //nolint:bodyclose // read closes it
	require.NoError(t, command.Wait())
	assert.NoFileExists(t, filepath.Join(dir, "ready"))
}

func TestFlagsSetFaults(t *testing.T) {
	for flag, want := range map[string]Faults{
		"--lose-reply":    {LoseReply: true},
		"--reject":        {Reject: true},
		"--wrong-receipt": {WrongReceipt: true},
		"--no-lookup":     {NoLookup: true},
	} {
		got, err := parseOptions([]string{"--database", "orders.db", flag})
		require.NoError(t, err)
		assert.Equal(t, options{database: "orders.db", listen: "127.0.0.1:9000", faults: want}, got)
		assert.Contains(t, usage, flag)
	}
}

func TestBadInvocationsSayWhatIsWrong(t *testing.T) {
	dir := t.TempDir()
	database, missing := filepath.Join(dir, "orders.db"), filepath.Join(dir, "missing", "file")
	taken := strings.TrimPrefix(string(start(t).caller), "http://")
	for _, tc := range []struct {
		args []string
		code int
		says string
	}{
		{[]string{"--database", ""}, 2, "--database is required"},
		{[]string{"--fast"}, 2, "not defined: -fast"},
		{[]string{"extra"}, 2, `unexpected argument "extra"`},
		{[]string{"--stall", "-1s"}, 2, "must not be negative"},
		{[]string{"--listen", "9000"}, 2, "must be HOST:PORT"},
		{[]string{"--listen", taken}, 1, "choose another address"},
		{[]string{"--database", missing}, 1, "writable folder"},
		{[]string{"--ready", missing}, 1, "write the --ready file"},
	} {
		var stderr strings.Builder
		args := append([]string{"--database", database, "--listen", "127.0.0.1:0"}, tc.args...)
		assert.Equal(t, tc.code, Main(t.Context(), args, io.Discard, &stderr), tc.args)
		assert.Contains(t, stderr.String(), tc.says)
	}
}

func TestHelpIsNoError(t *testing.T) {
	var stdout strings.Builder
	assert.Zero(t, Main(t.Context(), []string{"--help"}, &stdout, io.Discard))
	assert.Equal(t, usage, stdout.String())
}
