package httpapi_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/dev/servertest"
	"github.com/countersign-ledger/countersign/internal/server"
	"github.com/countersign-ledger/countersign/testharness"
)

const shopPolicy = `ceiling: 25.00
operators: [operator]
destinations:
  supplier: {protocol: receipt, url: "%s/orders/{order}", idempotent: true}
tools:
  order_stock:
    destination: supplier
    cost:
      price_minor: record("products", args.sku).price_cents
      quantity: args.quantity
  anything: {destination: supplier}
`

// patient fails a test that would otherwise hang, and follows no redirect.
var patient = &http.Client{
	Timeout:       time.Minute,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// shop is a real server with one credential of each role, named after it.
type shop struct {
	url      string
	policy   string
	tokens   map[string]string
	supplier *testharness.Supplier
	contract *contract
	stop     func() error
}

func openShop(t *testing.T, options ...func(*server.Config)) *shop {
	t.Helper()
	s := &shop{supplier: testharness.StartSupplier(t), tokens: map[string]string{}}
	s.policy = fmt.Sprintf(shopPolicy, s.supplier.URL())
	running := servertest.Start(t, s.policy, options...)
	s.url, s.stop, s.tokens["admin"] = running.URL(), running.Close, running.Tokens["admin"].Token
	s.contract = readContract(t, s.url)
	for _, role := range []string{"agent", "operator", "auditor", "feed"} {
		s.issue(t, role, role)
	}
	s.call(t, "admin", "PUT /v1/records/products/SKU-VANILLA", `{"price_cents": 250}`).is(t, 200)
	return s
}

func (s *shop) issue(t *testing.T, name, role string) client.Token {
	t.Helper()
	token := as[client.Token](t, s.call(t, "admin", "POST /v1/tokens", fmt.Sprintf(`{"name": %q, "role": %q}`, name, role)).is(t, 201))
	s.tokens[name] = token.Token
	return token
}

func vanilla(work string, quantity int) string {
	return fmt.Sprintf(`{"work": %q, "tool": "order_stock", "arguments": {"sku": "SKU-VANILLA", "quantity": %d}}`, work, quantity)
}

func (s *shop) propose(t *testing.T, work string, quantity int) client.Order {
	t.Helper()
	return as[client.Order](t, s.call(t, "agent", "POST /v1/orders", vanilla(work, quantity)).is(t, 201))
}

func approval(order client.Order) string { return fmt.Sprintf(`{"digest": %q}`, order.Digest) }

func (s *shop) budget(t *testing.T) client.Budget {
	t.Helper()
	return as[client.Budget](t, s.call(t, "admin", "GET /v1/budget", "").is(t, 200))
}

// request builds "METHOD /path" with the named credential, and headers in pairs.
func (s *shop) request(t *testing.T, who, line string, body io.Reader, headers ...string) *http.Request {
	t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(t.Context(), method, s.url+path, body)
	require.NoError(t, err)
	if who != "" {
		request.Header.Set("Authorization", "Bearer "+s.tokens[who])
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	return request
}

func (s *shop) call(t *testing.T, who, line, body string, headers ...string) reply {
	t.Helper()
	return s.send(t, s.request(t, who, line, strings.NewReader(body), headers...))
}

// send also holds every answer to the OpenAPI document.
func (s *shop) send(t *testing.T, request *http.Request) reply {
	t.Helper()
	response, err := patient.Do(request)
	require.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	got := reply{status: response.StatusCode, header: response.Header, body: bytes.TrimSpace(body)}
	require.Equal(t, "no-store", got.header.Get("Cache-Control"))
	require.Equal(t, "nosniff", got.header.Get("X-Content-Type-Options"))
	if media := got.header.Get("Content-Type"); request.Method != http.MethodHead && (media == "application/json" || media == "application/problem+json") {
		require.EqualValues(t, len(body), response.ContentLength)
	}
	s.contract.check(t, request, got)
	return got
}

type reply struct {
	status int
	header http.Header
	body   []byte
}

func (r reply) is(t *testing.T, status int) reply {
	t.Helper()
	require.Equal(t, status, r.status, "%s", r.body)
	return r
}

func (r reply) refused(t *testing.T, status int, code string) client.Problem {
	t.Helper()
	problem := as[client.Problem](t, r.is(t, status))
	require.Equal(t, "application/problem+json", r.header.Get("Content-Type"))
	require.Equal(t, code, problem.Code, problem.Detail)
	require.Equal(t, status, problem.Status)
	require.NotEmpty(t, problem.Detail)
	return problem
}

func as[T any](t *testing.T, r reply) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal(r.body, &value, json.RejectUnknownMembers(true)), "%s", r.body)
	return value
}
