package mcpgateway

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

// claimed is a call that has won its claim and has not been reported.
type claimed struct {
	permit *client.Permit
	key    string // of the call as the client made it

	// These are set once the upstream has asked for input.
	state   string // the upstream's own requestState
	resumed chan struct{}
}

// run sends a claimed call upstream, with the approved arguments, and reports it.
func (s *session) run(r *request, call toolCall, c *claimed) *jsonrpc.Response {
	approved := toolCall{
		Name: call.Name, Arguments: jsontext.Value(c.permit.Order.Arguments),
		Meta: call.Meta, InputResponses: call.InputResponses, RequestState: c.state,
	}
	if !s.send(r, &jsonrpc.Request{ID: r.ID, Method: methodCallTool, Params: encode(approved)}) {
		r.tells(s.report(c, c.ifStopped()))
		return toolResult(r.ID, "Not run: the session ended first.", true)
	}
	response := s.await(r)
	if untaken, ok := errors.AsType[*untakenError](response.Error); ok {
		r.tells(s.report(c, c.ifStopped()))
		return toolResult(r.ID, c.stoppedBy(untaken), true)
	}
	if saysUnknownTool(response, call.Name) {
		r.tells(s.report(c, c.ifStopped()))
		return response
	}
	if response.Error == nil && text(response.Result, "resultType") == "input_required" {
		return s.pause(response, c)
	}
	r.tells(s.report(c, outcome(response)))
	if comments := c.permit.Order.CommentNotice(); comments != "" {
		response = withNotice(response, comments)
	}
	if c.permit.Edited {
		return withNotice(response, editNotice(c.permit.Order))
	}
	return response
}

// ifStopped is a call's outcome if it goes no further.
func (c *claimed) ifStopped() events.Status {
	if c.resumed == nil {
		return events.StatusRejected
	}
	return events.StatusUnknown
}

// stoppedBy tells the model of a request that the upstream did not take.
func (c *claimed) stoppedBy(untaken *untakenError) string {
	told := fmt.Sprintf("Not run: %v.", untaken)
	if c.resumed != nil {
		told = fmt.Sprintf("Not finished: %v.", untaken)
	}
	if untaken.said != nil {
		told += labelled("It said", untaken.said.Message)
	}
	return told
}

// outcome confirms only a finished result. A tool that failed may have acted
// first, and one that answers with a task has not finished.
func outcome(response *jsonrpc.Response) events.Status {
	result := jsontext.Value(response.Result)
	kind := text(result, "resultType")
	finished := result.Kind() == '{' && result.IsValid(jsontext.AllowInvalidUTF8(true)) && (kind == "" || kind == "complete") && member(result, "task").Kind() != '{'
	if response.Error != nil || !finished || member(result, "isError").Kind() == 't' {
		return events.StatusUnknown
	}
	return events.StatusConfirmed
}

// report leaves unheard a call that may have acted, since its client has yet to be told.
func (s *session) report(c *claimed, status events.Status) client.Order {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(s.ctx), reportTimeout)
	defer cancel()
	order, err := c.permit.Report(ctx, client.OutcomeRequest{Status: status, Heard: new(status == events.StatusRejected)})
	if err != nil {
		s.config.Log.Error("an outcome was not recorded, so its order will become UNKNOWN", "order", c.permit.Order.ID, "outcome", status, "error", err)
	}
	return order
}

// pause keeps the claim of a call that asks for input. The client gets a
// requestState that works once, in place of the upstream's, which it could replay.
func (s *session) pause(response *jsonrpc.Response, c *claimed) *jsonrpc.Response {
	handle := rand.Text()
	next := &claimed{permit: c.permit, key: c.key, state: text(response.Result, "requestState"), resumed: make(chan struct{})}
	s.mu.Lock()
	s.paused[handle] = next
	s.mu.Unlock()
	s.running.Go(func() {
		select {
		case <-next.resumed:
		case <-time.After(time.Until(next.permit.Order.LeaseEndsAt)):
		case <-s.ctx.Done():
		}
		if s.takePaused(handle, next.key) != nil {
			s.report(next, events.StatusUnknown)
		}
	})
	return withMember(response, "requestState", handle)
}

func (s *session) takePaused(handle, key string) *claimed {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.paused[handle]
	if c == nil || c.key != key {
		return nil
	}
	delete(s.paused, handle)
	close(c.resumed)
	return c
}

// resume goes on with a call that asked for input, while its claim stands.
func (s *session) resume(r *request, call toolCall) *jsonrpc.Response {
	c := s.takePaused(call.RequestState, r.key)
	if c == nil {
		return toolResult(r.ID, "Not run: that requestState is used, has expired, or is another call's. Make the call afresh, without it.", true)
	}
	ctx, cancel := context.WithTimeout(r.ctx, serviceTimeout)
	defer cancel()
	order, err := s.config.API.Order(ctx, c.permit.Order.ID)
	if err != nil || order.ID != c.permit.Order.ID || order.Status != events.StatusSending || order.Revoked {
		r.tells(s.report(c, events.StatusUnknown))
		return toolResult(r.ID, "Not finished: the order was revoked or ran out of time, or Countersign gave no answer. See "+c.permit.Order.URL+" for the order.", true)
	}
	return s.run(r, call, c)
}
