package reach_test

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/internal/send/reach"
)

func TestOnlyTheInternetIsPublic(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: "8.8.8.8 172.32.0.1 100.128.0.1 2606:4700::1 ::ffff:8.8.8.8 64:ff9b::808:808",
		false: `127.0.0.1 127.9.9.9 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 192.168.1.1 169.254.169.254 100.100.100.200 168.63.129.16
			192.0.0.192 198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 ::127.0.0.1 ::ffff:10.0.0.1 ::ffff:100.64.0.1 fe80::1%eth0 fd00:ec2::254
			fec0::1 ff02::1 64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1:: 2002:a00:1::%eth0 2001::1`,
	} {
		for address := range strings.FieldsSeq(addresses) {
			assert.Equal(t, want, reach.Public(netip.MustParseAddr(address)), address)
		}
	}
	assert.False(t, reach.Public(netip.Addr{}))
}

func TestWhatIsNoHostIsRefused(t *testing.T) {
	for _, text := range []string{"", "a,", "http://a.example", "*.example", "10.0.0", "10.0.0.0/33", "a:0", "a:70000", "a b"} {
		assert.ErrorContains(t, new(reach.Hosts).Set(text), "is not a host", text)
	}
	assert.NoError(t, new(reach.Hosts).Set("ERP.internal., [::1]:80, ::1, 10.0.0.0/8"))
}

func listen(t *testing.T) (*url.URL, *atomic.Int64) {
	var requests atomic.Int64
	listening := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	t.Cleanup(listening.Close)
	address, err := url.Parse(listening.URL)
	require.NoError(t, err)
	return address, &requests
}

func get(t *testing.T, account, listed, address string, proxy *url.URL) error {
	var hosts reach.Hosts
	if listed != "" {
		require.NoError(t, hosts.Set(listed))
	}
	transport := &http.Transport{Proxy: http.ProxyURL(proxy), DisableKeepAlives: true}
	hosts.Confine(transport, account)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	require.NoError(t, err)
	response, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func TestATenantReachesOnlyWhatIsListed(t *testing.T) {
	receiver, requests := listen(t)
	byName := "http://localhost:" + receiver.Port()
	for _, listed := range []string{"", "127.0.0.2", "127.0.0.1:1", "localhost:1", "other.example", "10.0.0.0/8"} {
		for _, address := range []string{receiver.String(), byName, "http://[::ffff:127.0.0.1]:" + receiver.Port()} {
			require.ErrorIs(t, get(t, "kiosk", listed, address, nil), reach.ErrRefused, "%s with %s", address, listed)
		}
	}
	require.Zero(t, requests.Load())
	for _, listed := range []string{"LocalHost", "localhost:" + receiver.Port(), "127.0.0.1", receiver.Host, "a.example,127.0.0.0/8"} {
		require.NoError(t, get(t, "kiosk", listed, byName, nil), listed)
	}
	require.NoError(t, get(t, "default", "", byName, nil))
	assert.EqualValues(t, 6, requests.Load())
}

func TestAProxyIsNoWayRound(t *testing.T) {
	receiver, direct := listen(t)
	proxy, proxied := listen(t)
	require.ErrorContains(t, get(t, "kiosk", receiver.Host, receiver.String(), proxy), "through a proxy")
	for _, address := range []string{receiver.String(), "http://localhost:" + receiver.Port()} {
		require.ErrorIs(t, get(t, "kiosk", proxy.Host, address, proxy), reach.ErrRefused)
	}
	require.Zero(t, proxied.Load())
	require.NoError(t, get(t, "kiosk", proxy.Host+","+receiver.Host, receiver.String(), proxy))
	assert.EqualValues(t, 1, proxied.Load())
	assert.Zero(t, direct.Load())
}
