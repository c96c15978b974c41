package server

import (
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// withCertificate gives a config the standard library's test certificate, and
// returns a client that trusts it.
func withCertificate(t *testing.T, config *Config) *http.Client {
	lender := httptest.NewUnstartedServer(nil)
	lender.EnableHTTP2 = true
	lender.StartTLS()
	t.Cleanup(lender.Close)
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	config.TLSCert, config.TLSKey = filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	require.NoError(t, os.WriteFile(config.TLSCert, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), 0o600))
	require.NoError(t, os.WriteFile(config.TLSKey, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	return lender.Client()
}

func TestACertificateMakesEveryAddressHTTPS(t *testing.T) {
	config := Config{Data: t.TempDir(), Listen: "127.0.0.1:0"}
	browser := withCertificate(t, &config)
	s, err := Start(t.Context(), config)
	require.NoError(t, err)
	defer func() { assert.NoError(t, s.Close()) }()
	assert.Regexp(t, `^https://127\.0\.0\.1:\d+/$`, s.InboxURL())

	answer, err := browser.Get(s.URL() + "/readyz")
	require.NoError(t, err)
	require.NoError(t, answer.Body.Close())
	assert.Equal(t, "HTTP/2.0 200 OK", answer.Proto+" "+answer.Status)
}

func TestABadCertificateIsRefusedBeforeAnythingIsWritten(t *testing.T) {
	config := Config{Data: filepath.Join(t.TempDir(), "data"), Listen: "127.0.0.1:0"}
	withCertificate(t, &config)
	config.TLSKey = ""
	_, err := Start(t.Context(), config)
	require.ErrorContains(t, err, "give both files")
	config.TLSKey = config.TLSCert
	_, err = Start(t.Context(), config)
	require.ErrorContains(t, err, "a certificate and its private key")
	assert.NoDirExists(t, config.Data)
}

func TestTokensCrossANetworkUnencryptedOnlyIfAsked(t *testing.T) {
	for address, open := range map[string]bool{"": false, "127.0.0.1:1": false, "[::1]:1": false, "localhost:1": false, ":1": true, "0.0.0.0:1": true, "[::]:1": true, "192.0.2.1:1": true} {
		for _, config := range []Config{{Data: "d", Listen: address}, {Data: "d", NATSListen: address, TLSCert: "c", TLSKey: "k"}} {
			if open {
				assert.ErrorContains(t, config.Check(), "--unencrypted", address)
			} else {
				assert.NoError(t, config.Check(), address)
			}
			config.Unencrypted = true
			assert.NoError(t, config.Check(), address)
		}
		assert.NoError(t, Config{Data: "d", Listen: address, TLSCert: "c", TLSKey: "k"}.Check(), address)
	}
}
