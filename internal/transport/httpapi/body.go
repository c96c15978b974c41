package httpapi

import (
	"cmp"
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
	body, err := readAll(w, r)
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

// readAll takes a client's word for a length only while that is small.
func readAll(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.ContentLength < 0 || r.ContentLength > smallBytes {
		return io.ReadAll(http.MaxBytesReader(w, r.Body, wire.MaxBodyBytes))
	}
	body := make([]byte, r.ContentLength+1) // one more, since over HTTP/2 the end may come later than the last byte
	n, err := io.ReadFull(r.Body, body)
	if int64(n) == r.ContentLength && errors.Is(err, io.ErrUnexpectedEOF) {
		return body[:n], nil
	}
	return nil, cmp.Or(err, io.ErrUnexpectedEOF)
}

// refuseTooLarge closes the connection, so that the answer need not wait for
// the rest of the body.
func refuseTooLarge(w http.ResponseWriter) error {
	w.Header().Set("Connection", "close")
	return wire.ErrTooLarge
}
