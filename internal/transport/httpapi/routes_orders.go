package httpapi

import (
	"net/http"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/service"
)

var (
	orderID      = param{in: inPath, name: "id", description: "The order's id."}
	orderWait    = param{in: inQuery, name: "wait", description: "Waits up to this long, such as 30s, for the order to close or, for its agent, to be claimable. Five minutes at most."}
	orderStatus  = param{in: inQuery, name: "status", description: "One status, or several with commas between."}
	orderAgent   = param{in: inQuery, name: "agent", description: "Only this agent's orders."}
	orderWork    = param{in: inQuery, name: "work", description: "Only orders in this work."}
	orderTool    = param{in: inQuery, name: "tool", description: "Only orders for this tool."}
	orderLabel   = param{in: inQuery, name: "label", description: "Only orders that recorded this value of a label, as in customer:cus_42."}
	orderSince   = param{in: inQuery, name: "since", description: "Only orders proposed from this time on, in RFC 3339, or from this day in the account's zone."}
	orderUntil   = param{in: inQuery, name: "until", description: "Only orders proposed before this time, or up to the end of this day."}
	orderPrefix  = param{in: inQuery, name: "id_prefix", description: "Only orders whose id begins so."}
	orderSearch  = param{in: inQuery, name: "search", description: "Only orders with each of these words in their description, id, agent, work, tool, reference or arguments, whatever the case and accents."}
	orderSettled = param{in: inQuery, name: "settled", kind: "boolean", description: "Only CONFIRMED and REJECTED orders. since and until then bound when they settled."}
	orderFlagged = param{in: inQuery, name: "flagged", kind: "boolean", description: "Only orders that an operator marked as wrong."}
	workName     = param{in: inPath, name: "work", description: "The work's name, percent-encoded."}
)

var orderRoutes = []route{{
	method: http.MethodPost, path: "/v1/orders", id: "propose", summary: "Propose an order",
	description: "For agents. Repeating the request buys nothing more.",
	answers: []answer{
		{status: http.StatusCreated, description: "The new order.", header: "Location"},
		{status: http.StatusOK, description: "The order that this intent already has."},
	},
	refusals: []refusal.Code{
		refusal.InvalidArguments, refusal.UnknownTool, refusal.CheckFailed,
		refusal.NotEligible, refusal.EffectUnresolved, refusal.LeaseLost, refusal.AlreadyClaimed, refusal.KeyReused,
	},
	action: does(propose),
}, {
	method: http.MethodGet, path: "/v1/orders", id: "listOrders", summary: "List orders, newest first",
	description: "An agent sees only its own.",
	params:      []param{orderStatus, orderAgent, orderWork, orderTool, orderMandate, orderLabel, orderSince, orderUntil, orderSettled, orderFlagged, orderPrefix, orderSearch, pageLimit, pageCursor},
	action:      does(inTurn(listOrders)),
}, {
	method: http.MethodGet, path: "/v1/orders/{id}", id: "getOrder", summary: "Read an order",
	description: "A wait that runs out answers with the order as it stands.",
	params:      []param{orderID, orderWait},
	refusals:    []refusal.Code{refusal.NotFound},
	action: does(func(x *exchange, _ none) (*client.Order, error) {
		return x.caller.Order(x.ctx, x.text(orderID), x.text(orderWait))
	}),
}, {
	method: http.MethodPost, path: "/v1/orders/{id}/approve", id: "approve", summary: "Approve an order",
	description: "For operators. Reserves the amount once enough people have approved; approving again renews the approval.",
	refusals:    []refusal.Code{refusal.NotFound, refusal.DigestMismatch, refusal.OverBudget, refusal.NotEligible, refusal.Held},
	action:      callsOn(orderID, (*service.Caller).Approve),
}, {
	method: http.MethodPost, path: "/v1/orders/{id}/decline", id: "decline", summary: "Decline a draft",
	description: "For operators. The agent is told the reason.",
	refusals:    []refusal.Code{refusal.NotFound, refusal.NotEligible},
	action:      callsOn(orderID, (*service.Caller).Decline),
}, {
	method: http.MethodPost, path: "/v1/orders/{id}/revoke", id: "revoke", summary: "Revoke an order",
	description: "For operators, and the order's agent. An order that was already admitted keeps its reservation until it settles.",
	refusals:    []refusal.Code{refusal.NotFound, refusal.NotEligible},
	action:      callsOn(orderID, (*service.Caller).Revoke),
}}

var correctionRoutes = []route{{
	method: http.MethodPost, path: "/v1/orders/{id}/revise", id: "revise", summary: "Edit an unsent order",
	description: "For operators. The edit meets every check and rule again, and needs its own approval.",
	answers:     []answer{{status: http.StatusOK, description: "The order that replaces it."}},
	refusals: []refusal.Code{
		refusal.NotFound, refusal.DigestMismatch, refusal.NotEligible, refusal.EffectUnresolved,
		refusal.InvalidArguments, refusal.UnknownTool, refusal.CheckFailed,
	},
	action: callsOn(orderID, (*service.Caller).Revise),
}, {
	method: http.MethodPost, path: "/v1/orders/{id}/resolve", id: "resolve", summary: "Settle an UNKNOWN order",
	description: "For operators who have found out what the receiver did.",
	refusals:    []refusal.Code{refusal.NotFound, refusal.DigestMismatch, refusal.NotEligible},
	action:      callsOn(orderID, (*service.Caller).Resolve),
}, {
	method: http.MethodPost, path: "/v1/orders/{id}/adjust", id: "adjust", summary: "Record what a CONFIRMED order really cost",
	description: "For operators. It counts in the period in which the order settled.",
	refusals:    []refusal.Code{refusal.NotFound, refusal.NotEligible},
	action:      callsOn(orderID, (*service.Caller).Adjust),
}}

var claimRoutes = []route{{
	method: http.MethodPost, path: "/v1/orders/{id}/claim", id: "claim", summary: "Claim an approved call, to run it once",
	description: "For agents. Run the call only after a 200. If the answer is lost, repeat the request with the same attempt.",
	refusals: []refusal.Code{
		refusal.InvalidArguments, refusal.NotFound, refusal.NotEligible, refusal.Held,
		refusal.AlreadyClaimed, refusal.CallMismatch, refusal.LeaseLost,
	},
	action: callsOn(orderID, (*service.Caller).Claim),
}, {
	method: http.MethodPost, path: "/v1/orders/{id}/outcome", id: "reportOutcome", summary: "Report what came of a claimed call",
	description: "For the attempt that won the claim. A late report still settles the order.",
	refusals:    []refusal.Code{refusal.NotFound, refusal.NotEligible, refusal.AlreadyClaimed},
	action:      callsOn(orderID, (*service.Caller).Report),
}, {
	method: http.MethodPost, path: "/v1/orders/{id}/heard", id: "heard", summary: "Say that the agent has an order's outcome",
	description: "For the order's agent. An intent that attaches then joins this order no more.",
	params:      []param{orderID},
	refusals:    []refusal.Code{refusal.NotFound, refusal.NotEligible},
	action: does(func(x *exchange, _ none) (*client.Order, error) {
		return x.caller.Heard(x.ctx, x.text(orderID))
	}),
}}

var workRoutes = []route{{
	method: http.MethodPost, path: "/v1/work/{work}/lease", id: "leaseWork", summary: "Take or renew the lease of some work",
	description: "For agents. From then on only the current generation may propose in the work.",
	refusals:    []refusal.Code{refusal.LeaseLost, refusal.NotEligible},
	action:      callsOn(workName, (*service.Caller).Lease),
}, {
	method: http.MethodPost, path: "/v1/work/{work}/cancel", id: "cancelWork", summary: "Cancel some work",
	description: "For the work's agent, or an operator. Its orders are revoked, and it takes no more.",
	refusals:    []refusal.Code{refusal.NotFound, refusal.LeaseLost},
	action:      callsOn(workName, (*service.Caller).Cancel),
}}

func propose(x *exchange, intent client.Intent) (*client.Order, error) {
	order, created, err := x.caller.Propose(x.ctx, intent)
	if err == nil && created {
		x.w.Header().Set("Location", "/v1/orders/"+order.ID)
	} else {
		x.status = http.StatusOK
	}
	return order, err
}

func listOrders(x *exchange, _ none) (client.OrderPage, error) {
	return x.caller.Orders(x.ctx, client.OrderFilter{
		Status: x.text(orderStatus), Agent: x.text(orderAgent), Work: x.text(orderWork), Tool: x.text(orderTool), Mandate: x.text(orderMandate),
		Label: x.text(orderLabel), Since: x.text(orderSince), Until: x.text(orderUntil), Settled: x.boolean(orderSettled), Flagged: x.boolean(orderFlagged),
		IDPrefix: x.text(orderPrefix), Search: x.text(orderSearch), Limit: x.integer(pageLimit), Cursor: x.text(pageCursor),
	})
}
