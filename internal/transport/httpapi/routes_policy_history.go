package httpapi

import (
	"net/http"
	"strconv"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

var policyVersion = param{in: inPath, name: "version", description: "A version's number, from 1."}

var policyHistoryRoutes = []route{{
	method: http.MethodGet, path: "/v1/policy/versions", id: "listPolicyVersions", summary: "List the policy's versions, newest first",
	params: []param{pageLimit, pageCursor},
	action: does(func(x *exchange, _ none) (client.PolicyHistory, error) {
		return x.caller.PolicyHistory(x.ctx, x.text(pageCursor), x.integer(pageLimit))
	}),
}, {
	method: http.MethodGet, path: "/v1/policy/versions/{version}", id: "getPolicyVersion", summary: "Read one version of the policy",
	params:   []param{policyVersion},
	refusals: []refusal.Code{refusal.NotFound},
	action: does(inTurn(func(x *exchange, _ none) (client.PastPolicy, error) {
		version, err := strconv.Atoi(x.text(policyVersion))
		if err != nil {
			return client.PastPolicy{}, refusal.New(refusal.NotFound, "The policy has no version %.40q. Give a number, as /v1/policy/versions lists them.", x.text(policyVersion))
		}
		return x.caller.PolicyAt(x.ctx, version)
	})),
}, {
	method: http.MethodPost, path: "/v1/policy/rollback", id: "rollBackPolicy", summary: "Install an earlier version of the policy again",
	description: "For admins. Its file becomes a new version, just as if it had been sent to PUT /v1/policy.",
	params:      []param{raiseLimits, ifMatch},
	answers:     []answer{{status: http.StatusOK, description: "The installed version.", header: "ETag"}},
	refusals:    []refusal.Code{refusal.NotFound, refusal.InvalidPolicy, refusal.LimitRaised, refusal.Changed},
	action: does(inTurn(func(x *exchange, in client.RollbackRequest) (client.PolicyVersion, error) {
		version, err := x.caller.RollBackPolicy(x.ctx, in.Version, x.text(ifMatch), x.boolean(raiseLimits))
		return version, x.tag(version.ETag, err)
	})),
}}
