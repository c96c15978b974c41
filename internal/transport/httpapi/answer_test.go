package httpapi

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

func serveFailing(fail func(h *handler, w http.ResponseWriter, r *http.Request)) (answer *httptest.ResponseRecorder, logged string) {
	var log bytes.Buffer
	h := New(nil, nil, slog.New(slog.NewTextHandler(&log, nil))).(*handler)
	h.mux.HandleFunc("/fail", func(w http.ResponseWriter, r *http.Request) { fail(h, w, r) })
	answer = httptest.NewRecorder()
	h.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/fail", nil))
	return answer, log.String()
}

func TestFailuresAreLoggedAndNotDisclosed(t *testing.T) {
	for _, fail := range []func(*handler, http.ResponseWriter, *http.Request){
		func(*handler, http.ResponseWriter, *http.Request) { panic("the cause") },
		func(h *handler, w http.ResponseWriter, r *http.Request) { h.refuse(w, r, errors.New("the cause")) },
	} {
		answer, logged := serveFailing(fail)
		assert.Equal(t, http.StatusInternalServerError, answer.Code)
		assert.Contains(t, answer.Body.String(), `"code":"internal"`)
		assert.NotContains(t, answer.Body.String(), "the cause")
		assert.Contains(t, logged, "the cause")
	}
}

func TestPassingRefusalsSayWhenToRetry(t *testing.T) {
	for _, code := range []refusal.Code{refusal.TooMany, refusal.Unavailable, refusal.CommitUnknown} {
		answer, logged := serveFailing(func(h *handler, w http.ResponseWriter, r *http.Request) {
			h.refuse(w, r, fmt.Errorf("wrapped: %w", refusal.New(code, "Try again.")))
		})
		assert.Equal(t, code.Status(), answer.Code)
		assert.Equal(t, "1", answer.Header().Get("Retry-After"))
		assert.Empty(t, logged)
	}
}
