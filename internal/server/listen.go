package server

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"syscall"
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

// listen returns the address's own listener first.
func listen(address string, secure *tls.Config) ([]net.Listener, error) {
	listeners, err := listenAsLocalhost(address)
	for tries := 0; errors.Is(err, syscall.EADDRINUSE) && strings.HasSuffix(address, ":0") && tries < 10; tries++ {
		listeners, err = listenAsLocalhost(address) // a port that is free at one address may be taken at the other
	}
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	if secure != nil {
		for i, listener := range listeners {
			listeners[i] = tls.NewListener(listener, secure)
		}
	}
	return listeners, nil
}

// otherLoopback pairs the two addresses that a browser tries for localhost.
var otherLoopback = map[string]net.IP{"127.0.0.1": net.IPv6loopback, "::1": net.IPv4(127, 0, 0, 1)}

// listenAsLocalhost takes a port at both addresses of localhost, if it takes it at one. A program
// at the other would have the passkeys' origin, and be brought sign-in links and signatures.
func listenAsLocalhost(address string) ([]net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	own := listener.Addr().(*net.TCPAddr)
	if ip, paired := otherLoopback[own.IP.String()]; paired {
		switch other, err := net.ListenTCP("tcp", &net.TCPAddr{IP: ip, Port: own.Port}); {
		case err == nil:
			return []net.Listener{listener, other}, nil
		case errors.Is(err, syscall.EADDRINUSE): // any other failure is a host without that address
			_ = listener.Close()
			return nil, err
		}
	}
	return []net.Listener{listener}, nil
}

// beyondLoopback reports whether other machines could reach an address. One that
// is empty has a default on loopback, and one that does not resolve cannot be opened.
func beyondLoopback(address string) bool {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	return address != "" && err == nil && !resolved.IP.IsLoopback()
}
