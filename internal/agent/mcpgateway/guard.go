package mcpgateway

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

// names tell one proposal from another that has the same tool and arguments.
type names struct{ work, call string }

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
	key := callKey(call.Name, arguments)
	if call.RequestState != "" {
		return s.resume(r, call, key)
	}
	permit, answer := s.ask(r, key, client.Intent{Tool: s.config.Prefix + call.Name, Arguments: arguments, Attach: true})
	if permit == nil {
		return answer
	}
	return s.run(r, call, &claimed{permit: permit, key: key})
}

// ask returns the permit to run a call, or else the answer to it.
func (s *session) ask(r *request, key string, intent client.Intent) (*client.Permit, *jsonrpc.Response) {
	// The margin lets patience end first, while the service answers.
	ctx, cancel := context.WithTimeout(r.ctx, s.config.Wait+serviceTimeout)
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()
	wait := s.beginWait(r)
	defer wait.end()

	endTurn, err := s.takeTurn(ctx, key)
	if err != nil {
		return nil, s.notRun(r, err)
	}
	defer endTurn()

	stored, repeat := s.unanswered.LoadOrStore(key, names{s.work, rand.Text()})
	named := stored.(names)
	intent.Work, intent.Call = named.work, named.call
	permit, err := s.config.API.Acquire(ctx, intent, client.WithPatience(time.Until(wait.until)),
		client.OnWait(func(order client.Order) { endTurn(); wait.tell(order) }))
	if sent, ok := errors.AsType[*client.DestinationError](err); ok {
		endTurn()
		wait.tell(sent.Order)
		return nil, s.awaitSending(ctx, r, key, intent, wait)
	}
	// The names stay only while they may belong to an order with a destination.
	if err == nil || verdict(err) || wait.last().ID != "" || !repeat && refused(err) {
		s.unanswered.CompareAndDelete(key, named)
	}
	if err != nil {
		return nil, s.notRun(r, err)
	}
	return permit, nil
}

// takeTurn lets identical calls propose one at a time, so that none takes up
// another's names before it is known whether the tool has a destination.
func (g *Gateway) takeTurn(ctx context.Context, key string) (end func(), err error) {
	mine := make(chan struct{})
	for {
		other, taken := g.turns.LoadOrStore(key, mine)
		if !taken {
			return sync.OnceFunc(func() { g.turns.Delete(key); close(mine) }), nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// awaitSending tells the model what came of an order that the service sends.
func (s *session) awaitSending(ctx context.Context, r *request, key string, intent client.Intent, wait *wait) *jsonrpc.Response {
	order, err := s.config.API.Run(ctx, intent, func(context.Context, events.JSON) (client.Result, error) {
		return client.Result{}, client.NoEffect(errors.New("the tool has just lost its destination"))
	}, wait.options()...)
	closed := err == nil || errors.As(err, new(*client.NotRunError))
	if closed && r.ctx.Err() == nil {
		s.unanswered.CompareAndDelete(key, names{intent.Work, intent.Call})
	}
	switch {
	case err == nil:
		return s.sentResult(r, describeSent(order))
	case verdict(err):
		return toolResult(r.ID, err.Error()+labelled("Receipt", string(order.Receipt)), true)
	}
	return toolResult(r.ID, fmt.Sprintf("Pending: Countersign sends this call itself, and its outcome is not known yet. See %s for the order. "+
		"Make the same call again later, and it joins this order.", wait.last().URL), true)
}

func describeSent(order client.Order) string {
	told := fmt.Sprintf("Done: Countersign sent this call to %s, and order %s is CONFIRMED.", order.Destination, order.ID)
	if order.EditedBy != "" {
		told += " " + editNotice(order)
	}
	return told + labelled("Reference", order.Reference) + labelled("Receipt", string(order.Receipt))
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
	case verdict(err):
		return toolResult(r.ID, err.Error(), true)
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
