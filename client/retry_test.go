package client_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
)

func TestOnlySafeRequestsAreRepeatedAndOnlySoOften(t *testing.T) {
	read := func(ctx context.Context, c *client.Client) error { _, err := c.Budget(ctx); return err }
	for name, c := range map[string]struct {
		call       func(context.Context, *client.Client) error
		status     int
		retryAfter string
		options    []client.Option
		requests   int
	}{
		"a read":            {read, 503, "", nil, 4},
		"a refusal":         {read, 409, "", nil, 1},
		"turned off":        {read, 503, "", []client.Option{client.WithRetries(0)}, 1},
		"told to wait":      {read, 429, "1", []client.Option{client.WithRetries(1)}, 2},
		"told to wait long": {read, 429, "3600", nil, 1},
		"until a far date":  {read, 503, time.Now().Add(time.Hour).UTC().Format(http.TimeFormat), nil, 1},
		"a backup": {func(ctx context.Context, c *client.Client) error {
			return c.Backup(ctx, io.Discard)
		}, 503, "", nil, 4},
		"a token": {func(ctx context.Context, c *client.Client) error {
			_, err := c.CreateToken(ctx, client.TokenRequest{})
			return err
		}, 503, "", nil, 1},
		"an account": {func(ctx context.Context, c *client.Client) error {
			_, err := c.CreateAccount(ctx, client.AccountRequest{})
			return err
		}, 503, "", nil, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var requests atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				requests.Add(1)
				w.Header().Set("Retry-After", c.retryAfter)
				http.Error(w, `{"code":"unavailable"}`, c.status)
			}))
			defer server.Close()
			require.ErrorIs(t, c.call(t.Context(), must(client.New(server.URL, "token", c.options...))), client.ErrUnavailable)
			assert.EqualValues(t, c.requests, requests.Load())
		})
	}
}

func TestARetryDoesNotHideThatAWriteMayHaveLanded(t *testing.T) {
	var requests atomic.Int32
	c := serving(t, func(w http.ResponseWriter, _ *http.Request) {
		code := "unavailable"
		if requests.Add(1) == 2 {
			code = "commit_unknown"
		}
		http.Error(w, `{"code":"`+code+`"}`, http.StatusServiceUnavailable)
	})
	_, err := c.Propose(t.Context(), refund("1"))
	require.ErrorIs(t, err, client.ErrCommitUnknown)
}
