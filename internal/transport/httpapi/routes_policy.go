package httpapi

import (
	"net/http"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

var raiseLimits = param{in: inQuery, name: "raise", kind: "boolean", description: "Lets the policy raise or remove the ceiling or a budget."}

var policyRoutes = []route{{
	method: http.MethodGet, path: "/v1/tools", id: "listTools", summary: "List the policy's tools, and where each is sent",
	action: does(func(x *exchange, _ none) (client.ToolList, error) { return x.caller.Tools(x.ctx) }),
}, {
	method: http.MethodGet, path: "/v1/policy", id: "getPolicy", summary: "Read the policy",
	answers: []answer{{status: http.StatusOK, description: "The file as it was installed.", header: "ETag"}},
	action: does(func(x *exchange, _ none) (policyFile, error) {
		source, version, err := x.caller.Policy(x.ctx)
		return policyFile(source), x.tag(version.ETag, err)
	}),
}, {
	method: http.MethodPut, path: "/v1/policy", id: "setPolicy", summary: "Install a policy",
	description: "For admins. The body is the file, in YAML or JSON.",
	params:      []param{raiseLimits, ifMatch},
	answers: []answer{
		{status: http.StatusOK, description: "The installed version.", header: "ETag"},
		{status: http.StatusAccepted, description: "The version that stays installed, while the policy that was sent waits as a change.", header: "ETag"},
	},
	refusals: []refusal.Code{refusal.InvalidPolicy, refusal.LimitRaised, refusal.Changed},
	action: does(inTurn(func(x *exchange, file policyFile) (client.PolicyVersion, error) {
		version, err := x.caller.SetPolicy(x.ctx, file, x.text(ifMatch), x.boolean(raiseLimits))
		if version.Pending != nil {
			x.status = http.StatusAccepted
		}
		return version, x.tag(version.ETag, err)
	})),
}, {
	method: http.MethodPost, path: "/v1/policy/preview", id: "previewPolicy", summary: "Ask what installing a policy would do",
	description: "For admins. The body is the file, in YAML or JSON. Nothing is written.",
	refusals:    []refusal.Code{refusal.InvalidPolicy},
	action: does(inTurn(func(x *exchange, file policyFile) (client.PolicyPreview, error) {
		return x.caller.PreviewPolicy(x.ctx, file)
	})),
}, {
	method: http.MethodPost, path: "/v1/policy/test", id: "testPolicy", summary: "Ask what would become of an intent",
	description: "For operators, auditors and admins. No order is made, but a live record that is fetched for an admin is logged.",
	refusals:    []refusal.Code{refusal.InvalidPolicy, refusal.InvalidArguments, refusal.UnknownTool, refusal.CheckFailed},
	action: does(inTurn(func(x *exchange, in client.TrialRequest) (client.Trial, error) {
		return x.caller.Try(x.ctx, in)
	})),
}, {
	method: http.MethodGet, path: "/policy.schema.json", id: "getPolicySchema", summary: "Read the JSON Schema of the policy file",
	public: true,
	action: does(func(*exchange, none) (events.JSON, error) { return events.JSON(policy.Schema()), nil }),
}}
