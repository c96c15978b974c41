package hook_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/testharness"
)

// losing returns a flag for a proxy that loses the first answers of the service.
func (s *site) losing(answers int32) string {
	target, err := url.Parse(s.url)
	require.NoError(s.t, err)
	var seen atomic.Int32
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) },
		ModifyResponse: func(r *http.Response) error {
			if seen.Add(1) <= answers {
				r.StatusCode = http.StatusBadGateway
			}
			return nil
		},
	})
	s.t.Cleanup(proxy.Close)
	return "--url=" + proxy.URL
}

func TestAToolWithADestinationIsBoughtOnce(t *testing.T) {
	t.Parallel()
	supplier := testharness.StartSupplier(t)
	s := startSiteWith(t, policy+"  Pay: {destination: far}\ndestinations: {far: {protocol: receipt, url: '"+supplier.URL()+"/orders/{order}'}}\n")
	s.denied(s.hook(pre("u1", "Pay", `{}`), s.losing(100)), "could not approve")
	s.denied(s.hook(pre("u2", "Pay", `{}`)), "Pending")
	s.denied(s.hook(pre("u3", "Pay", `{}`)), "Pending")
	require.Len(t, s.orders(), 1)
	s.approve(s.orders()[0])
	done := s.hook(pre("u4", "Pay", `{}`))
	s.denied(done, "Do not repeat it")
	assert.True(t, strings.HasPrefix(done.stderr, "Done:"), done.stderr)
	assert.Equal(t, 1, supplier.Posts())
	assert.Empty(t, s.claimFiles())
}

func TestIdenticalFreeCallsAtOnceAreAllAllowed(t *testing.T) {
	s := startSite(t)
	var answers []func() answer
	for i := range 12 {
		_, wait := s.launch(strings.NewReader(pre(fmt.Sprint("u", i), "Read", `{}`)), program, "hook")
		answers = append(answers, wait)
	}
	for _, wait := range answers {
		s.allowed(wait())
	}
	assert.Len(t, s.orders(), 12)
}

func TestAReportOutlastsAnOutage(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	s.allowed(s.hook(pre("u1", "Read", `{}`)))
	assert.Equal(t, answer{}, s.hook(message("PostToolUse", "u1", "Read", `{}`), s.losing(4)))
	assert.Equal(t, events.StatusConfirmed, s.orders()[0].Status)
}
