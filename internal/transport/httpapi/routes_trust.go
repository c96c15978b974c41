package httpapi

import (
	"net/http"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

var trustRoutes = []route{{
	method: http.MethodGet, path: "/v1/trust", id: "listTrust", summary: "List each agent's track record for each tool, and what it has earned",
	description: "For operators and auditors.",
	action:      does(func(x *exchange, _ none) (client.TrustList, error) { return x.caller.Trust(x.ctx) }),
}, {
	method: http.MethodPost, path: "/v1/trust/reset", id: "resetTrust", summary: "Start an agent's track record for a tool afresh",
	description: "For operators. It also ends a spot check that waits.",
	refusals:    []refusal.Code{refusal.NotFound},
	action: does(func(x *exchange, in client.TrustResetRequest) (client.TrustList, error) {
		return x.caller.ResetTrust(x.ctx, in)
	}),
}, {
	method: http.MethodPost, path: "/v1/orders/{id}/flag", id: "flag", summary: "Count an order as wrong in its agent's track record",
	description: "For operators. The order is not revoked, and flagging it again does nothing.",
	params:      []param{orderID},
	refusals:    []refusal.Code{refusal.NotFound, refusal.NotEligible},
	action: does(func(x *exchange, in client.ReasonRequest) (client.Order, error) {
		return x.caller.Flag(x.ctx, x.text(orderID), in)
	}),
}}
