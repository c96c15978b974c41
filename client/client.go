package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"
)

const (
	maxAnswerBytes  = 64 << 20    // a full page of large orders, but not all of memory
	maxProblemBytes = 1 << 20     // a refusal quotes no more than the request
	answerTimeout   = time.Minute // far longer than the server takes to give up on its log
	idleConnections = 128         // so that 64 concurrent callers never dial twice
)

// Client calls one Countersign server with one credential, and is safe for
// concurrent use. It follows no redirect, gives each answer a minute, and
// repeats the requests that are safe to repeat: see [WithRetries].
//
// A refusal is returned as a [*Problem]. After any other error a write may
// have landed or not.
type Client struct {
	base    string
	token   string
	http    *http.Client
	retries int
	// batches is nil if nothing is batched.
	batches *batcher
}

// Option changes how a [Client] works.
type Option func(*Client)

// WithTransport sends requests through a transport of the caller's, as for a
// private certificate authority. By default a client has its own pool.
func WithTransport(transport http.RoundTripper) Option {
	return func(c *Client) { c.http.Transport = transport }
}

// New makes a client for the server at a URL such as http://127.0.0.1:8420.
// It makes no request.
func New(serverURL, token string, options ...Option) (*Client, error) {
	base, err := url.Parse(serverURL)
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Host == "" ||
		base.User != nil || strings.ContainsAny(serverURL, "?#") {
		return nil, errors.New("the server's URL must look like http://127.0.0.1:8420, with no user, query or fragment")
	}
	token = strings.TrimSpace(token)
	if token == "" || strings.ContainsFunc(token, unicode.IsControl) {
		return nil, errors.New("the token is empty or has a control character; pass it exactly as it was issued")
	}
	c := &Client{base: strings.TrimRight(serverURL, "/"), token: token, retries: defaultRetries, batches: &batcher{}, http: &http.Client{
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			MaxIdleConnsPerHost: idleConnections,
			IdleConnTimeout:     30 * time.Second,
			ForceAttemptHTTP2:   true,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	for _, option := range options {
		option(c)
	}
	return c, nil
}

// Close releases idle connections. The client can still be used.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// request is one call. Empty values in query and header are left out.
type request struct {
	method string
	path   []string
	query  map[string]string
	header map[string]string
	// body is sent as it is if it is a []byte, and otherwise as JSON.
	body any
	// wait is how long the server has been asked to hold its answer.
	wait time.Duration
	// repeatable marks a write that has no second effect.
	repeatable bool
	// batchable marks a step of an order that may share a batch. One that stops something never waits for others.
	batchable bool
	// persistUntil lifts the bounds on retries until then.
	persistUntil time.Time
}

// call makes a request and decodes its answer.
func call[T any](ctx context.Context, c *Client, r request) (T, error) {
	var answer T
	body, _, err := c.read(ctx, r)
	if err != nil {
		return answer, err
	}
	if err := json.Unmarshal(body, &answer); err != nil {
		return *new(T), fmt.Errorf("the answer from %s is not Countersign's; check the URL: %w", c.base, err)
	}
	return answer, nil
}

// read makes a request and returns the whole of a successful answer.
func (c *Client) read(ctx context.Context, r request) (body []byte, etag string, err error) {
	err = c.retry(ctx, r, func() (err error) {
		if r.batchable && c.batches != nil {
			body, err = c.readBatched(ctx, r)
		} else {
			body, etag, err = c.readOnce(ctx, r)
		}
		return err
	})
	return body, etag, err
}

func (c *Client) readOnce(ctx context.Context, r request) (body []byte, etag string, err error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout+r.wait)
	defer cancel()
	response, err := c.open(ctx, r)
	if err != nil {
		return nil, "", err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes+1))
	if err != nil {
		return nil, "", lost(fmt.Errorf("read the answer from %s: %w", c.base, err))
	}
	if len(body) > maxAnswerBytes {
		return nil, "", fmt.Errorf("the answer is larger than %d MiB; ask for a smaller page", maxAnswerBytes>>20)
	}
	return body, response.Header.Get("ETag"), nil
}

// open makes a request and returns a successful answer, with its body unread.
func (c *Client) open(ctx context.Context, r request) (*http.Response, error) {
	built, err := c.build(ctx, r)
	if err != nil {
		return nil, err
	}
	response, err := c.http.Do(built)
	if err != nil {
		return nil, lost(err)
	}
	if response.StatusCode/100 != 2 {
		defer response.Body.Close()
		return nil, busy(response, c.refusal(response))
	}
	return response, nil
}

func (c *Client) refusal(response *http.Response) error {
	var problem Problem
	if json.UnmarshalRead(io.LimitReader(response.Body, maxProblemBytes), &problem) == nil && problem.Code != "" {
		problem.Status = response.StatusCode
		return &problem
	}
	if response.StatusCode/100 == 3 {
		return fmt.Errorf("%s redirects to %q, and redirects are not followed; use the server's own URL", c.base, response.Header.Get("Location"))
	}
	return fmt.Errorf("%s answered %s, and not as Countersign does; check the URL and any proxy before it", c.base, response.Status)
}

func (c *Client) build(ctx context.Context, r request) (*http.Request, error) {
	target, err := r.target()
	if err != nil {
		return nil, err
	}
	body, err := r.encode()
	if err != nil {
		return nil, err
	}
	built, err := http.NewRequestWithContext(ctx, r.method, c.base+target, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	built.Header.Set("Authorization", "Bearer "+c.token)
	if r.body != nil {
		built.Header.Set("Content-Type", "application/json")
	}
	for name, value := range r.header {
		if value != "" {
			built.Header.Set(name, value)
		}
	}
	return built, nil
}

func (r request) encode() ([]byte, error) {
	if body, raw := r.body.([]byte); raw || r.body == nil {
		return body, nil
	}
	body, err := json.Marshal(r.body)
	if err != nil {
		return nil, fmt.Errorf("encode the request: %w", err)
	}
	return body, nil
}

// target is the path and query, in which no name can reach another route.
func (r request) target() (string, error) {
	var target strings.Builder
	target.WriteString("/v1")
	for _, segment := range r.path {
		switch segment {
		case "":
			return "", fmt.Errorf("the name or id after %s/ is empty; give one", target.String())
		case ".", "..":
			target.WriteString("/" + strings.Repeat("%2E", len(segment)))
		default:
			target.WriteString("/" + url.PathEscape(segment))
		}
	}
	query := url.Values{}
	for name, value := range r.query {
		if value != "" {
			query.Set(name, value)
		}
	}
	if len(query) > 0 {
		target.WriteString("?" + query.Encode())
	}
	return target.String(), nil
}
