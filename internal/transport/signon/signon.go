// Package signon asks an OpenID Connect provider who a person is, by the
// authorization code flow with PKCE. It says nothing of what they may do.
package signon

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

// timeout bounds each request to the provider.
const timeout = 5 * time.Second

// CallbackPath follows the public address in the redirect URI that the provider must know.
const CallbackPath = "/login/sso/callback"

// ErrUnreachable marks a failure to get an answer from the provider.
var ErrUnreachable = errors.New("the provider cannot be reached")

// Provider is one issuer, and this service's client there. It is first contacted
// when somebody signs on. It is safe for concurrent use.
type Provider struct {
	Issuer, Client string
	// Secret is empty for a public client.
	Secret    string
	PublicURL string

	discovered atomic.Pointer[endpoints]
}

type endpoints struct {
	oauth    oauth2.Config
	verifier *oidc.IDTokenVerifier
}

// Attempt is the secrets of one sign-on, which its browser alone must hold until it ends.
type Attempt struct{ State, Nonce, Verifier string }

func withClient(ctx context.Context) context.Context {
	return oidc.ClientContext(ctx, &http.Client{Timeout: timeout})
}

func (p *Provider) discover(ctx context.Context) (*endpoints, error) {
	if known := p.discovered.Load(); known != nil {
		return known, nil
	}
	provider, err := oidc.NewProvider(withClient(ctx), p.Issuer)
	var metadata struct {
		Methods []string `json:"token_endpoint_auth_methods_supported"`
	}
	if err == nil {
		err = provider.Claims(&metadata)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	// With no style, the library would repeat a refused exchange in the other one.
	endpoint := provider.Endpoint()
	endpoint.AuthStyle = oauth2.AuthStyleInHeader
	if p.Secret == "" || len(metadata.Methods) > 0 && !slices.Contains(metadata.Methods, "client_secret_basic") {
		endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	found := &endpoints{
		oauth:    oauth2.Config{ClientID: p.Client, ClientSecret: p.Secret, Endpoint: endpoint, RedirectURL: p.PublicURL + CallbackPath, Scopes: []string{oidc.ScopeOpenID}},
		verifier: provider.Verifier(&oidc.Config{ClientID: p.Client}),
	}
	p.discovered.Store(found)
	return found, nil
}

// Begin returns the address to send a browser to.
func (p *Provider) Begin(ctx context.Context) (string, Attempt, error) {
	at, err := p.discover(ctx)
	if err != nil {
		return "", Attempt{}, err
	}
	a := Attempt{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier()}
	return at.oauth.AuthCodeURL(a.State, oidc.Nonce(a.Nonce), oauth2.S256ChallengeOption(a.Verifier)), a, nil
}

// Finish returns the subject that the provider vouches for, given the query with
// which the browser came back. Its errors are for the server's messages, and hold no secret.
func (p *Provider) Finish(ctx context.Context, a Attempt, answer url.Values) (subject string, err error) {
	switch {
	case !same(a.State, answer.Get("state")):
		return "", errors.New("the state is not this browser's")
	case answer.Has("iss") && answer.Get("iss") != p.Issuer:
		return "", fmt.Errorf("the answer is from the issuer %.200q", answer.Get("iss"))
	case answer.Has("error"):
		return "", fmt.Errorf("the provider answered %.60q: %.200q", answer.Get("error"), answer.Get("error_description"))
	}
	at, err := p.discover(ctx)
	if err != nil {
		return "", err
	}
	tokens, err := at.oauth.Exchange(withClient(ctx), answer.Get("code"), oauth2.VerifierOption(a.Verifier))
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return "", fmt.Errorf("the provider refused the code, with status %d and %.60q", refused.Response.StatusCode, refused.ErrorCode)
	} else if err != nil {
		return "", fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	signed, _ := tokens.Extra("id_token").(string) // without one, it fails to verify
	token, err := at.verifier.Verify(ctx, signed)
	if err != nil {
		return "", err
	}
	return token.Subject, p.check(token, a)
}

// check covers what the library leaves to its caller.
func (p *Provider) check(token *oidc.IDToken, a Attempt) error {
	var claims struct {
		Party string `json:"azp"`
	}
	switch err := token.Claims(&claims); {
	case err != nil:
		return err
	case !same(a.Nonce, token.Nonce):
		return errors.New("the ID token's nonce is not this sign-on's")
	case claims.Party != p.Client && (claims.Party != "" || len(token.Audience) > 1):
		return errors.New("the ID token was issued to another client")
	case token.Subject == "":
		return errors.New("the ID token names no subject")
	}
	return nil
}

func same(secret, given string) bool {
	return secret != "" && subtle.ConstantTimeCompare([]byte(secret), []byte(given)) == 1
}
