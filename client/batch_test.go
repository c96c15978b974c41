package client_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

// crowded keeps each lone request back until a batch has been answered, and loses that first answer.
type crowded struct {
	batches atomic.Int64
	sent    chan struct{}
	// waiting counts the lone requests. Past those that a client sends before it batches, they go on.
	waiting atomic.Int64
}

func (c *crowded) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Path != "/v1/batch" {
		if c.waiting.Add(1) <= 16 {
			select {
			case <-c.sent:
			case <-r.Context().Done():
			}
		}
		return http.DefaultTransport.RoundTrip(r)
	}
	response, err := http.DefaultTransport.RoundTrip(r)
	if c.batches.Add(1) == 1 && err == nil {
		close(c.sent)
		return nil, errors.Join(errors.New("the answer was lost"), response.Body.Close())
	}
	return response, err
}

func TestConcurrentCallsShareBatchesAndEachGetsItsOwnAnswer(t *testing.T) {
	s := startSite(t)
	transport := &crowded{sent: make(chan struct{})}
	agent := must(client.New(s.server.URL(), s.token, client.WithTransport(transport)))
	const callers = 200
	var calls sync.WaitGroup
	for i := range callers {
		calls.Go(func() {
			intent := client.Intent{Work: fmt.Sprint("ticket-", i), Tool: "refund", Arguments: events.JSON(fmt.Sprintf(`{"cents":%d}`, i%10+1))}
			if i%10 == 9 {
				intent.Tool = "unheard-of"
			}
			order, err := agent.Propose(t.Context(), intent)
			if i%10 == 9 {
				problem, _ := errors.AsType[*client.Problem](err)
				assert.True(t, problem != nil && problem.Code == "unknown_tool", "%v", err)
			} else if assert.NoError(t, err) {
				assert.Equal(t, []any{intent.Work, intent.Arguments}, []any{order.Work, order.Arguments})
			}
		})
	}
	calls.Wait()
	assert.Positive(t, transport.batches.Load())
	page, err := s.operator.Orders(t.Context(), client.OrderFilter{Limit: 500})
	require.NoError(t, err)
	assert.Len(t, page.Orders, callers*9/10, "the batch whose answer was lost made nothing twice")
}

func TestACallThatHasBeenGivenUpJoinsNoBatch(t *testing.T) {
	s := startSite(t)
	transport := &crowded{sent: make(chan struct{})}
	agent := must(client.New(s.server.URL(), s.token, client.WithTransport(transport)))
	ended, end := context.WithCancel(t.Context())
	end()
	var calls sync.WaitGroup
	for i := range 200 {
		calls.Go(func() {
			ctx := []context.Context{t.Context(), ended}[i%2]
			_, err := agent.Propose(ctx, client.Intent{Work: fmt.Sprint("ticket-", i), Tool: "refund", Arguments: `{"cents":1}`})
			assert.ErrorIs(t, err, ctx.Err())
		})
	}
	calls.Wait()
	assert.Len(t, must(s.operator.Orders(t.Context(), client.OrderFilter{Limit: 500})).Orders, 100)
}

// together lets no request go until all have come.
type together struct{ sync.WaitGroup }

func (all *together) RoundTrip(r *http.Request) (*http.Response, error) {
	all.Done()
	all.Wait()
	return http.DefaultTransport.RoundTrip(r)
}

func TestWithoutBatchesEachCallIsARequest(t *testing.T) {
	s := startSite(t)
	const callers = 40
	var all together
	all.Add(callers)
	agent := must(client.New(s.server.URL(), s.token, client.WithTransport(&all), client.WithoutBatches()))
	var calls sync.WaitGroup
	for i := range callers {
		calls.Go(func() {
			_, err := agent.Propose(t.Context(), client.Intent{Work: fmt.Sprint("ticket-", i), Tool: "refund", Arguments: `{"cents":1}`})
			assert.NoError(t, err)
		})
	}
	calls.Wait()
	assert.Len(t, must(s.operator.Orders(t.Context(), client.OrderFilter{Limit: 500})).Orders, callers)
}
