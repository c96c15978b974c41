package mcpgateway

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// untakenError says that the upstream certainly did not act on a request. Only
// the gateway makes one, and its text is fit for the model.
type untakenError struct {
	why string
	// said is the server's own JSON-RPC error, if it gave one.
	said *jsonrpc.Error
}

func (e *untakenError) Error() string { return "the upstream MCP server " + e.why }

// turnedAway holds the statuses that a server gives before it looks for a tool.
var turnedAway = []int{
	http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotAcceptable,
	http.StatusRequestEntityTooLarge, http.StatusUnsupportedMediaType, http.StatusTooManyRequests,
	http.StatusTemporaryRedirect, http.StatusPermanentRedirect,
}

// failureOf turns a POST that did not succeed into an error. The SDK fails one
// request for an error, where for most statuses it would end the connection.
func failureOf(request *http.Request, response *http.Response, err error) error {
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
		return errors.Join(&untakenError{why: "cannot be reached"}, err)
	}
	if err != nil {
		return err
	}
	notTaken := slices.Contains(turnedAway, response.StatusCode) || sessionRefused(request, response)
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxMessageBytes)) // the status is enough
	said := errorIn(body)
	status := fmt.Sprintf("answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	switch {
	case notTaken:
		if after := response.Header.Get("Retry-After"); after != "" {
			status += fmt.Sprintf(", with Retry-After: %.40s", after)
		}
		return &untakenError{why: status, said: said}
	case said != nil:
		return &answeredError{said}
	}
	return errors.New("the upstream MCP server " + status)
}

// errorIn returns the JSON-RPC error that a body is, if any.
func errorIn(body []byte) *jsonrpc.Error {
	var said struct {
		Error *jsonrpc.Error `json:"error"`
	}
	if !isMessage(body) || json.Unmarshal(body, &said, jsontext.AllowInvalidUTF8(true)) != nil {
		return nil //nolint:nilerr // any other body is no error of the protocol
	}
	return said.Error
}

// answeredError carries a server's own error past the SDK's.
type answeredError struct{ said *jsonrpc.Error }

func (e *answeredError) Error() string { return e.said.Message }

// unknownToolSentences are how the protocol and its official SDKs word it.
var unknownToolSentences = []string{"Unknown tool: %s", "unknown tool %q", "Tool %s not found", "Tool %s disabled"}

// saysUnknownTool reports whether a failure says only that there is no tool of
// this name. Its code proves nothing, since a tool may give the same after acting.
func saysUnknownTool(response *jsonrpc.Response, tool string) bool {
	var said string
	var content []jsontext.Value
	if failed := wireError(response.Error); failed != nil {
		said = failed.Message
	} else if member(response.Result, "isError").Kind() == 't' && json.Unmarshal(member(response.Result, "content"), &content) == nil && len(content) == 1 {
		said = text(content[0], "text")
	}
	said = strings.TrimPrefix(said, "MCP error -32602: ")
	return slices.ContainsFunc(unknownToolSentences, func(sentence string) bool { return said == fmt.Sprintf(sentence, tool) })
}
