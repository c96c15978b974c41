package httpapi

import (
	"net/http"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/service"
)

var (
	changeNumber    = param{in: inPath, name: "number", description: "The change's number."}
	signingRefusals = []refusal.Code{refusal.NotFound, refusal.DigestMismatch, refusal.NotEligible}
)

var passkeyRoutes = []route{{
	method: http.MethodGet, path: "/v1/passkeys", id: "listPasskeys", summary: "List the enrolled passkeys",
	description: "For operators, auditors and admins.",
	action:      does(func(x *exchange, _ none) (client.PasskeyList, error) { return x.caller.Passkeys(x.ctx) }),
}, {
	method: http.MethodPost, path: "/v1/passkeys", id: "enrolPasskey", summary: "Enrol a passkey of the caller's",
	description: "While any rule is signed, it counts only once its change is accepted.",
	refusals:    []refusal.Code{refusal.NotEligible},
	action:      calls((*service.Caller).EnrolPasskey),
}, {
	method: http.MethodPost, path: "/v1/orders/{id}/challenge", id: "challengeForOrder", summary: "Ask what to sign to approve an order",
	description: "For operators. Nothing is written.",
	refusals:    append([]refusal.Code{refusal.Held, refusal.OverBudget}, signingRefusals...),
	action:      callsOn(orderID, (*service.Caller).ChallengeForOrder),
}, {
	method: http.MethodPost, path: "/v1/orders/{id}/sign", id: "signOrder", summary: "Approve an order with a passkey's signature",
	description: "For operators.",
	refusals:    append([]refusal.Code{refusal.Held, refusal.OverBudget}, signingRefusals...),
	action:      callsOn(orderID, (*service.Caller).SignOrder),
}, {
	method: http.MethodPost, path: "/v1/mandates/{id}/challenge", id: "challengeForMandate", summary: "Ask what to sign to approve a mandate",
	description: "For operators. Nothing is written.",
	refusals:    signingRefusals,
	action:      callsOn(mandateID, (*service.Caller).ChallengeForMandate),
}, {
	method: http.MethodPost, path: "/v1/mandates/{id}/sign", id: "signMandate", summary: "Approve a mandate with a passkey's signature",
	description: "For operators.",
	refusals:    signingRefusals,
	action:      callsOn(mandateID, (*service.Caller).SignMandate),
}, {
	method: http.MethodGet, path: "/v1/changes", id: "listChanges", summary: "List the changes that could get round a signed rule",
	description: "For operators, auditors and admins.",
	action:      does(func(x *exchange, _ none) (client.ChangeList, error) { return x.caller.Changes(x.ctx) }),
}, {
	method: http.MethodGet, path: "/v1/changes/{number}", id: "getChange", summary: "Read a change, with its policy or records",
	params:   []param{changeNumber},
	refusals: []refusal.Code{refusal.NotFound},
	action:   does(func(x *exchange, _ none) (client.Change, error) { return x.caller.Change(x.ctx, x.text(changeNumber)) }),
}, {
	method: http.MethodPost, path: "/v1/changes/{number}/challenge", id: "challengeForChange", summary: "Ask what to sign for a change",
	description: "For operators. Nothing is written.",
	refusals:    signingRefusals,
	action:      callsOn(changeNumber, (*service.Caller).ChallengeForChange),
}, {
	method: http.MethodPost, path: "/v1/changes/{number}/sign", id: "signChange", summary: "Sign for a change",
	description: "For operators. The signature that makes them enough gives the change its effect.",
	refusals:    signingRefusals,
	action:      callsOn(changeNumber, (*service.Caller).SignChange),
}, {
	method: http.MethodPost, path: "/v1/changes/{number}/refuse", id: "refuseChange", summary: "Keep a change from taking effect by waiting",
	description: "For operators. It cannot be taken back.",
	refusals:    []refusal.Code{refusal.NotFound, refusal.NotEligible},
	action:      callsOn(changeNumber, (*service.Caller).RefuseChange),
}}
