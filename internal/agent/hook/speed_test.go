package hook_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
)

// installBoth puts countersign and countersign-hook in a directory of their own.
func installBoth(t testing.TB) (whole, small string) {
	directory := t.TempDir()
	whole, small = filepath.Join(directory, "countersign"), filepath.Join(directory, "countersign-hook")
	require.NoError(t, os.Link(program, whole))
	out, err := exec.Command("go", "build", "-o", small, "../../../cmd/countersign-hook").CombinedOutput()
	require.NoError(t, err, "%s", out)
	return whole, small
}

func TestAnAllowedCallMakesOneRequest(t *testing.T) {
	s := startSite(t)
	server, err := url.Parse(s.url)
	require.NoError(t, err)
	var requests atomic.Int32
	counter := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		httputil.NewSingleHostReverseProxy(server).ServeHTTP(w, r)
	}))
	defer counter.Close()
	s.url = counter.URL
	s.allowed(s.hook(pre("u1", "Read", `{"file_path":"/shop/main.go"}`)))
	assert.EqualValues(t, 1, requests.Load())
	assert.Equal(t, events.StatusSending, s.orders()[0].Status)
}

func TestTheSettingsRunTheSmallProgramWhereItIsInstalled(t *testing.T) {
	s := startSite(t)
	whole, small := installBoth(t)
	run := func(stdin, name string, args ...string) answer {
		_, wait := s.launch(strings.NewReader(stdin), name, args...)
		return wait()
	}
	printed := func() string { return run("", whole, "hook", "--print-settings", "--wait=0").stdout }
	var settings struct {
		Hooks map[string][]struct{ Hooks []struct{ Command string } }
	}
	require.NoError(t, json.Unmarshal([]byte(printed()), &settings, json.MatchCaseInsensitiveNames(true)))
	before := settings.Hooks["PreToolUse"][0].Hooks[0].Command
	require.Contains(t, before, small)
	s.allowed(run(pre("u1", "Read", `{}`), "/bin/sh", "-c", before))
	run(message("PostToolUse", "u1", "Read", `{}`), "/bin/sh", "-c", settings.Hooks["PostToolUse"][0].Hooks[0].Command)
	assert.Equal(t, events.StatusConfirmed, s.orders()[0].Status)
	s.denied(run(pre("u2", "WebFetch", `{}`), "/bin/sh", "-c", before), "Stay off the web")
	for _, bad := range []string{"--wiat=1s", "extra", "--help"} {
		s.denied(run(pre("u3", "Read", `{}`), small, bad), "--print-settings")
	}

	require.NoError(t, os.WriteFile(small, []byte("#!/bin/sh\n"), 0o755))
	assert.NotContains(t, printed(), small, "it is not of this build")
}

func TestOurPackagesDoLittleBeforeACall(t *testing.T) {
	command := exec.Command(program, "hook")
	command.Env = []string{"GODEBUG=inittrace=1"}
	trace, _ := command.CombinedOutput()
	packages := regexp.MustCompile(`init (\S+/countersign/\S+) .* (\d+) bytes`).FindAllStringSubmatch(string(trace), -1)
	require.NotEmpty(t, packages)
	for _, p := range packages {
		allocated, _ := strconv.Atoi(p[2])
		assert.Less(t, allocated, 400<<10, "%s: compile a counted repeat with pattern.Lazy", p[1])
	}
}

// BenchmarkHook times the process before an allowed call, from start to exit, for each program
// by turns. COUNTERSIGN_EARLIER may name an earlier release's program, which gets its own server.
func BenchmarkHook(b *testing.B) {
	type contender struct {
		name      string
		site      *site
		line      []string
		wall, cpu []time.Duration
	}
	s := startSite(b)
	whole, small := installBoth(b)
	all := []*contender{{name: "whole", site: s, line: []string{whole, "hook"}}, {name: "small", site: s, line: []string{small}}}
	if earlier := os.Getenv("COUNTERSIGN_EARLIER"); earlier != "" {
		all = slices.Insert(all, 0, &contender{name: "earlier", site: startEarlier(b, earlier), line: []string{earlier, "hook"}})
	}
	for b.Loop() {
		for _, c := range all {
			command := exec.Command(c.line[0], c.line[1:]...)
			command.Env = []string{"COUNTERSIGN_URL=" + c.site.url, "COUNTERSIGN_TOKEN=" + c.site.token, "HOME=" + s.home}
			command.Stdin = strings.NewReader(pre(fmt.Sprint(c.name, len(c.wall)), "Read", fmt.Sprintf(`{"file_path":"/shop/%s%d.go"}`, c.name, len(c.wall))))
			start := time.Now()
			out, err := command.CombinedOutput()
			c.wall = append(c.wall, time.Since(start))
			require.NoError(b, err, "%s: %s", c.name, out)
			c.cpu = append(c.cpu, command.ProcessState.UserTime()+command.ProcessState.SystemTime())
		}
	}
	median := func(times []time.Duration) float64 {
		return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
	}
	for _, c := range all {
		b.ReportMetric(median(c.wall), c.name+"-ms")
		b.ReportMetric(median(c.cpu), c.name+"-cpu-ms")
		if c != all[0] {
			b.ReportMetric(median(c.wall)/median(all[0].wall), c.name+"/"+all[0].name)
		}
	}
}

// startEarlier serves the tests' policy from another program.
func startEarlier(b *testing.B, earlier string) *site {
	directory := b.TempDir()
	require.NoError(b, os.WriteFile(filepath.Join(directory, "policy.yaml"), []byte(policy), 0o600))
	serve := exec.CommandContext(b.Context(), earlier, "serve", "--data", "data", "--policy", "policy.yaml", "--listen", "127.0.0.1:0")
	messages, err := os.Create(filepath.Join(directory, "messages"))
	require.NoError(b, err)
	serve.Dir, serve.Stderr = directory, messages
	require.NoError(b, serve.Start())
	b.Cleanup(func() { _, _ = serve.Wait(), messages.Close() })
	s := &site{}
	require.Eventually(b, func() bool {
		said, _ := os.ReadFile(messages.Name())
		s.url = string(regexp.MustCompile(`http://127\.0\.0\.1:\d+`).Find(said))
		return s.url != ""
	}, time.Minute, 50*time.Millisecond)
	admin, err := os.ReadFile(filepath.Join(directory, "data", "admin.token"))
	require.NoError(b, err)
	token, err := exec.Command(earlier, "token", "create", "claude", "--role", "agent", "--url", s.url, "--token", strings.TrimSpace(string(admin))).Output()
	require.NoError(b, err)
	s.token = strings.TrimSpace(string(token))
	return s
}
