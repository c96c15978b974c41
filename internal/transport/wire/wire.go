// Package wire is what every transport does alike: it reads a request's body
// strictly, and writes an answer or a refusal. A caller therefore gets the same
// words for the same mistake over HTTP and over NATS.
package wire

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/text/quickjson"
)

// MaxBodyBytes bounds a body as it arrives. See also [MaxWeight].
const MaxBodyBytes = 1 << 20

// ErrTooLarge refuses a body of more than [MaxBodyBytes].
var ErrTooLarge = refusal.New(refusal.TooLarge, "The body is larger than the limit of 1 MiB a request. Send less.")

// ErrNoToken refuses a request that does not say who sent it.
var ErrNoToken = refusal.New(refusal.Unauthenticated, "The request carries no token. Send one in the header Authorization: Bearer TOKEN.")

// Bearer returns the token in the value of an Authorization header.
func Bearer(authorization string) (string, error) {
	scheme, token, _ := strings.Cut(authorization, " ")
	token = strings.TrimSpace(token)
	if !strings.EqualFold(scheme, "Bearer") || token == "" {
		return "", ErrNoToken
	}
	return token, nil
}

// buffers have room for most answers.
var buffers = sync.Pool{New: func() any { return new([4 << 10]byte) }}

// Answer writes an answer's JSON, and lends it to send.
func Answer(answer any, send func([]byte) error) error {
	buffer := buffers.Get().(*[4 << 10]byte)
	defer buffers.Put(buffer)
	body, err := quickjson.Append(buffer[:0], answer)
	if err != nil {
		return err
	}
	return send(body)
}

// Problem writes a refusal as RFC 9457 describes.
func Problem(refused *refusal.Error, status int) []byte {
	// This cannot fail: a problem holds only a number and text, valid or not.
	body, _ := json.Marshal(client.Problem{
		Title: http.StatusText(status), Status: status,
		Code: string(refused.Code), Detail: refused.Detail, Order: refused.Order, Hold: refused.Hold,
	}, jsontext.AllowInvalidUTF8(true))
	return body
}

// Disclose returns what a caller may know of an error, and logs what it may
// not, with the attributes that say which request it was.
func Disclose(ctx context.Context, log *slog.Logger, err error, request ...any) *refusal.Error {
	if refused, ok := errors.AsType[*refusal.Error](err); ok && refused.Code != refusal.Internal {
		return refused
	}
	if ended := ctx.Err(); ended != nil && errors.Is(err, ended) {
		return refusal.New(refusal.Unavailable, "The request ended before it had an answer. Repeat the same request.")
	}
	log.Error("request failed", append(request, "error", err)...)
	return refusal.New(refusal.Internal, "The server failed, and its log says why. Repeat the same request, or tell whoever runs it.")
}
