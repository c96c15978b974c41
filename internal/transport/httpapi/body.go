package httpapi

import (
	"errors"
	"io"
	"net/http"
	"os"

	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/transport/wire"
)

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	switch {
	case r.ContentLength == 0:
		return nil, nil
	case r.ContentLength > wire.MaxBodyBytes:
		return nil, refuseTooLarge(w)
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, wire.MaxBodyBytes))
	if err == nil {
		return body, nil
	}
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, refuseTooLarge(w)
	}
	if errors.Is(err, errBytes) {
		w.Header().Set("Connection", "close")
		return nil, errBytes
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, refusal.New(refusal.InvalidRequest, "The body did not arrive within %s. Send the request again.", readTimeout)
	}
	return nil, refusal.New(refusal.InvalidRequest, "The body broke off before its end. Send the request again.")
}

// refuseTooLarge closes the connection, so that the answer need not wait for
// the rest of the body.
func refuseTooLarge(w http.ResponseWriter) error {
	w.Header().Set("Connection", "close")
	return wire.ErrTooLarge
}
