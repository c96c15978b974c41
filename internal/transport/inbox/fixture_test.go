package inbox_test

import (
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/dev/servertest"
	"github.com/countersign-ledger/countersign/internal/server"
	"github.com/countersign-ledger/countersign/testharness"
)

const shopPolicy = `ceiling: 100.00
operators: [lucy]
budgets:
  - {name: daily, per: agent, period: day, zone: Europe/London, limit: 60.00}
destinations:
  supplier: {protocol: receipt, url: "%s/orders/{order}"}
tools:
  order_stock:
    destination: supplier
    cost:
      price_minor: record("products", args.sku).price_cents
      quantity: args.quantity
    key: args.sku
    pin: {kind: products, name: args.sku}
    describe: "Order {{args.quantity}} × {{args.sku}}"
  post: {destination: supplier, describe: "Post {{args.text}}"}
  pay: {cost: {price_minor: args.cents}}
  write_file: {private: [content]}
`

// shop is a real server, with an agent, the operator lucy and an admin who is no operator.
type shop struct {
	t testing.TB
	servertest.Server
	supplier    *testharness.Supplier
	agent, lucy *client.Client
}

func openShop(t testing.TB, options ...func(*server.Config)) *shop {
	t.Helper()
	s := &shop{t: t, supplier: testharness.StartSupplier(t)}
	s.Server = *servertest.Start(t, fmt.Sprintf(shopPolicy, s.supplier.URL()), options...)
	s.agent, s.lucy = s.Enrol("buyer", events.Agent), s.Enrol("lucy", events.Operator)
	_, err := s.Admin.PutRecord(t.Context(), "products", client.Record{Name: "SKU-VANILLA", Value: `{"price_cents": 250}`})
	require.NoError(t, err)
	return s
}

func (s *shop) propose(intent client.Intent) client.Order {
	s.t.Helper()
	order, err := s.agent.Propose(s.t.Context(), intent)
	require.NoError(s.t, err)
	return order
}

func vanilla(work string, quantity int) client.Intent {
	return client.Intent{Work: work, Tool: "order_stock", Arguments: events.JSON(fmt.Sprintf(`{"sku": "SKU-VANILLA", "quantity": %d}`, quantity))}
}

func (s *shop) order(id string) client.Order {
	order, err := s.Admin.Order(s.t.Context(), id)
	require.NoError(s.t, err)
	return order
}

func (s *shop) budget() client.Budget {
	budget, err := s.Admin.Budget(s.t.Context())
	require.NoError(s.t, err)
	return budget
}

// visitor is a browser with no script. It keeps cookies and follows no redirect. Once
// signed in, it asks for plain paths beneath its home, and reads answers without that.
type visitor struct {
	*shop
	http *http.Client
	home *string
}

func (s *shop) stranger() visitor {
	jar, _ := cookiejar.New(nil)
	return visitor{s, &http.Client{Jar: jar, Timeout: time.Minute, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}, new(string)}
}

func (s *shop) signIn(name string) visitor {
	v := s.stranger()
	v.post("/login", url.Values{"token": {s.Tokens[name].Token}}).is(http.StatusSeeOther)
	return v
}

func (v visitor) get(path string) answer { return v.send(http.MethodGet, path, nil) }

func (v visitor) post(path string, form url.Values, headers ...string) answer {
	return v.send(http.MethodPost, path, form, append(headers, "Content-Type", "application/x-www-form-urlencoded")...)
}

func (v visitor) send(method, path string, form url.Values, headers ...string) answer {
	request, err := http.NewRequestWithContext(v.t.Context(), method, v.URL()+*v.home+path, strings.NewReader(form.Encode()))
	require.NoError(v.t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := v.http.Do(request)
	require.NoError(v.t, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	require.NoError(v.t, err)
	if cookies := response.Cookies(); len(cookies) > 0 && cookies[0].Value != "" && cookies[0].Name == "countersign_session" {
		*v.home = strings.TrimSuffix(cookies[0].Path, "/")
	}
	response.Header.Set("Location", strings.TrimPrefix(response.Header.Get("Location"), *v.home))
	return answer{v.t, response.StatusCode, response.Header, strings.ReplaceAll(string(body), *v.home+"/", "/"), string(body)}
}

// form returns the address and the fields of one of the forms on an order's page.
func (v visitor) form(id, verb string) (string, url.Values) {
	action := "/orders/" + id + "/" + verb
	return action, v.get("/orders/" + id).is(http.StatusOK).form(action)
}

type answer struct {
	t      testing.TB
	status int
	header http.Header
	body   string
	raw    string // the body as it was sent
}

func (a answer) is(status int) answer {
	a.t.Helper()
	require.Equal(a.t, status, a.status, a.text())
	return a
}

var (
	tags   = regexp.MustCompile(`<[^>]*>`)
	inputs = regexp.MustCompile(`<input (?:type="hidden" )?name="(\w+)"[^>]*? value="([^"]*)"|<textarea name="(\w+)"[^>]*>\n([^<]*)`)
)

func (a answer) text() string { return html.UnescapeString(tags.ReplaceAllString(a.body, "")) }

func (a answer) form(action string) url.Values {
	a.t.Helper()
	before, rest, found := strings.Cut(a.body, `action="`+action+`"`)
	require.True(a.t, found, "no form for %s in %s", action, a.text())
	form, _, _ := strings.Cut(before[strings.LastIndex(before, "<form"):]+rest, "</form>")
	values := url.Values{}
	for _, input := range inputs.FindAllStringSubmatch(form, -1) {
		values.Add(input[1]+input[3], html.UnescapeString(input[2]+input[4]))
	}
	return values
}

func everyPage(id string) []string {
	return []string{"/", "/review", "/orders/" + id, "/orders/" + id + "?edit=json", "/budget", "/history", "/policy", "/records", "/alarms", "/trust", "/people", "/me", "/logout"}
}
