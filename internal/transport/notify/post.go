package notify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/internal/text/retryafter"
	"github.com/countersign-ledger/countersign/internal/text/safetext"
)

const (
	requestTimeout = 15 * time.Second
	maxDrainBytes  = 64 << 10
	maxErrorChars  = 300
)

// refuses reports whether a status says that asking again at once will not help.
func refuses(status int) bool {
	return status/100 == 3 || status/100 == 4 && status != http.StatusRequestTimeout && status != http.StatusTooManyRequests
}

func newClient(transport *http.Transport) *http.Client {
	return &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// post sends JSON, and succeeds on a 2xx.
func (n *Notifier) post(ctx context.Context, use Secrets, address string, header http.Header, body []byte) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil || request.URL.Host == "" || request.URL.Scheme != "http" && request.URL.Scheme != "https" {
		return &failure{text: "the address is not an http or https URL; correct the secret that holds it"}
	}
	request.Header = header
	request.Header.Set("Content-Type", "application/json")
	response, err := n.http.Do(request)
	if err != nil {
		return n.safely(use, err)
	}
	defer response.Body.Close()
	said, _ := io.ReadAll(io.LimitReader(response.Body, maxDrainBytes)) // the status decides, whatever comes of this
	if response.StatusCode/100 == 2 {
		return nil
	}
	reason := fmt.Sprintf("the receiver answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	if words := strings.Fields(withoutAddress(use.Redact(string(said)), request.URL)); len(words) > 0 {
		reason += ": " + strings.Join(words, " ")
	}
	f := n.safely(use, errors.New(reason))
	f.refused, f.retryAfter = refuses(response.StatusCode), retryafter.Of(response.Header)
	return f
}

// withoutAddress takes the parts of a path and query out of an answer. Error
// pages repeat them, and a hook's address is often all of its secret.
func withoutAddress(text string, address *url.URL) string {
	const leastSecret = 6
	decoded, _ := url.QueryUnescape(address.RawQuery) // one that cannot be decoded is not repeated so
	parts := strings.Join([]string{address.RequestURI(), address.Path, decoded}, "/")
	for part := range strings.FieldsFuncSeq(parts, func(r rune) bool { return strings.ContainsRune("/?&=", r) }) {
		if len(part) >= leastSecret {
			text = strings.ReplaceAll(text, part, "…")
		}
	}
	return text
}

// safely takes the address, and every secret, out of an error.
func (n *Notifier) safely(use Secrets, err error) *failure {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	return &failure{text: clipped([]string{safetext.Text(use.Redact(err.Error()))}, maxErrorChars)[0], refused: errors.Is(err, n.OutOfReach)}
}
