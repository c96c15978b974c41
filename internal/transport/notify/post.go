package notify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/countersign-ledger/countersign/internal/send/secrets"
	"github.com/countersign-ledger/countersign/internal/text/safetext"
)

const (
	requestTimeout = 15 * time.Second
	maxDrainBytes  = 64 << 10
	maxErrorChars  = 300
)

// refusals are final. Any other status may pass, even a 400: that is what many
// receivers answer while they have the wrong secret.
var refusals = []int{http.StatusGone, http.StatusRequestEntityTooLarge}

func newTransport() *http.Transport { return http.DefaultTransport.(*http.Transport).Clone() }

func newClient(transport *http.Transport) *http.Client {
	return &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// post sends JSON, and succeeds on a 2xx.
func (n *Notifier) post(ctx context.Context, use *secrets.Use, address string, header http.Header, body []byte) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil || request.URL.Host == "" || request.URL.Scheme != "http" && request.URL.Scheme != "https" {
		return errors.New("the address is not an http or https URL; correct the secret that holds it")
	}
	request.Header = header
	request.Header.Set("Content-Type", "application/json")
	response, err := n.http.Do(request)
	if err != nil {
		return safely(use, err)
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxDrainBytes) // only so that the connection serves again
	if response.StatusCode/100 == 2 {
		return nil
	}
	return &failure{
		text:    fmt.Sprintf("the receiver answered %d %s", response.StatusCode, http.StatusText(response.StatusCode)),
		refused: slices.Contains(refusals, response.StatusCode), retryAfter: retryAfter(response.Header.Get("Retry-After")),
	}
}

func retryAfter(value string) time.Duration {
	if seconds, err := strconv.ParseUint(value, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(value); err == nil {
		return time.Until(at)
	}
	return 0
}

// safely takes the address, and every secret, out of an error.
func safely(use *secrets.Use, err error) *failure {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	return &failure{text: clipped([]string{safetext.Text(use.Redact(err.Error()))}, maxErrorChars)[0]}
}
