package server

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"

	"github.com/countersign-ledger/countersign/internal/transport/signon"
)

// checkSignOn asks nothing of the provider or of DNS, so that neither can hold up a start.
func (c Config) checkSignOn() error {
	if (c.OIDCIssuer == "") != (c.OIDCClient == "") {
		return errors.New("--oidc-issuer and --oidc-client go together; give both, or neither")
	}
	if c.OIDCIssuer == "" {
		return nil
	}
	issuer, err := url.Parse(c.OIDCIssuer)
	if err != nil || issuer.Host == "" || issuer.User != nil || strings.ContainsAny(c.OIDCIssuer, "?# ") || strings.Contains(issuer.Path, "/.well-known/") {
		return fmt.Errorf("--oidc-issuer is %q; give the provider's issuer, such as https://login.example, without /.well-known/openid-configuration", c.OIDCIssuer)
	}
	ip, _ := netip.ParseAddr(issuer.Hostname()) // a name is no loopback address
	if issuer.Scheme != "https" && (issuer.Scheme != "http" || !ip.IsLoopback() && issuer.Hostname() != "localhost") {
		return errors.New("--oidc-issuer must begin with https://, unless it is on this machine; anyone on the way could otherwise sign in as anyone")
	}
	return nil
}

// signOnProvider returns nil without single sign-on.
func (s *Server) signOnProvider() *signon.Provider {
	n := s.node
	if n.OIDCIssuer == "" {
		return nil
	}
	n.Log.Info("single sign-on is on; the provider must know the redirect URI", "issuer", n.OIDCIssuer, "redirect_uri", s.service.PublicURL+signon.CallbackPath)
	return &signon.Provider{Issuer: n.OIDCIssuer, Client: n.OIDCClient, Secret: n.OIDCSecret, PublicURL: s.service.PublicURL}
}
