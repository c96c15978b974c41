package mcpgateway

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

// guard answers a tools/call.
func (s *session) guard(r *request) *jsonrpc.Response {
	call, err := readCall(r.Request)
	if err != nil {
		return failure(r.ID, jsonrpc.CodeInvalidParams, fmt.Sprintf("Countersign refused this call, and it has not run: %v.", err))
	}
	arguments, err := call.canonicalArguments(s.lastListed(call.Name).parameters)
	if err != nil {
		return toolResult(r.ID, fmt.Sprintf("Not run: in the arguments, %v.", err), true)
	}
	if call.Name == mandateTool {
		return s.requestMandate(r, arguments)
	}
	r.key = callKey(call.Name, arguments)
	if call.RequestState != "" {
		return s.resume(r, call)
	}
	c, answer := s.claim(r, call, arguments)
	if c == nil {
		return answer
	}
	return s.run(r, call, c)
}

// claim returns a call that may run, with its tool defined as it was approved, or else the answer to it.
func (s *session) claim(r *request, call toolCall, arguments events.JSON) (*claimed, *jsonrpc.Response) {
	wait := s.beginWait(r)
	defer wait.end()
	// A call is proposed even if this fails, since it may repeat one whose outcome the model must hear.
	unseen := s.look(r.ctx, call)
	for again := false; ; again = true {
		tool := s.lastSeen(call.Name)
		permit, answer := s.ask(r, wait, client.Intent{
			Work: s.work, Call: rand.Text(), Tool: s.config.Prefix + call.Name, Arguments: arguments, Attach: true,
			Definition: tool.is, DefinitionWas: tool.was,
		})
		if permit == nil {
			return nil, answer
		}
		s.accept(call.Name, tool.is)
		c := &claimed{permit: permit, key: r.key}
		if unseen != nil || wait.began() {
			unseen = s.stillAs(r, call, c, tool.is)
		}
		if unseen == nil {
			return c, nil
		}
		r.tells(s.report(c, events.StatusRejected))
		if again || !errors.Is(unseen, errToolChanged) {
			return nil, toolResult(r.ID, fmt.Sprintf("Not run: %v. Make the same call again later.", unseen), true)
		}
	}
}

// ask returns the permit to run a call, or else the answer to it.
func (s *session) ask(r *request, wait *wait, intent client.Intent) (*client.Permit, *jsonrpc.Response) {
	// The margin lets patience end first, while the service answers.
	timed, release := context.WithTimeout(r.ctx, max(0, time.Until(wait.until))+serviceTimeout)
	defer release()
	ctx, detach := context.WithCancelCause(timed)
	defer detach(nil)
	defer context.AfterFunc(s.ctx, func() { detach(client.ErrDetached) })()

	s.awaitHeard(ctx, r.key)
	order, permit, err := s.config.API.Follow(ctx, intent, client.WithPatience(time.Until(wait.until)), client.OnWait(wait.tell))
	r.tells(order)
	switch {
	case permit != nil:
		return permit, nil
	case err == nil:
		return nil, s.sentResult(r, describeSent(order))
	case verdict(err):
		return nil, toolResult(r.ID, err.Error()+describeAnswer(order), true)
	case order.Destination != "":
		return nil, toolResult(r.ID, fmt.Sprintf("Pending: Countersign sends this call itself, and its outcome is not known yet. See %s for the order. "+
			"Make the same call again later, and it joins this order.", order.URL), true)
	}
	return nil, s.notRun(r, err)
}

func describeSent(order client.Order) string {
	told := fmt.Sprintf("Done: Countersign sent this call to %s, and order %s is CONFIRMED since %s.", order.Destination, order.ID, order.SettledAt.Format(time.RFC3339))
	if order.EditedBy != "" {
		told += " " + editNotice(order)
	}
	if comments := order.CommentNotice(); comments != "" {
		told += "\n" + comments
	}
	return told + labelled("Reference", order.Reference) + describeAnswer(order)
}

// describeAnswer prefers the result, since a receipt may lack the body or its end.
func describeAnswer(order client.Order) string {
	if order.Result != nil {
		return labelled("Result", order.Result.String())
	}
	return labelled("Receipt", string(order.Receipt))
}

func labelled(label, value string) string {
	if value == "" {
		return ""
	}
	return "\n" + label + ": " + value
}

func editNotice(order client.Order) string {
	return fmt.Sprintf("%s edited this call before it was approved. It ran with these arguments, not yours: %s", order.EditedBy, order.Arguments)
}

// notRun is an error result, even for a pending call: no model should take it
// for the tool's output, and no client should check it against the tool's schema.
func (s *session) notRun(r *request, err error) *jsonrpc.Response {
	switch {
	case refused(err):
		return toolResult(r.ID, "Not run: "+err.Error(), true)
	case r.ctx.Err() == nil && s.ctx.Err() == nil:
		s.config.Log.Warn("a call was held back, since the service gave no usable answer", "error", err)
	}
	return toolResult(r.ID, "Not run: Countersign, which must approve this call, gave no usable answer. Make the same call again later.", true)
}

// verdict reports whether an error tells how an order stands.
func verdict(err error) bool {
	return errors.As(err, new(*client.PendingError)) || errors.As(err, new(*client.NotRunError))
}

// refused reports whether the service turned down the call itself.
func refused(err error) bool {
	problem, ok := errors.AsType[*client.Problem](err)
	return ok && problem.Status < http.StatusInternalServerError
}
