package server_test

import (
	"net"
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/internal/dev/servertest"
)

func TestTheServerAnswersAtBothAddressesOfLocalhost(t *testing.T) {
	t.Parallel()
	probe, err := net.Listen("tcp", "[::1]:0")
	if err != nil {
		t.Skip("this host has no IPv6 loopback")
	}
	require.NoError(t, probe.Close())
	own, err := url.Parse(servertest.Start(t, "operators: [lucy]\n").URL())
	require.NoError(t, err)
	other := net.JoinHostPort("::1", own.Port())
	_, err = net.Listen("tcp", other)
	require.Error(t, err, "another program could serve the passkeys' origin")
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+other+"/login", nil)
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	require.Equal(t, http.StatusOK, response.StatusCode)
}
