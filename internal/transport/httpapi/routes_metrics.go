package httpapi

import (
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/countersign-ledger/countersign/internal/transport/metrics"
)

const mediaMetrics = "text/plain; version=0.0.4; charset=utf-8"

var metricsRoutes = []route{{
	method: http.MethodGet, path: "/metrics", id: "getMetrics", summary: "Read the figures, for Prometheus",
	description: "Operators and auditors see their own account, and admins of the account default see all. So does a direct request from the server's own machine, with no token.",
	local:       true,
	action:      does(scrape),
}}

func scrape(x *exchange, _ none) (metrics.Exposition, error) {
	if x.caller != nil {
		account, all, err := x.caller.Monitors(x.ctx)
		if err != nil {
			return nil, err
		}
		if !all {
			return x.metrics.Of(x.ctx, account)
		}
	}
	return x.metrics.All(x.ctx)
}

var proxyHeaders = []string{"Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-Ip"}

// fromThisMachine checks Host against pages that rebind their name to loopback.
// A proxy need leave no mark, so a public address elsewhere counts as one.
func fromThisMachine(r *http.Request, publicURL string) bool {
	public, err := url.Parse(publicURL)
	return err == nil && loopback(public.Host) && loopback(r.RemoteAddr) && loopback(r.Host) &&
		!slices.ContainsFunc(proxyHeaders, func(name string) bool { return r.Header[name] != nil })
}

func loopback(address string) bool {
	host := (&url.URL{Host: address}).Hostname()
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}
