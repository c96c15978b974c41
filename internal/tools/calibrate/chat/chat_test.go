package chat_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/internal/tools/calibrate/chat"
)

const key = "key-for-this-test"

// protocol is what an API's documentation says of it.
type protocol struct {
	api, path, keyHeader, keyValue string
	reply                          string // takes the reason for stopping
	done, cut, refused             string
	failure                        string // takes a kind and a message
	passing, lasting               map[int]string
}

var protocols = []protocol{{
	api: chat.OpenAI, path: "/v1/chat/completions", keyHeader: "Authorization", keyValue: "Bearer " + key,
	reply: `{"object":"chat.completion","choices":[{"finish_reason":%q,"message":{"role":"assistant","content":"six","reasoning_content":"2×3"}}],
		"usage":{"prompt_tokens":20,"completion_tokens":7}}`,
	done: "stop", cut: "length", refused: "content_filter",
	failure: `{"error":{"type":%[1]q,"code":%[1]q,"message":%[2]q,"param":null}}`,
	passing: map[int]string{429: "rate_limit_exceeded", 500: "server_error", 503: "server_error"},
	lasting: map[int]string{400: "invalid_request_error", 401: "invalid_api_key", 404: "model_not_found", 429: "insufficient_quota"},
}, {
	api: chat.Anthropic, path: "/v1/messages", keyHeader: "X-Api-Key", keyValue: key,
	reply: `{"type":"message","role":"assistant","stop_reason":%q,"usage":{"input_tokens":20,"output_tokens":7},
		"content":[{"type":"thinking","thinking":"2×3","signature":"s"},{"type":"text","text":"six"}]}`,
	done: "end_turn", cut: "max_tokens", refused: "refusal",
	failure: `{"type":"error","error":{"type":%q,"message":%q}}`,
	passing: map[int]string{429: "rate_limit_error", 500: "api_error", 529: "overloaded_error"},
	lasting: map[int]string{400: "invalid_request_error", 401: "authentication_error", 403: "permission_error", 404: "not_found_error", 413: "request_too_large"},
}}

var whole = chat.Reply{Text: "six", Thinking: "2×3", InputTokens: "20", OutputTokens: "7"}

func answer(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func (p protocol) stops(reason string) http.HandlerFunc {
	return answer(200, fmt.Sprintf(p.reply, reason))
}

func (p protocol) fails(status int, kind, retryAfter string) http.HandlerFunc {
	return answer(status, fmt.Sprintf(p.failure, kind, "not with "+key), "Retry-After", retryAfter)
}

// ask serves the answers in turn, repeating the last, and returns the bodies that it was sent.
func (p protocol) ask(t *testing.T, config chat.Config, request chat.Request, answers ...http.HandlerFunc) (reply chat.Reply, sent []string, err error) {
	t.Helper()
	var lock sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		lock.Lock()
		defer lock.Unlock()
		assert.Equal(t, p.path, r.URL.Path)
		assert.Equal(t, p.keyValue, r.Header.Get(p.keyHeader))
		body, _ := io.ReadAll(r.Body)
		sent = append(sent, string(body))
		answers[min(len(sent), len(answers))-1](w, r)
	}))
	config.API, config.URL, config.Model, config.MaxTokens, config.Retries, config.Timeout = p.api, server.URL+"/v1", "m", 2000, 2, time.Minute
	model, err := chat.Open(config)
	require.NoError(t, err)
	request.Turns = append([]string{"2×3?"}, request.Turns...)
	reply, err = model(t.Context(), request)
	server.Close()
	return reply, sent, err
}

func (p protocol) try(t *testing.T, answers ...http.HandlerFunc) (reply chat.Reply, attempts int, err error) {
	t.Helper()
	reply, sent, err := p.ask(t, chat.Config{}, chat.Request{}, answers...)
	return reply, len(sent), err
}

func withKeys(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", key)
	t.Setenv("ANTHROPIC_API_KEY", key)
}

func eachProtocol(t *testing.T, test func(*testing.T, protocol)) {
	withKeys(t)
	for _, p := range protocols {
		t.Run(p.api, func(t *testing.T) { test(t, p) })
	}
}

func TestPassingFailuresAreRetried(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		failures := []http.HandlerFunc{
			answer(502, "<html>Bad gateway</html>", "Retry-After", "0"),
			answer(200, `{"choices":[]}`),
			answer(200, `{"type":"mess`, "Content-Length", "500"),
		}
		for status, kind := range p.passing {
			failures = append(failures, p.fails(status, kind, "0"))
		}
		for _, failure := range failures {
			reply, attempts, err := p.try(t, failure, p.stops(p.done))
			require.NoError(t, err)
			assert.Equal(t, whole, reply)
			assert.Equal(t, 2, attempts)
		}
		_, attempts, err := p.try(t, p.fails(500, p.passing[500], "0"))
		require.ErrorContains(t, err, "500")
		assert.Equal(t, 3, attempts)
	})
}

func TestARateLimitIsWaitedOut(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		var limited time.Time
		_, _, err := p.try(t, func(w http.ResponseWriter, r *http.Request) {
			limited = time.Now()
			p.fails(429, p.passing[429], "1")(w, r)
		}, func(w http.ResponseWriter, r *http.Request) {
			assert.GreaterOrEqual(t, time.Since(limited), time.Second)
			p.stops(p.done)(w, r)
		})
		require.NoError(t, err)
	})
}

func TestLastingFailuresStopAtOnce(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		for status, kind := range p.lasting {
			_, attempts, err := p.try(t, p.fails(status, kind, "0"))
			require.ErrorContains(t, err, fmt.Sprintf("%d %s: not with [key]", status, http.StatusText(status)))
			assert.Equal(t, 1, attempts)
		}
		_, attempts, err := p.try(t, answer(307, "", "Location", "/elsewhere"))
		require.ErrorContains(t, err, "307")
		assert.Equal(t, 1, attempts)
	})
}

func TestRefusedAndCutRepliesAreMarked(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		for reason, want := range map[string][2]bool{p.done: {}, p.refused: {true, false}, p.cut: {false, true}} {
			reply, _, err := p.try(t, p.stops(reason))
			require.NoError(t, err)
			assert.Equal(t, want, [2]bool{reply.Refused, reply.Cut})
		}
	})
}

func TestThinkingInTheTextIsTakenOut(t *testing.T) {
	withKeys(t)
	reply, _, err := protocols[0].try(t, answer(200, `{"choices":[{"message":{"content":"<think>2×3</think>\nsix"}}]}`))
	require.NoError(t, err)
	assert.Equal(t, chat.Reply{Text: "six", Thinking: "2×3"}, reply)
}

func TestWhatIsSent(t *testing.T) {
	request := chat.Request{System: "Be brief.", Turns: []string{"six", "No."}, Schema: []byte(`{"type":"object"}`)}
	want := map[string]string{
		chat.OpenAI: `{"model":"m","max_tokens":2000,"temperature":1,"reasoning_effort":"low","chat_template_kwargs":{"enable_thinking":true},
			"response_format":{"type":"json_schema","json_schema":{"name":"reply","strict":true,"schema":{"type":"object"}}},
			"messages":[{"role":"system","content":"Be brief."},{"role":"user","content":"2×3?"},{"role":"assistant","content":"six"},{"role":"user","content":"No."}]}`,
		chat.Anthropic: `{"model":"m","max_tokens":2000,"temperature":1,"thinking":{"type":"adaptive"},"system":[{"type":"text","text":"Be brief."}],
			"output_config":{"effort":"low","format":{"type":"json_schema","schema":{"type":"object"}}},
			"messages":[{"role":"user","content":[{"type":"text","text":"2×3?"}]},{"role":"assistant","content":[{"type":"text","text":"six"}]},
				{"role":"user","content":[{"type":"text","text":"No."}]}]}`,
	}
	eachProtocol(t, func(t *testing.T, p protocol) {
		_, sent, err := p.ask(t, chat.Config{Temperature: new(1.0), Thinking: "low"}, request, p.stops(p.done))
		require.NoError(t, err)
		assert.JSONEq(t, want[p.api], sent[0])
	})
}

func TestAnotherPartysServerGetsTheKeyOnlyIfAsked(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get(p.keyHeader) == "" {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			p.stops(p.done)(w, r)
		}))
		defer server.Close()
		usual := http.DefaultTransport
		defer func() { http.DefaultTransport = usual }()
		http.DefaultTransport = &http.Transport{DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, server.Listener.Addr().String())
		}}
		ask := func(sendKey bool) error {
			model, err := chat.Open(chat.Config{API: p.api, URL: "http://models.example/v1", MaxTokens: 1, Timeout: time.Minute, SendKey: sendKey})
			require.NoError(t, err)
			_, err = model(t.Context(), chat.Request{Turns: []string{"2×3?"}})
			return err
		}
		require.ErrorContains(t, ask(false), "--send-key")
		require.NoError(t, ask(true))
	})
}
