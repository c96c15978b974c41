package httpapi

import (
	"net/http"
	"slices"
	"sync"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

// Parameters that several groups of routes take.
var (
	pageLimit  = param{in: inQuery, name: "limit", kind: "integer", description: "The size of a page: 50 by default and 500 at most."}
	pageCursor = param{in: inQuery, name: "cursor", description: "The next of the page before."}
	ifMatch    = param{in: inHeader, name: "If-Match", description: "Refuses the change unless this is the current ETag."}
)

func routes() []route {
	return slices.Concat(orderRoutes, correctionRoutes, mandateRoutes, passkeyRoutes, trustRoutes, claimRoutes, batchRoutes, workRoutes, accountRoutes, logRoutes, backupRoutes, policyRoutes, policyHistoryRoutes, recordRoutes, importRoutes, tokenRoutes, tenantRoutes, metricsRoutes, serverRoutes())
}

type health struct {
	Status string `json:"status" enum:"ok"`
}

func serverRoutes() []route {
	described := sync.OnceValues(func() ([]byte, error) { return document(routes()) })
	return []route{{
		method: http.MethodGet, path: "/healthz", id: "getHealth", summary: "Ask whether the process is up",
		public: true,
		action: does(func(*exchange, none) (health, error) { return health{"ok"}, nil }),
	}, {
		method: http.MethodGet, path: "/readyz", id: "getReadiness", summary: "Ask whether the log can be reached, and has room",
		public: true, refusals: []refusal.Code{refusal.TooMany, refusal.Unavailable, refusal.Internal},
		action: does(func(x *exchange, _ none) (health, error) { return health{"ok"}, x.service.Ready(x.ctx) }),
	}, {
		method: http.MethodGet, path: "/openapi.json", id: "getOpenAPI", summary: "Read this document",
		public: true, refusals: []refusal.Code{refusal.TooMany},
		action: does(func(*exchange, none) (events.JSON, error) {
			doc, err := described()
			return events.JSON(doc), err
		}),
	}}
}
