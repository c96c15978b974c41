package sdk

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-ledger/countersign/internal/tools/calibrate/chat"
)

const (
	maxReplyBytes = 16 << 20 // far more than any model writes in a turn
	maxComplaint  = 300      // characters of an error page that are worth showing
)

var errNoReply = errors.New("the server's answer holds no reply from a model; check --url and --api")

// transport is the HTTP client of both SDKs. It makes a failed attempt of a 200
// that is cut short or holds no reply, so that the SDK retries those too.
type transport struct {
	config
	key string
}

// envelope is as much of either API's answer as tells a reply from a failure.
type envelope struct {
	Type    string `json:"type"`
	Choices []struct {
		Message *struct{} `json:"message"`
		Finish  string    `json:"finish_reason"`
	} `json:"choices"`
	Error struct {
		Message string `json:"message"`
		Code    any    `json:"code"`
	} `json:"error"`
}

func open(body []byte) (e envelope, err error) {
	err = json.Unmarshal(body, &e, jsontext.AllowInvalidUTF8(true))
	return e, err
}

func (t transport) Do(request *http.Request) (*http.Response, error) {
	response, err := t.attempt(request)
	switch {
	case t.Failed == nil || request.Context().Err() != nil:
	case err != nil:
		t.Failed(err.Error())
	case response.StatusCode != http.StatusOK:
		t.Failed(response.Status)
	}
	return response, err
}

func (t transport) attempt(request *http.Request) (*http.Response, error) {
	// A redirect would carry the key to a host that nobody named.
	client := http.Client{Timeout: t.Timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK && !t.holdsReply(body) {
		return nil, errNoReply
	}
	if response.StatusCode != http.StatusOK {
		body = t.complaint(response, body)
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

func (t transport) holdsReply(body []byte) bool {
	e, err := open(body)
	if t.API == chat.Anthropic {
		return err == nil && e.Type == "message"
	}
	return err == nil && len(e.Choices) > 0 && e.Choices[0].Message != nil && e.Choices[0].Finish != "error"
}

// complaint gives any failure, a proxy's page included, the shape that both
// SDKs can read, without the key that some servers quote.
func (t transport) complaint(response *http.Response, body []byte) []byte {
	e, _ := open(body)
	if e.Error.Code == "insufficient_quota" { // a 429 that no wait cures
		response.Header.Set("X-Should-Retry", "false")
	}
	message := cmp.Or(e.Error.Message, strings.TrimSpace(string(body)))
	if t.key != "" {
		message = strings.ReplaceAll(message, t.key, "[key]")
	}
	e = envelope{Type: "error"}
	e.Error.Message, e.Error.Code = fmt.Sprintf("the server answered %s: %.*s%s", response.Status, maxComplaint, message, t.advice(response.StatusCode)), ""
	response.StatusCode = max(response.StatusCode, http.StatusBadRequest)
	body, _ = json.Marshal(e, jsontext.AllowInvalidUTF8(true))
	return body
}

func (t transport) advice(status int) string {
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return " (check " + t.keyVariable() + ")"
	case status == http.StatusNotFound || status < http.StatusBadRequest:
		return " (check --model and --url)"
	}
	return ""
}
