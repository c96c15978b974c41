package httpapi

import (
	"net/http"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/service"
)

var trustRoutes = []route{{
	method: http.MethodGet, path: "/v1/trust", id: "listTrust", summary: "List each agent's track record for each tool, and what it has earned",
	description: "For operators and auditors.",
	action:      does(func(x *exchange, _ none) (client.TrustList, error) { return x.caller.Trust(x.ctx) }),
}, {
	method: http.MethodPost, path: "/v1/trust/reset", id: "resetTrust", summary: "Start an agent's track record for a tool afresh",
	description: "For operators. It also ends a spot check that waits.",
	refusals:    []refusal.Code{refusal.NotFound},
	action:      calls((*service.Caller).ResetTrust),
}, {
	method: http.MethodPost, path: "/v1/orders/{id}/flag", id: "flag", summary: "Count an order as wrong in its agent's track record",
	description: "For operators. The order is not revoked, and flagging it again does nothing.",
	refusals:    []refusal.Code{refusal.NotFound, refusal.NotEligible},
	action:      callsOn(orderID, (*service.Caller).Flag),
}}
