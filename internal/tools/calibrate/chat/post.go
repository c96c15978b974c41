package chat

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-ledger/countersign/internal/text/retryafter"
)

const (
	maxReplyBytes = 16 << 20 // far more than any model writes in a turn
	maxComplaint  = 300      // characters of an error page that are worth showing
)

var errNoReply = errors.New("the server's answer holds no reply from a model; check --url and --api")

// endpoint is where an API takes its requests.
type endpoint struct {
	Config
	url, key string
	header   http.Header
}

// answer is the body of an API's 200, which may yet hold no reply.
type answer interface{ reply() (Reply, bool) }

// post repeats a request until it is answered with a reply, fails for good, or has used its retries.
func post[A answer](ctx context.Context, to endpoint, request object) (Reply, error) {
	if to.Temperature != nil {
		request["temperature"] = *to.Temperature
	}
	sent, err := json.Marshal(request, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return Reply{}, err
	}
	return backoff.Retry(ctx, func() (Reply, error) {
		var got A
		body, err := to.attempt(ctx, sent)
		if err == nil && json.Unmarshal(body, &got, jsontext.AllowInvalidUTF8(true)) == nil {
			if reply, ok := got.reply(); ok {
				return reply, nil
			}
		}
		return Reply{}, cmp.Or(err, errNoReply)
	}, backoff.WithMaxTries(uint(to.Retries)+1), backoff.WithMaxElapsedTime(0), backoff.WithNotify(func(err error, _ time.Duration) {
		if to.Failed != nil {
			to.Failed(err.Error())
		}
	}))
}

func (e endpoint) attempt(ctx context.Context, sent []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url, bytes.NewReader(sent))
	if err != nil {
		return nil, backoff.Permanent(err)
	}
	request.Header = e.header.Clone()
	request.Header.Set("Content-Type", "application/json")
	// A redirect would carry the key to a host that nobody named.
	client := http.Client{Timeout: e.Timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	if err == nil && response.StatusCode != http.StatusOK {
		err = e.failure(response, body)
	}
	return body, err
}

// failure words any refusal, a proxy's page included, without the key that some
// servers quote. It also tells package backoff whether and when to try again.
func (e endpoint) failure(response *http.Response, body []byte) error {
	var said struct {
		Error struct {
			Message string `json:"message"`
			Code    any    `json:"code"`
		} `json:"error"`
	}
	_ = json.Unmarshal(body, &said, jsontext.AllowInvalidUTF8(true)) // any other body is shown as it is
	complaint, status := cmp.Or(said.Error.Message, strings.TrimSpace(string(body))), response.StatusCode
	if e.key != "" {
		complaint = strings.ReplaceAll(complaint, e.key, "[key]")
	}
	err := fmt.Errorf("the server answered %s: %.*s%s", response.Status, maxComplaint, complaint, e.advice(status))
	passing := status == http.StatusRequestTimeout || status == http.StatusConflict || status == http.StatusTooManyRequests || status >= 500
	if !passing || said.Error.Code == "insufficient_quota" || response.Header.Get("X-Should-Retry") == "false" {
		return backoff.Permanent(err)
	}
	if response.Header.Get("Retry-After") != "" {
		return fmt.Errorf("%w (%w)", err, &backoff.RetryAfterError{Duration: retryafter.Of(response.Header)})
	}
	return err
}

func (e endpoint) advice(status int) string {
	switch denied := status == http.StatusUnauthorized || status == http.StatusForbidden; {
	case denied && !e.mayHaveKey():
		return " (to give this server " + e.keyVariable() + ", add --send-key)"
	case denied:
		return " (check " + e.keyVariable() + ")"
	case status == http.StatusNotFound || status < http.StatusBadRequest:
		return " (check --model and --url)"
	}
	return ""
}
