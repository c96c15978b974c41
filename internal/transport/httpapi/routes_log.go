package httpapi

import (
	"net/http"
	"strconv"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/service"
)

const (
	mediaLines     = "application/jsonl"
	sequenceHeader = "Countersign-Sequence"
	// exportPatience lets a reader work through what it has before it takes more.
	exportPatience = time.Minute
)

var logRoutes = []route{{
	method: http.MethodGet, path: "/v1/log", id: "exportLog", summary: "Export the signed log",
	description: "For operators and auditors. An answer with fewer lines than " + sequenceHeader + " was cut short.",
	answers:     []answer{{status: http.StatusOK, description: "A line of JSON for each message so far.", header: sequenceHeader}},
	action:      does(inTurn(func(x *exchange, _ none) (service.Export, error) { return x.caller.Export(x.ctx) })),
}, {
	method: http.MethodGet, path: "/v1/log/head", id: "getHead", summary: "Read how far the log has reached",
	description: "For operators and auditors.",
	action:      does(func(x *exchange, _ none) (client.Head, error) { return x.caller.Head(x.ctx) }),
}}

// export breaks the connection on a failure, so that no client takes a part for the whole.
func (x *exchange) export(log service.Export) {
	x.w.Header().Set("Content-Type", mediaLines)
	x.w.Header().Set(sequenceHeader, strconv.FormatUint(log.Sequence, 10))
	if x.r.Method == http.MethodHead {
		return
	}
	if err := log.Write(patientWriter{x.w}); err != nil {
		_ = x.disclose(x.r, err)
		_ = http.NewResponseController(x.w).SetWriteDeadline(time.Unix(1, 0))
	}
}

// patientWriter gives each write its own deadline.
type patientWriter struct{ w http.ResponseWriter }

func (p patientWriter) Write(line []byte) (int, error) {
	_ = http.NewResponseController(p.w).SetWriteDeadline(time.Now().Add(exportPatience))
	return p.w.Write(line)
}
