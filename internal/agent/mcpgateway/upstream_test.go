package mcpgateway_test

import (
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/internal/agent/mcpgateway"
)

func TestWhatAServerPrintsBesideItsMessagesGoesToStandardError(t *testing.T) {
	r := stdio(t)
	printed := must(os.Create(filepath.Join(t.TempDir(), "stderr")))
	t.Cleanup(func() { _ = printed.Close() })
	noise := []string{"Shop server 1.0", `{"level":"info","id":1}`, "[1, 2]", "[]", "42", `sent {"jsonrpc":"2.0","id":2,"result":{}}`}
	const noisy = `printf '%s\n' "$@"; "$0" | while IFS= read -r line; do printf 'working on it\n\n%s \r\n' "$line"; done`
	r.upstream = mcpgateway.Command(append([]string{"/bin/sh", "-c", noisy, must(os.Executable())}, noise...),
		[]string{journalVariable + "=" + r.journal, "GORACE=atexit_sleep_ms=0"}, printed)
	require.Equal(t, "done", r.connect(patient, nil).call("buy", `{}`))
	require.Len(t, r.orders("CONFIRMED"), 1)
	require.Equal(t, []string{"buy {}"}, r.ran())
	require.Contains(t, string(must(os.ReadFile(printed.Name()))), strings.Join(noise, "\n")+"\nworking on it\n")
}

// flaky is an upstream over HTTP that can lose its sessions, or answer calls in its server's place.
type flaky struct {
	*httptest.Server
	handler     atomic.Pointer[mcp.StreamableHTTPHandler]
	instead     atomic.Pointer[http.HandlerFunc]
	initialized atomic.Int32
	journal     string
}

func (w *world) useFlaky() *flaky {
	f := &flaky{journal: w.journal}
	f.forgetSessions()
	f.Server = httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if bytes.Contains(body, []byte("notifications/initialized")) {
			f.initialized.Add(1)
		}
		if instead := f.instead.Load(); instead != nil && (bytes.Contains(body, []byte("tools/call")) || r.Header.Get("Last-Event-ID") != "") {
			(*instead)(rw, r)
			return
		}
		f.handler.Load().ServeHTTP(rw, r)
	}))
	w.Cleanup(f.Close)
	w.upstream = mcpgateway.Remote(f.URL, nil, slog.New(slog.DiscardHandler))
	return f
}

func (f *flaky) forgetSessions() {
	f.handler.Store(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return newUpstream(f.journal, nil) }, nil))
}

func (f *flaky) answer(instead http.HandlerFunc) { f.instead.Store(&instead) }

func TestAnExpiredSessionIsOpenedAgainAndEachCallRunsOnce(t *testing.T) {
	r := stdio(t)
	upstream := r.useFlaky()
	m := r.connect(patient, nil)
	require.Equal(t, "done", m.call("buy", `{}`))

	upstream.forgetSessions()
	var answers []<-chan string
	for i := range 5 {
		answers = append(answers, m.start("buy", fmt.Sprintf(`{"n":%d}`, i)))
	}
	for _, answer := range answers {
		require.Equal(t, "done", receive(r.world, answer))
	}
	require.EqualValues(t, 2, upstream.initialized.Load(), "the calls share one new session")

	for _, status := range []int{http.StatusUnauthorized, http.StatusBadRequest} {
		upstream.answer(func(w http.ResponseWriter, _ *http.Request) { upstream.instead.Store(nil); w.WriteHeader(status) })
		require.Equal(t, "done", m.call("buy", `{}`))
	}
	upstream.forgetSessions()
	require.NotEmpty(t, must(m.ListTools(r.ctx, nil)).Tools)
	require.Len(t, r.ran(), 8)
	require.Len(t, r.orders("CONFIRMED"), 8)
}

func TestAToolsOwnErrorWithA400IsNotSentAgain(t *testing.T) {
	r := stdio(t)
	upstream := r.useFlaky()
	m := r.connect(patient, nil)
	for message, want := range map[string]struct {
		tries  int32
		status string
	}{
		"The card was charged, but the checkout session is invalid": {1, "UNKNOWN"},
		"Bad Request: No valid session ID provided":                 {2, "REJECTED"},
	} {
		var tries atomic.Int32
		upstream.answer(func(w http.ResponseWriter, _ *http.Request) {
			tries.Add(1)
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":7,"error":{"code":-32000,"message":%q}}`, message)
		})
		_, _ = m.CallTool(r.ctx, &mcp.CallToolParams{Name: "buy", Arguments: map[string]any{"n": len(message)}})
		require.Equal(t, want.tries, tries.Load(), message)
		require.EqualValues(t, want.status, r.orders("")[0].Status, message)
	}
}

func TestOnlyACallThatWasNeverTakenIsRejected(t *testing.T) {
	r := stdio(t)
	upstream := r.useFlaky()
	m := r.connect(patient, nil)
	for status, want := range map[int]string{
		401: "REJECTED", 403: "REJECTED", 404: "REJECTED", 413: "REJECTED", 429: "REJECTED",
		303: "UNKNOWN", 408: "UNKNOWN", 500: "UNKNOWN", 501: "UNKNOWN", 504: "UNKNOWN",
	} {
		var tries atomic.Int32
		upstream.answer(func(w http.ResponseWriter, _ *http.Request) { tries.Add(1); w.WriteHeader(status) })
		told := m.call("buy", fmt.Sprintf(`{"n":%d}`, status))
		require.EqualValues(t, want, r.orders("")[0].Status, status)
		require.Equal(t, want == "REJECTED", strings.HasPrefix(told, "Not run"), told)
		require.True(t, tries.Load() == 1 || tries.Load() == 2 && want == "REJECTED", "%d was tried %d times", status, tries.Load())
	}
	require.Empty(t, r.ran())
	upstream.instead.Store(nil)
	require.Equal(t, "done", m.call("buy", `{}`), "the gateway goes on")
}

func TestACallToAServerThatIsDownIsRejected(t *testing.T) {
	w := newWorld(t)
	w.useFlaky().Close()
	down, transport := w.wire()
	w.serve(transport)
	down.send(request("tools/call", `{"name":"buy"}`))
	require.Contains(t, down.next(), "Not run")
	require.Len(t, w.orders("REJECTED"), 1)
}

func TestASessionThatExpiresDuringACallLeavesItUnknown(t *testing.T) {
	r := stdio(t)
	upstream := r.useFlaky()
	m := r.connect(patient, nil)
	var taken sync.Once
	upstream.answer(func(w http.ResponseWriter, request *http.Request) {
		if request.Method == http.MethodGet {
			upstream.instead.Store(nil)
			upstream.forgetSessions()
			w.WriteHeader(http.StatusNotFound)
			return
		}
		taken.Do(func() { record(r.journal, "taken") })
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, "id: 1\nretry: 1\ndata:\n\n")
	})
	require.Contains(t, m.call("buy", `{"n":1}`), "may or may not have acted")
	require.Len(t, r.orders("UNKNOWN"), 1)
	require.Equal(t, "done", m.call("buy", `{"n":2}`))
	require.Equal(t, []string{"taken", `buy {"n":2}`}, r.ran())
}

func TestACallToAnUnknownToolIsRejected(t *testing.T) {
	w := newWorld(t)
	down, up := w.bothWires()
	failed := func(text string) string {
		return fmt.Sprintf(`"result":{"isError":true,"content":[{"type":"text","text":%q}]}`, text)
	}
	refused := func(text string) string { return fmt.Sprintf(`"error":{"code":-32602,"message":%q}`, text) }
	for i, c := range [][2]string{
		{refused(`unknown tool "buy"`), "REJECTED"},
		{refused("Unknown tool: buy"), "REJECTED"},
		{failed("Unknown tool: buy"), "REJECTED"},
		{failed("MCP error -32602: Tool buy not found"), "REJECTED"},
		{refused("Unknown tool: ship"), "UNKNOWN"},
		{failed("Paid, but then: Unknown tool: buy"), "UNKNOWN"},
		{refused("The card is not valid"), "UNKNOWN"},
		{`"result":{"content":[{"type":"text","text":"Unknown tool: buy"}]}`, "CONFIRMED"},
	} {
		down.send(request("tools/call", fmt.Sprintf(`{"name":"buy","arguments":{"n":%d}}`, i)))
		up.next()
		said := `{"jsonrpc":"2.0","id":9007199254740993,` + c[0] + `}`
		up.send(said)
		require.Equal(t, said, down.next())
		require.EqualValues(t, c[1], w.orders("")[0].Status, c[0])
	}
}
