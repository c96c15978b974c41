package httpapi_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/internal/server"
)

const mebibyte = 1 << 20

func nested(levels int) string { return strings.Repeat("[", levels) + strings.Repeat("]", levels) }

func withArguments(arguments string) string {
	return `{"work": "w", "tool": "anything", "arguments": ` + arguments + `}`
}

func TestBadInputIsExplainedAndChangesNothing(t *testing.T) {
	s := openShop(t)
	order := s.propose(t, "monday", 1)
	before := s.budget(t)
	const propose, put = "POST /v1/orders", "PUT /v1/records/jobs/one"
	approve := "POST /v1/orders/" + order.ID + "/approve"
	statuses := map[string]int{
		"invalid_request": 400, "not_found": 404, "method_not_allowed": 405, "too_large": 413,
		"invalid_arguments": 422, "invalid_policy": 422, "unknown_tool": 422,
	}

	for _, bad := range []struct{ name, who, line, body, code, says string }{
		{"no body", "agent", propose, "", "invalid_request", `"work" is missing`},
		{"a form", "agent", propose, "work=w", "invalid_request", "not valid JSON"},
		{"an array", "agent", propose, "[]", "invalid_request", "an array"},
		{"null", "operator", "POST /v1/pause", "null", "invalid_request", "Send a JSON object"},
		{"cut short", "agent", propose, `{"work": "w"`, "invalid_request", "ends in the middle"},
		{"trailing comma", "agent", propose, `{"work": "w",}`, "invalid_request", "not valid JSON"},
		{"two objects", "agent", propose, withArguments("{}") + "{}", "invalid_request", "one object"},
		{"a status", "agent", propose, `{"status": "APPROVED"}`, "invalid_request", `"status" is unknown. Leave it out: this route takes only work, tool, arguments`},
		{"an actor", "operator", approve, `{"digest": "` + order.Digest + `", "by": "omar"}`, "invalid_request", `"by" is unknown`},
		{"an actor where no body goes", "operator", "POST /v1/pause", `{"by": "omar"}`, "invalid_request", "takes none"},
		{"another case", "agent", propose, `{"Work": "w"}`, "invalid_request", `"Work" is unknown`},
		{"a terminal escape", "agent", propose, `{"\u001b[2J": 1}`, "invalid_request", `"\x1b[2J"`},
		{"no digest", "operator", approve, `{"digest": null}`, "invalid_request", `"digest" is missing`},
		{"no arguments", "agent", propose, `{"work": "w", "tool": "anything"}`, "invalid_request", `"arguments" is missing`},
		{"a number for text", "agent", propose, `{"work": 7}`, "invalid_request", `At "/work", the body has the number 7. Send a string`},
		{"text for a number", "agent", propose, `{"generation": "7"}`, "invalid_request", "whole number"},
		{"a fraction", "agent", propose, `{"generation": 1.5}`, "invalid_request", "/generation"},
		{"an overflow", "agent", propose, `{"generation": 99999999999999999999}`, "invalid_request", "18 digits"},
		{"a field twice", "agent", propose, `{"work": "a", "work": "b"}`, "invalid_request", `"/work", the body has a key that appears twice`},
		{"invalid UTF-8", "agent", propose, "{\"note\": \"\xff\"}", "invalid_request", "/note"},
		{"a lone surrogate", "agent", propose, `{"note": "\ud800"}`, "invalid_request", "/note"},
		{"a deep body", "agent", propose, nested(400_000), "invalid_request", "64 levels"},
		{"a deep field", "agent", propose, `{"note": ` + nested(400_000) + `}`, "invalid_request", "64 levels"},

		{"arguments as text", "agent", propose, withArguments(`"{}"`), "invalid_arguments", "Send a JSON object"},
		{"an argument twice", "agent", propose, withArguments(`{"a": {"b": 1, "b": 2}}`), "invalid_arguments", "/arguments/a/b"},
		{"invalid UTF-8 in an argument", "agent", propose, withArguments("{\"a\": [\"\xff\"]}"), "invalid_arguments", "/arguments/a/0"},
		{"a lone surrogate in an argument", "agent", propose, withArguments(`{"a": "\udc00"}`), "invalid_arguments", "/arguments/a"},
		{"an inexact number", "agent", propose, withArguments(`{"a": 9007199254740993}`), "invalid_arguments", "9007199254740993"},
		{"one level too many", "agent", propose, withArguments(`{"a": ` + nested(64) + `}`), "invalid_arguments", "64 levels"},
		{"very deep arguments", "agent", propose, withArguments(`{"a": ` + nested(400_000) + `}`), "invalid_arguments", "64 levels"},
		{"large arguments", "agent", propose, withArguments(`{"a": "` + strings.Repeat("x", 129<<10) + `"}`), "too_large", "128 KiB"},
		{"an unknown tool", "agent", propose, `{"work": "w", "tool": "launch", "arguments": {}}`, "unknown_tool", "launch"},

		{"a record that is no object", "feed", put, "[]", "invalid_request", "object"},
		{"a record with a key twice", "feed", put, `{"a": 1, "a": 2}`, "invalid_request", "twice"},
		{"a deep record", "feed", put, `{"a": ` + nested(400_000) + `}`, "invalid_request", "64 levels"},
		{"a record name that is not UTF-8", "feed", "PUT /v1/records/jobs/%FF", "{}", "invalid_request", "name"},
		{"a misspelt policy", "admin", "PUT /v1/policy", "celing: 25.00", "invalid_policy", "celing"},
		{"an unknown role", "admin", "POST /v1/tokens", `{"name": "x", "role": "root"}`, "invalid_request", "role"},

		{"a misspelt filter", "agent", "GET /v1/orders?stat=DRAFT", "", "invalid_request", "only status, agent"},
		{"a filter twice", "agent", "GET /v1/orders?work=a&work=b", "", "invalid_request", "twice"},
		{"a broken query", "agent", "GET /v1/orders?work=%zz", "", "invalid_request", "Percent-encode"},
		{"a negative limit", "agent", "GET /v1/orders?limit=-1", "", "invalid_request", "whole number"},
		{"an empty limit", "agent", "GET /v1/orders?limit=", "", "invalid_request", "whole number"},
		{"the work of no agent", "operator", "POST /v1/work/w/cancel", `{"agent": "nobody"}`, "not_found", "nobody"},
		{"a wait that is no duration", "agent", "GET /v1/orders/" + order.ID + "?wait=soon", "", "invalid_request", "soon"},
		{"an unclear raise", "admin", "PUT /v1/policy?raise=yes", s.policy, "invalid_request", "true or false"},
		{"nobody to revoke", "admin", "DELETE /v1/tokens", "", "invalid_request", `"name" is missing`},
		{"an unknown route", "", "GET /v1/order", "", "not_found", "/openapi.json"},
		{"a path with dots", "feed", "DELETE /v1/records/jobs/../products/SKU-VANILLA", "", "not_found", "%2E"},
		{"a wrong method", "", "DELETE /v1/orders", "", "method_not_allowed", "GET, HEAD, POST"},
	} {
		t.Run(bad.name, func(t *testing.T) {
			problem := s.call(t, bad.who, bad.line, bad.body).refused(t, statuses[bad.code], bad.code)
			assert.Contains(t, problem.Detail, bad.says)
			assert.NotRegexp(t, `jsontext|json:|int64|client\.|events\.`, problem.Detail)
			assert.Less(t, len(problem.Detail), 600)
			assert.Equal(t, before, s.budget(t))
		})
	}

	t.Run("bad credentials", func(t *testing.T) {
		for _, header := range []string{"", "Bearer", "Bearer wrong", "Basic " + s.tokens["agent"], "Bearer " + s.tokens["agent"] + "x"} {
			s.call(t, "", propose, "not even JSON", "Authorization", header).refused(t, 401, "unauthenticated")
		}
	})
}

// answerToUnfinished sends the start of a proposal, and reads the answer that
// must come without the rest.
func (s *shop) answerToUnfinished(t *testing.T, token, rest string) reply {
	t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.url, "http://"))
	require.NoError(t, err)
	defer func() { _ = conn.Close() }()
	require.NoError(t, conn.SetDeadline(time.Now().Add(20*time.Second)))
	_, err = fmt.Fprintf(conn, "POST /v1/orders HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n%s", token, rest)
	require.NoError(t, err)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return reply{status: response.StatusCode, header: response.Header, body: body}
}

func TestBodyLimit(t *testing.T) {
	s := openShop(t)
	before := s.budget(t)
	declared := fmt.Sprintf("Content-Length: %d\r\n\r\n", mebibyte+1)
	chunked := fmt.Sprintf("Transfer-Encoding: chunked\r\n\r\n%x\r\n%s", 2*mebibyte, strings.Repeat(" ", mebibyte+1))
	for _, rest := range []string{declared, chunked} {
		assert.Contains(t, s.answerToUnfinished(t, s.tokens["agent"], rest).refused(t, 413, "too_large").Detail, "1 MiB")
	}
	s.answerToUnfinished(t, "wrong", declared).refused(t, 401, "unauthenticated")
	assert.Equal(t, before, s.budget(t))

	intent := vanilla("monday", 1)
	s.call(t, "agent", "POST /v1/orders", intent+strings.Repeat(" ", mebibyte-len(intent))).is(t, 201)
}

func TestABodyThatBreaksOffChangesNothing(t *testing.T) {
	s := openShop(t)
	intent := vanilla("monday", 1)
	for _, length := range []int{len(intent) + 1, mebibyte} {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(s.url, "http://"))
		require.NoError(t, err)
		_, err = fmt.Fprintf(conn, "POST /v1/orders HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s", s.tokens["agent"], length, intent)
		require.NoError(t, err)
		require.NoError(t, conn.(*net.TCPConn).CloseWrite())
		answer, err := io.ReadAll(conn)
		require.NoError(t, err)
		assert.Contains(t, string(answer), "The body broke off")
		require.NoError(t, conn.Close())
	}
	s.call(t, "agent", "POST /v1/orders", intent).is(t, 201)
}

func TestRateLimit(t *testing.T) {
	s := openShop(t, func(config *server.Config) { config.Rate = 10 })
	got := reply{status: 200}
	for tries := 0; got.status == 200 && tries < 1000; tries++ {
		got = s.call(t, "agent", "GET /v1/budget", "")
	}
	got.refused(t, 429, "too_many")
	s.call(t, "operator", "GET /v1/budget", "").is(t, 200)
}
