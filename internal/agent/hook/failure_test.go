package hook_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/agent/hook"
)

func TestBadFlagsAndBadInputDeny(t *testing.T) {
	s := startSite(t)
	read := pre("u1", "Read", `{}`)
	for flag, why := range map[string]string{
		"--nope": "unknown flag", "--wait=soon": "invalid", "--wait=-1s": "from 0s", "extra": "no arguments", "--url=x": "must look like",
		"--token=": "no token", "--token=wrong": "unauthenticated", "--token=" + s.adminToken: "only an agent's token",
	} {
		s.denied(s.hook(read, flag), why)
	}
	for _, bad := range [][2]string{
		{"", "not the JSON object"}, {"[]", "not the JSON object"}, {read + read, "not the JSON object"}, {"null", "the event is"},
		{message("Stop", "u1", "Read", `{}`), "the event is"},
		{pre("", "Read", `{}`), "tool_use_id"},
		{pre("u1", "", `{}`), "tool is missing"},
		{strings.Replace(read, "/shop", "", 1), "cwd is missing"},
		{pre("u1", "Read", `null`), "not a JSON object"},
		{pre("u1", "Read", `{"_cwd":"/shop"}`), "key _cwd"},
		{pre("u1", "Read", `{"a":1,"a":2}`), "duplicate"},
		{pre("u1", "Read", `{"a":"\ud83d"}`), "at /a"},
		{pre("u1", "Read", `{"n":9007199254740993}`), "pass it as a string"},
		{pre("u1", "Read", `{"a":"`+strings.Repeat("x", 200<<10)+`"}`), "too_large"},
		{strings.Repeat(" ", 65<<20), "Not run"}, // for its size or for the deadline, whichever comes first
	} {
		s.denied(s.hook(bad[0]), bad[1])
	}
	assert.Empty(t, s.orders())
}

func TestAClaimThatCannotBeKeptIsGivenBack(t *testing.T) {
	s := startSite(t)
	home := s.home
	s.home = ""
	s.denied(s.hook(pre("u1", "Read", `{}`)), "cache directory")
	require.Equal(t, events.StatusRejected, s.orders()[0].Status)

	s.home = home
	s.allowed(s.hook(pre("u0", "Read", `{}`)))
	claims := filepath.Dir(s.claimFiles()[0])
	require.NoError(t, os.RemoveAll(claims))
	require.NoError(t, os.WriteFile(claims, nil, 0o600))
	s.denied(s.hook(pre("u2", "Read", `{}`)), "cache directory")
	assert.Equal(t, events.StatusRejected, s.orders()[0].Status)
}

func TestAServiceThatIsDownOrTalksNonsenseDenies(t *testing.T) {
	s := &site{t: t, token: "token", home: t.TempDir()}
	const approved = `{"id":"1","digest":"2","status":"APPROVED","next":"claim","tool":"Read","work":"s1","claim_token":"3",
		"intent":{"_cwd":"/shop"},"arguments":{"_cwd":"/shop"}}`
	for _, body := range []string{"", "<html>", "{}", "null", `{"status":"SENDING"}`, approved} {
		fake := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }))
		s.url = fake.URL
		s.denied(s.hook(pre("u1", "Read", `{}`)), "check the URL")
		fake.Close()
	}
	s.denied(s.hook(pre("u1", "Read", `{}`)), "refused")
}

func TestWhatNeverEndsIsDeniedByTheHookItself(t *testing.T) {
	t.Parallel()
	hung := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	defer hung.Close()
	endless, open, err := os.Pipe()
	require.NoError(t, err)
	defer endless.Close()
	defer open.Close()
	s := &site{t: t, url: hung.URL, token: "token", home: t.TempDir()}
	_, noInput := s.launch(endless, program, "hook", "--wait=1h")
	_, noAnswer := s.launch(strings.NewReader(pre("u1", "Read", `{}`)), program, "hook", "--wait=1h")
	s.denied(noInput(), "in time")
	s.denied(noAnswer(), "in time")
}

func TestTheWaitForAPersonOutlastsTheWaitForAnAnswer(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	s.denied(s.hook(pre("u1", "Bash", `{}`), "--wait=6s"), "Pending")
}

func TestASignalDeniesAndWithdraws(t *testing.T) {
	for _, signal := range []os.Signal{syscall.SIGTERM, syscall.SIGHUP, os.Interrupt} {
		s := startSite(t)
		process, wait := s.launch(strings.NewReader(pre("u1", "Bash", `{}`)), program, "hook")
		s.proposed()
		require.NoError(t, process.Signal(signal))
		s.denied(wait(), "signal")
		assert.Equal(t, events.StatusRevoked, s.orders()[0].Status)
	}
}

type panicking struct{}

func (panicking) Read([]byte) (int, error) { panic("broken") }

func TestAPanicDenies(t *testing.T) {
	var stderr strings.Builder
	assert.Equal(t, 2, (&hook.Hook{Stdin: panicking{}, Stderr: &stderr}).Run(t.Context()))
	assert.Contains(t, stderr.String(), "broken")
}

func TestTroubleAfterACallOnlyWarns(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	s.allowed(s.hook(pre("u1", "Read", `{}`)))
	down := httptest.NewServer(nil)
	down.Close()
	done := message("PostToolUse", "u1", "Read", `{}`)
	for _, got := range []answer{s.hook(done, "--nope"), s.hook(done, "--token="), s.hook(done, "--url="+down.URL), s.hook(done[:len(done)-1])} {
		assert.Zero(t, got.code)
		assert.Contains(t, got.stdout, `{"systemMessage":"Countersign could not record`)
	}
	assert.Equal(t, events.StatusSending, s.orders()[0].Status)
}
