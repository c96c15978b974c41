package server

import (
	"crypto/tls"
	"fmt"
	"net"
)

// loadTLS returns nil for plain HTTP.
func (c Config) loadTLS() (*tls.Config, error) {
	if c.TLSCert == "" {
		return nil, nil
	}
	certificate, err := tls.LoadX509KeyPair(c.TLSCert, c.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("%w; --tls-cert and --tls-key must name a certificate and its private key, in PEM", err)
	}
	// With HTTP/2, many tabs that wait for news do not use up a browser's connections.
	return &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"h2", "http/1.1"}}, nil
}

func (c Config) scheme() string {
	if c.TLSCert != "" {
		return "https"
	}
	return "http"
}

func listen(address string, secure *tls.Config) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	if secure != nil {
		return tls.NewListener(listener, secure), nil
	}
	return listener, nil
}

// beyondLoopback reports whether other machines could reach an address. One that
// is empty has a default on loopback, and one that does not resolve cannot be opened.
func beyondLoopback(address string) bool {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	return address != "" && err == nil && !resolved.IP.IsLoopback()
}
