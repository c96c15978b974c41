package natsapi

import (
	"context"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/service"
	"github.com/countersign-ledger/countersign/internal/transport/wire"
)

// endpoint serves one subject, which is given without its prefix.
type endpoint struct {
	name, subject string
	run           func(call, []byte) (any, error)
}

// call is an authenticated request.
type call struct {
	ctx     context.Context
	caller  *service.Caller
	subject []string
}

// id is that of the order or the mandate in a subject that ends ID.VERB.
func (c call) id() string { return c.subject[len(c.subject)-2] }

// These bodies hold what HTTP has in a path or a query.
type (
	readRequest struct {
		Wait string `json:"wait,omitempty"`
	}
	budgetRequest struct {
		Label string `json:"label,omitempty"`
	}
	listRequest struct {
		Label   string `json:"label,omitempty"`
		Since   string `json:"since,omitempty"`
		Until   string `json:"until,omitempty"`
		Status  string `json:"status,omitempty"`
		Work    string `json:"work,omitempty"`
		Tool    string `json:"tool,omitempty"`
		Mandate string `json:"mandate,omitempty"`
		Limit   int    `json:"limit,omitzero"`
		Cursor  string `json:"cursor,omitempty"`
	}
	mandatesRequest struct {
		Status string `json:"status,omitempty"`
		Agent  string `json:"agent,omitempty"`
		Limit  int    `json:"limit,omitzero"`
		Cursor string `json:"cursor,omitempty"`
	}
	eventsRequest struct {
		After string `json:"after,omitempty"`
		Wait  string `json:"wait,omitempty"`
	}
	leaseRequest struct {
		Work       string `json:"work"`
		Worker     string `json:"worker"`
		TTL        string `json:"ttl,omitempty"`
		Generation int64  `json:"generation,omitzero"`
	}
	cancelRequest struct {
		Work       string `json:"work"`
		Worker     string `json:"worker,omitempty"`
		Generation int64  `json:"generation,omitzero"`
	}
)

var endpoints = []endpoint{
	serves("propose", "intents", func(c call, in client.Intent) (*client.Order, error) {
		order, _, err := c.caller.Propose(c.ctx, in)
		return order, err
	}),
	serves("list", "orders", func(c call, in listRequest) (client.OrderPage, error) {
		return c.caller.Orders(c.ctx, client.OrderFilter{Status: in.Status, Work: in.Work, Tool: in.Tool, Mandate: in.Mandate, Label: in.Label, Since: in.Since, Until: in.Until, Limit: in.Limit, Cursor: in.Cursor})
	}),
	serves("get", "orders.*.get", func(c call, in readRequest) (*client.Order, error) {
		return c.caller.Order(c.ctx, c.id(), in.Wait)
	}),
	serves("claim", "orders.*.claim", func(c call, in client.ClaimRequest) (*client.Order, error) {
		return c.caller.Claim(c.ctx, c.id(), in)
	}),
	serves("outcome", "orders.*.outcome", func(c call, in client.OutcomeRequest) (*client.Order, error) {
		return c.caller.Report(c.ctx, c.id(), in)
	}),
	serves("heard", "orders.*.heard", func(c call, _ struct{}) (*client.Order, error) {
		return c.caller.Heard(c.ctx, c.id())
	}),
	serves("revoke", "orders.*.revoke", func(c call, in client.ReasonRequest) (*client.Order, error) {
		return c.caller.Revoke(c.ctx, c.id(), in)
	}),
	serves("mandate-propose", "mandates.propose", func(c call, in client.MandateRequest) (client.Mandate, error) {
		mandate, _, err := c.caller.ProposeMandate(c.ctx, in)
		return mandate, err
	}),
	serves("mandate-list", "mandates", func(c call, in mandatesRequest) (client.MandatePage, error) {
		return c.caller.Mandates(c.ctx, client.MandateFilter{Status: in.Status, Agent: in.Agent, Limit: in.Limit, Cursor: in.Cursor})
	}),
	serves("mandate-get", "mandates.*.get", func(c call, in readRequest) (client.Mandate, error) {
		return c.caller.AwaitMandate(c.ctx, c.id(), in.Wait)
	}),
	serves("mandate-revoke", "mandates.*.revoke", func(c call, in client.ReasonRequest) (client.Mandate, error) {
		return c.caller.RevokeMandate(c.ctx, c.id(), in)
	}),
	serves("mandate-finish", "mandates.*.finish", func(c call, _ struct{}) (client.Mandate, error) {
		return c.caller.FinishMandate(c.ctx, c.id())
	}),
	serves("lease", "work.lease", func(c call, in leaseRequest) (client.Lease, error) {
		return c.caller.Lease(c.ctx, in.Work, client.LeaseRequest{Worker: in.Worker, TTL: in.TTL, Generation: in.Generation})
	}),
	serves("cancel", "work.cancel", func(c call, in cancelRequest) (client.CancelledWork, error) {
		return c.caller.Cancel(c.ctx, in.Work, client.CancelRequest{Worker: in.Worker, Generation: in.Generation})
	}),
	serves("budget", "budget", func(c call, in budgetRequest) (client.Budget, error) {
		return c.caller.BudgetFor(c.ctx, in.Label)
	}),
	serves("events", "events", func(c call, in eventsRequest) (service.EventPage, error) {
		return c.caller.NextEvents(c.ctx, in.After, in.Wait)
	}),
}

// serves makes an endpoint of a function from the body to the answer.
func serves[In, Out any](name, subject string, act func(call, In) (Out, error)) endpoint {
	decode := wire.DecoderFor[In]()
	return endpoint{name: name, subject: subject, run: func(c call, body []byte) (any, error) {
		in, err := decode(body)
		if err != nil {
			return nil, err
		}
		return act(c, in)
	}}
}
