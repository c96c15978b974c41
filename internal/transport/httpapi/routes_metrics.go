package httpapi

import (
	"net/http"

	"github.com/countersign-ledger/countersign/internal/transport/metrics"
)

const mediaMetrics = "text/plain; version=0.0.4; charset=utf-8"

var metricsRoutes = []route{{
	method: http.MethodGet, path: "/metrics", id: "getMetrics", summary: "Read the figures, for Prometheus",
	description: "Operators and auditors see their own account, and admins of the account default see all.",
	action:      does(scrape),
}}

func scrape(x *exchange, _ none) (metrics.Exposition, error) {
	account, all, err := x.caller.Monitors(x.ctx)
	switch {
	case err != nil:
		return nil, err
	case all:
		return x.metrics.All(x.ctx)
	}
	return x.metrics.Of(x.ctx, account)
}
