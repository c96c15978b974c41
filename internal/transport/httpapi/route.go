package httpapi

import (
	"context"
	"net/http"
	"net/url"
	"reflect"

	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/service"
	"github.com/countersign-ledger/countersign/internal/transport/wire"
)

// route is one operation: what serves it, and what the document says of it.
type route struct {
	method, path string
	id           string
	summary      string
	description  string
	// public routes need no token.
	public bool
	params []param
	// answers is a plain 200 if left out. The first is given unless the
	// action sets another status.
	answers []answer
	// refusals are those beyond what any route can give.
	refusals []refusal.Code
	action   action
}

// answer is one way in which a route succeeds.
type answer struct {
	status      int
	description string
	// header names a header that the action sets.
	header string
}

var plainAnswer = []answer{{status: http.StatusOK, description: "Done."}}

func (rt *route) successes() []answer {
	if rt.answers == nil {
		return plainAnswer
	}
	return rt.answers
}

// exchange is one request and its answer.
type exchange struct {
	*handler
	w      http.ResponseWriter
	r      *http.Request
	ctx    context.Context
	caller *service.Caller
	query  url.Values
	status int
	// listed ends the turn to make a list, if the request has one.
	listed func()
}

// action serves a route, and remembers the types of its body and its answer.
type action struct {
	takes, gives reflect.Type
	// params are those that it reads, and that its route therefore need not list.
	params []param
	run    func(*exchange) error
}

// Bodies and answers that are not a wire type in JSON.
type (
	// none is no body. In a request, an empty object will do too.
	none struct{}
	// policyFile travels as it was written.
	policyFile []byte
	// recordBody is a JSON object that the service checks.
	recordBody []byte
)

// does makes an action of a function from the body to the answer.
func does[In, Out any](call func(*exchange, In) (Out, error)) action {
	decode := wire.DecoderFor[In]()
	return action{takes: reflect.TypeFor[In](), gives: reflect.TypeFor[Out](), run: func(x *exchange) error {
		body, err := readBody(x.w, x.r)
		if err != nil {
			return err
		}
		if err := x.reserveToDecode(body); err != nil {
			return err
		}
		in, err := decode(body)
		if err != nil {
			return err
		}
		out, err := call(x, in)
		if err != nil {
			return err
		}
		return x.answer(&out)
	}}
}

// calls makes an action of a caller's method that takes the body.
func calls[In, Out any](method func(*service.Caller, context.Context, In) (Out, error)) action {
	return does(func(x *exchange, in In) (Out, error) { return method(x.caller, x.ctx, in) })
}

// callsOn is calls for a method that first takes a parameter of the path.
func callsOn[In, Out any](p param, method func(*service.Caller, context.Context, string, In) (Out, error)) action {
	a := does(func(x *exchange, in In) (Out, error) { return method(x.caller, x.ctx, x.text(p), in) })
	a.params = []param{p}
	return a
}
