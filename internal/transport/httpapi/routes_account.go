package httpapi

import (
	"net/http"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/service"
)

var (
	lastEventID = param{in: inHeader, name: "Last-Event-ID", description: "Resumes after this event. 0 is the start; without it the stream begins now."}
	tokenID     = param{in: inPath, name: "id", description: "The credential's id, not its secret."}
	tokenHolder = param{in: inQuery, name: "name", required: true, description: "The agent or person."}
)

var budgetLabel = param{in: inQuery, name: "label", description: "Lists only the budgets that are kept by a label, for one value of it, as in customer:cus_42."}

var accountRoutes = []route{{
	method: http.MethodGet, path: "/v1/budget", id: "getBudget", summary: "Read what is reserved, spent and available",
	params: []param{budgetLabel},
	action: does(func(x *exchange, _ none) (client.Budget, error) {
		return x.caller.BudgetFor(x.ctx, x.text(budgetLabel))
	}),
}, {
	method: http.MethodPost, path: "/v1/pause", id: "pause", summary: "Stop admissions",
	description: "For operators. Nothing new is sent; all else goes on.",
	action:      does(func(x *exchange, _ none) (client.Budget, error) { return x.caller.Pause(x.ctx) }),
}, {
	method: http.MethodPost, path: "/v1/resume", id: "resume", summary: "Restart admissions",
	description: "For operators. With reconciled it is for admins, and ends the pause only if the admin is an operator.",
	action: does(func(x *exchange, r client.ResumeRequest) (client.Budget, error) {
		if r.Reconciled {
			return x.caller.ResumeReconciled(x.ctx)
		}
		return x.caller.Resume(x.ctx)
	}),
}, {
	method: http.MethodGet, path: "/v1/alarms", id: "listAlarms", summary: "List the latest alarms, newest first",
	description: "For operators and auditors.",
	action:      does(func(x *exchange, _ none) (client.AlarmList, error) { return x.caller.Alarms(x.ctx) }),
}, {
	method: http.MethodPost, path: "/v1/alarms/acknowledge", id: "acknowledgeAlarms", summary: "Record that a person has seen some alarms",
	description: "For operators and admins. If one has happened again or ended since its id was read, none is acknowledged.",
	refusals:    []refusal.Code{refusal.NotFound},
	action:      calls((*service.Caller).Acknowledge),
}, {
	method: http.MethodPost, path: "/v1/login", id: "login", summary: "Make a link that signs the caller in to the inbox",
	description: "For operators and auditors. The link works once, within ten minutes.",
	action:      does(func(x *exchange, _ none) (client.Login, error) { return x.caller.Login(x.ctx) }),
}, {
	method: http.MethodGet, path: "/v1/events", id: "followEvents", summary: "Follow the account's events",
	description: "An agent sees only those of its own orders.",
	params:      []param{lastEventID},
	answers:     []answer{{status: http.StatusOK, description: "Server-sent events, until the server stops or the credential is revoked."}},
	action: does(func(x *exchange, _ none) (eventStream, error) {
		source, err := x.caller.Events(x.ctx, x.text(lastEventID))
		return eventStream(source), err
	}),
}}

var tokenRoutes = []route{{
	method: http.MethodPost, path: "/v1/tokens", id: "createToken", summary: "Make a credential",
	description: "For admins.",
	answers:     []answer{{status: http.StatusCreated, description: "The credential, with its secret, which is shown only here."}},
	refusals:    []refusal.Code{refusal.NotFound, refusal.NotEligible},
	action:      calls((*service.Caller).CreateToken),
}, {
	method: http.MethodGet, path: "/v1/tokens", id: "listTokens", summary: "List credentials, without their secrets",
	action: does(func(x *exchange, _ none) (client.TokenList, error) { return x.caller.Tokens(x.ctx) }),
}, {
	method: http.MethodDelete, path: "/v1/tokens/{id}", id: "revokeToken", summary: "Revoke a credential",
	description: "For admins.",
	params:      []param{tokenID},
	refusals:    []refusal.Code{refusal.NotFound, refusal.NotEligible},
	action: does(func(x *exchange, _ none) (client.Token, error) {
		return x.caller.RevokeToken(x.ctx, x.text(tokenID))
	}),
}, {
	method: http.MethodDelete, path: "/v1/tokens", id: "revokeTokensOf", summary: "Revoke every credential of one name",
	description: "For admins.",
	params:      []param{tokenHolder},
	refusals:    []refusal.Code{refusal.NotFound, refusal.NotEligible},
	action: does(func(x *exchange, _ none) (client.TokenList, error) {
		return x.caller.RevokeTokensOf(x.ctx, x.text(tokenHolder))
	}),
}}

var tenantRoutes = []route{{
	method: http.MethodPost, path: "/v1/accounts", id: "createAccount", summary: "Make an account",
	description: "For admins of the account default. The new account has its own log, policy, currency, tokens and secrets.",
	answers:     []answer{{status: http.StatusCreated, description: "The account, with its first token, which is shown only here."}},
	refusals:    []refusal.Code{refusal.InvalidPolicy, refusal.NotEligible},
	action:      calls((*service.Caller).CreateAccount),
}, {
	method: http.MethodGet, path: "/v1/accounts", id: "listAccounts", summary: "List accounts",
	description: "For admins of the account default.",
	action:      does(func(x *exchange, _ none) (client.AccountList, error) { return x.caller.Accounts(x.ctx) }),
}}

// tag gives the answer an ETag if the call succeeded, and passes its error on.
func (x *exchange) tag(etag string, err error) error {
	if err == nil {
		x.w.Header().Set("ETag", etag)
	}
	return err
}
