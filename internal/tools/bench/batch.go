package bench

import (
	"context"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-ledger/countersign/internal/concurrent"
)

const (
	maxBatched = 256
	// batchesAtOnce lets one token's next batch gather and be read while its last is decided.
	batchesAtOnce = 2
)

// batched is one step of an order, waiting for a batch.
type batched struct {
	before, after string
	write         body
	order         *order
	done          chan error
}

// inBatches has each token's callers share requests to /v1/batch, as the Go client's do.
func inBatches(url string) dialer {
	queues := map[string]chan *batched{}
	return func(ctx context.Context, a *account) (caller, error) {
		for _, m := range []member{a.agent, a.operator} {
			if queues[m.token] != nil {
				continue
			}
			queues[m.token] = make(chan *batched, maxCallers)
			for range batchesAtOnce {
				c, err := dialHTTP(ctx, url)
				if err != nil {
					return caller{}, err
				}
				go c.sendBatches(ctx, m, queues[m.token])
			}
		}
		post := func(from member, before, after string, write body) request {
			queue, step := queues[from.token], &batched{before: before, after: after, write: write, done: make(chan error, 1)}
			return func(ctx context.Context, o *order) error {
				step.order = o
				concurrent.Send(ctx, queue, step)
				select {
				case err := <-step.done:
					return err
				case <-ctx.Done():
					return ctx.Err()
				}
			}
		}
		return fourSteps(&a.finished, post(a.agent, "/v1/orders", "", intentBody), post(a.operator, "/v1/orders/", "/approve", approvalBody),
			post(a.agent, "/v1/orders/", "/claim", claimBody), post(a.agent, "/v1/orders/", "/outcome", outcomeBody)), nil
	}
}

func (c *httpConn) sendBatches(ctx context.Context, from member, queue <-chan *batched) {
	head := c.head(from)
	for {
		var steps []*batched
		select {
		case first := <-queue:
			steps = append(steps, first)
		case <-ctx.Done():
			return
		}
		for more := true; more && len(steps) < maxBatched; {
			select {
			case next := <-queue:
				steps = append(steps, next)
			default:
				more = false
			}
		}
		err := c.sendBatch(head, steps)
		for _, step := range steps {
			step.done <- err
		}
	}
}

func (c *httpConn) sendBatch(head string, steps []*batched) error {
	c.body = append(c.body[:0], `{"requests":[`...)
	for _, step := range steps {
		c.body = join(c.body, `{"method":"POST","path":"`, step.before, step.order.ID, step.after, `","body":`)
		c.body = append(step.write(c.body, step.order), "},"...)
	}
	c.body = append(c.body[:len(c.body)-1], "]}"...)
	if err := c.exchange("/v1/batch", head); err != nil {
		return err
	}
	return readBatch(c.answer.Bytes(), steps)
}

// readBatch does not look for repeated names, which would take much of the cores that are being measured.
func readBatch(data []byte, steps []*batched) error {
	var answer struct {
		Responses []struct {
			Status int   `json:"status"`
			Body   order `json:"body"`
		} `json:"responses"`
	}
	if err := json.Unmarshal(data, &answer, jsontext.AllowDuplicateNames(true)); err != nil || len(answer.Responses) != len(steps) {
		return fmt.Errorf("the server answered a batch with %.500s", data) // a refusal's status is no order's
	}
	for i, response := range answer.Responses {
		if response.Status != http.StatusOK && response.Status != http.StatusCreated {
			return fmt.Errorf("the server answered %d in a batch", response.Status)
		}
		if o := steps[i].order; o.ID == "" {
			response.Body.work = o.work
			*o = response.Body
		} else {
			o.Status = response.Body.Status
		}
	}
	return nil
}
