package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/events"
)

// Batch is the body of POST /v1/batch. A [Client] makes its own.
type Batch struct {
	Requests []BatchRequest `json:"requests" maxItems:"256"`
}

// BatchRequest is one request of a [Batch].
type BatchRequest struct {
	Method string      `json:"method"`
	Path   string      `json:"path" doc:"With its query, as in /v1/orders?status=DRAFT."`
	Body   events.JSON `json:"body,omitzero"`
}

// BatchAnswer has a response for each request, in order.
type BatchAnswer struct {
	Responses []BatchResponse `json:"responses"`
}

// BatchResponse is what one request would have been answered alone.
type BatchResponse struct {
	Status int         `json:"status"`
	Body   events.JSON `json:"body,omitzero" doc:"The answer or the refusal, if there is one."`
}

const (
	// aloneUpTo is how many steps of orders go by themselves at once. More are batched.
	aloneUpTo = 16
	// batchWait is the most that a request waits for others to join it.
	batchWait = time.Millisecond
	// A batch stays well within the server's limits, whatever its requests hold.
	maxBatched, maxBatchedBytes = 128, 4 << 10
)

// errAlone says that a request is to be sent by itself.
var errAlone = errors.New("it was not batched")

// WithoutBatches sends every request by itself. By default, once 16 proposals,
// approvals, claims or reports are under way, further ones share a request to
// /v1/batch. Those are answered together, and a transport does not see their contexts.
func WithoutBatches() Option {
	return func(c *Client) { c.batches = nil }
}

// batcher gathers the requests of concurrent callers.
type batcher struct {
	mu       sync.Mutex
	underWay int
	open     *gathering
}

// gathering is one batch. Its results may be read once done is closed.
type gathering struct {
	requests []BatchRequest
	// callers has the context of each, so that one who has given up is left out.
	callers   []context.Context
	done      chan struct{}
	responses []BatchResponse
	err       error
}

// readBatched is [Client.readOnce] for a request that may share a batch.
func (c *Client) readBatched(ctx context.Context, r request) ([]byte, error) {
	target, badTarget := r.target()
	body, badBody := r.encode()
	if err := errors.Join(badTarget, badBody); err != nil {
		return nil, err
	}
	batch, place := c.batches.enter(ctx, c, BatchRequest{r.method, target, events.JSON(body)})
	defer c.batches.leave()
	if batch != nil {
		if answer, err := c.await(ctx, batch, place); !errors.Is(err, errAlone) {
			return answer, err
		}
	}
	if r.body != nil {
		r.body = body
	}
	answer, _, err := c.readOnce(ctx, r)
	return answer, err
}

// enter returns no batch for a request that is to go by itself.
func (b *batcher) enter(ctx context.Context, c *Client, r BatchRequest) (_ *gathering, place int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.underWay++; b.underWay <= aloneUpTo || len(r.Path)+len(r.Body) > maxBatchedBytes {
		return nil, 0
	}
	if b.open == nil || len(b.open.requests) == maxBatched {
		batch := &gathering{done: make(chan struct{})}
		b.open = batch
		time.AfterFunc(batchWait, func() {
			b.close(batch)
			batch.send(c)
		})
	}
	b.open.requests, b.open.callers = append(b.open.requests, r), append(b.open.callers, ctx)
	return b.open, len(b.open.requests) - 1
}

func (b *batcher) leave() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.underWay--
}

func (b *batcher) close(batch *gathering) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.open == batch {
		b.open = nil
	}
}

func (g *gathering) send(c *Client) {
	defer close(g.done)
	var wanted []BatchRequest
	var places []int
	for i, ctx := range g.callers {
		if ctx.Err() == nil {
			wanted, places = append(wanted, g.requests[i]), append(places, i)
		}
	}
	if len(wanted) < 2 {
		g.err = errAlone
		return
	}
	var responses []BatchResponse
	if responses, g.err = c.postBatch(wanted); g.err == nil {
		g.responses = make([]BatchResponse, len(g.requests))
		for i, place := range places {
			g.responses[place] = responses[i]
		}
	}
}

func (c *Client) postBatch(requests []BatchRequest) ([]BatchResponse, error) {
	ctx, cancel := context.WithTimeout(context.Background(), answerTimeout)
	defer cancel()
	response, err := c.open(ctx, request{method: http.MethodPost, path: []string{"batch"}, body: Batch{requests}})
	if problem, ok := errors.AsType[*Problem](err); ok && slices.Contains([]int{http.StatusNotFound, http.StatusRequestEntityTooLarge, http.StatusTooManyRequests}, problem.Status) {
		return nil, errAlone // none was run, and each may pass by itself
	} else if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var answer BatchAnswer
	if err := json.UnmarshalRead(io.LimitReader(response.Body, int64(len(requests))*maxAnswerBytes), &answer); err != nil {
		return nil, lost(fmt.Errorf("read the answer from %s: %w", c.base, err))
	}
	if len(answer.Responses) != len(requests) {
		return nil, fmt.Errorf("the answer from %s is not Countersign's; check the URL", c.base)
	}
	return answer.Responses, nil
}

func (c *Client) await(ctx context.Context, batch *gathering, place int) ([]byte, error) {
	select {
	case <-batch.done:
	case <-ctx.Done():
		return nil, lost(ctx.Err())
	}
	if batch.err != nil {
		return nil, batch.err
	}
	answer := batch.responses[place]
	switch {
	case answer.Status == 0: // it was left out
		return nil, lost(ctx.Err())
	case answer.Status/100 == 2:
		return []byte(answer.Body), nil
	}
	// A batch carries no headers. This is the one that the server gives a request alone.
	response := &http.Response{
		StatusCode: answer.Status, Status: http.StatusText(answer.Status), Header: http.Header{"Retry-After": {"1"}},
		Body: io.NopCloser(strings.NewReader(string(answer.Body))),
	}
	return nil, busy(response, c.refusal(response))
}
