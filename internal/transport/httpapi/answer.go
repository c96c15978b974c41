package httpapi

import (
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/service"
	"github.com/countersign-ledger/countersign/internal/transport/metrics"
	"github.com/countersign-ledger/countersign/internal/transport/wire"
)

const (
	mediaJSON    = "application/json"
	mediaProblem = "application/problem+json"
	mediaYAML    = "application/yaml"
	mediaEvents  = "text/event-stream"
)

// methodNotAllowed is the one refusal that only HTTP has.
const methodNotAllowed refusal.Code = "method_not_allowed"

// measuredBytes is the length below which net/http adds Content-Length by itself, at less cost.
const measuredBytes = 2048

// answer takes a pointer to what an action gave.
func (x *exchange) answer(out any) error {
	switch out := out.(type) {
	case *none:
		x.w.WriteHeader(x.status)
	case *policyFile:
		write(x.w, x.status, mediaYAML, *out)
	case *service.Export:
		x.export(*out)
	case *metrics.Exposition:
		write(x.w, x.status, mediaMetrics, *out)
	case *eventStream:
		x.stream(*out)
	default:
		return wire.Answer(out, func(body []byte) error {
			if err := x.reserveToAnswer(len(body)); err != nil {
				return err
			}
			x.doneListing()
			write(x.w, x.status, mediaJSON, append(body, '\n'))
			return nil
		})
	}
	return nil
}

// write reports no failure, since there would be nobody left to tell.
func write(w http.ResponseWriter, status int, media string, body []byte) {
	if p, batched := w.(*part); batched {
		p.status, p.body = status, slices.Clone(body)
		return
	}
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout))
	header := w.Header()
	if header["Content-Type"] = []string{media}; len(body) >= measuredBytes {
		header["Content-Length"] = []string{strconv.Itoa(len(body))}
	}
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

// refuse renders every error that a caller sees.
func (h *handler) refuse(w http.ResponseWriter, r *http.Request, err error) {
	writeRefusal(w, h.disclose(r, err))
}

func writeRefusal(w http.ResponseWriter, refused *refusal.Error) {
	status := statusOf(refused.Code)
	if name, value := refusalHeader(status); name != "" {
		w.Header().Set(name, value)
	}
	write(w, status, mediaProblem, append(wire.Problem(refused, status), '\n'))
}

func (h *handler) disclose(r *http.Request, err error) *refusal.Error {
	return wire.Disclose(r.Context(), h.log, err, "method", r.Method, "route", r.Pattern)
}

func statusOf(code refusal.Code) int {
	if code == methodNotAllowed {
		return http.StatusMethodNotAllowed
	}
	return code.Status()
}

func refusalHeader(status int) (name, value string) {
	switch status {
	case http.StatusUnauthorized:
		return "WWW-Authenticate", `Bearer realm="countersign"`
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		return "Retry-After", "1"
	}
	return "", ""
}
