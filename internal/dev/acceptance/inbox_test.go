package acceptance_test

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
)

var (
	formToken = regexp.MustCompile(`name="form_token" value="([^"]+)"`)
	home      = regexp.MustCompile(`data-home="([^"]+)"`)
)

// browse gets a page, or posts a form if there is one. Each visit has a connection of its own.
func browse(t *testing.T, jar http.CookieJar, address string, form url.Values) (status int, body string) {
	t.Helper()
	method := http.MethodGet
	if form != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(form.Encode()))
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Close = true
	response, err := (&http.Client{Jar: jar, Timeout: patience}).Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(page)
}

func (s *shop) loginCode() url.Values {
	login, err := s.lucy.Login(s.t.Context())
	require.NoError(s.t, err)
	link, err := url.Parse(login.URL)
	require.NoError(s.t, err)
	return link.Query()
}

func TestLinksAndASignInOutliveAKill(t *testing.T) {
	s := openShop(t)
	order, used, unused := s.propose(tubs("monday", 2)), s.loginCode(), s.loginCode()
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	_, page := browse(t, jar, s.url+"/login", used)
	require.Contains(t, page, order.Digest)
	approval := url.Values{"digest": {order.Digest}, "form_token": {formToken.FindStringSubmatch(page)[1]}}
	address := s.url + home.FindStringSubmatch(page)[1] + "/orders/" + order.ID

	s.server.kill()
	s.server = start(t, "countersign", "serve", "--data", s.data, "--listen", strings.TrimPrefix(s.url, "http://"))
	s.server.awaitURL()
	s.connect()

	_, page = browse(t, jar, address, nil)
	require.Contains(t, page, order.Digest)
	status, _ := browse(t, jar, address+"/approve", approval)
	require.Equal(t, http.StatusOK, status)
	await(t, "the order is confirmed", func() bool { return s.order(order.ID).Status == events.StatusConfirmed })
	require.Equal(t, 1, s.supplier.Posts())

	status, _ = browse(t, nil, s.url+"/login", used)
	require.Equal(t, http.StatusUnauthorized, status)
	another, err := cookiejar.New(nil)
	require.NoError(t, err)
	_, page = browse(t, another, s.url+"/login", unused)
	require.Contains(t, page, "Nothing is waiting")
}
