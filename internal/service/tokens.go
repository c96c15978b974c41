package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/projections"
)

// CreateToken makes a credential, and returns its secret this once.
func (c *Caller) CreateToken(ctx context.Context, request client.TokenRequest) (client.Token, error) {
	secret, _ := NewToken(c.tenant.Name, request.Name, request.Role)
	return c.createToken(ctx, request, secret)
}

// MakeToken is [Caller.CreateToken] for a form, which may be sent twice. Form is a random
// text of that form's. For a few minutes, the same form and request give the same token.
func (s *Session) MakeToken(ctx context.Context, request client.TokenRequest, form string) (client.Token, error) {
	return s.createToken(ctx, request, s.tenant.derivedToken("form's token", fmt.Sprintf("%q %q %#v", s.Cookie, cmp.Or(form, rand.Text()), request)))
}

// derivedToken is a token that can be given again, although nothing stores it.
func (t *tenant) derivedToken(purpose, secret string) string {
	return tokenPrefix + t.Name + "_" + t.Keyring.Seal(purpose, secret)[:2*secretBytes]
}

func (c *Caller) createToken(ctx context.Context, request client.TokenRequest, secret string) (client.Token, error) {
	credential := decide.Token{Hash: events.Hash([]byte(secret)), Name: request.Name, Role: request.Role}
	identity, badIdentity := readIdentity(request)
	if badIdentity == nil {
		identity, badIdentity = c.service.withIssuer(identity)
	}
	ttl, badTTL := duration("ttl", request.TTL)
	if err := cmp.Or(decide.ToManage.Check(c.credential.Role), badIdentity, badTTL); err != nil {
		return client.Token{}, err
	}
	credential.Identity, credential.TTL, credential.Replaces = identity, ttl, request.Replaces
	if identity != (events.Identity{}) {
		secret = "" // its provider vouches for the person, so there is nothing to present
	}
	var token client.Token
	issue := command(c, decide.IssueTokenOnce, credential)
	issue.Then = func(s *decide.State) { token = presentTokens(s, s.Credential(credential.ID())).Tokens[0] }
	if _, err := c.tenant.Ledger.Do(ctx, issue); err != nil {
		return client.Token{}, err
	}
	token.Token = secret
	return token, nil
}

// maxTelegramUser is the Bot API's own bound.
const maxTelegramUser = 1<<52 - 1

// readIdentity reads a request's identity, or the field telegram that may stand for one.
func readIdentity(request client.TokenRequest) (events.Identity, error) {
	identity := events.TelegramIdentity(request.Telegram)
	if request.Identity != "" {
		identity.Provider, identity.Subject, _ = strings.Cut(request.Identity, ":")
	}
	switch user := identity.TelegramUser(); {
	case request.Identity != "" && (request.Telegram != 0 || identity.Subject == ""):
		return identity, refusal.New(refusal.InvalidRequest, "Give one identity, as PROVIDER:SUBJECT, such as slack:U123.")
	case identity.Provider == events.TelegramProvider && (user <= 0 || user > maxTelegramUser):
		return identity, refusal.New(refusal.InvalidRequest, "A Telegram identity is one person's numeric id. A @name will not do, nor a group's id, which is negative.")
	}
	return identity, checkReachable(identity)
}

// Tokens lists the account's credentials, oldest first.
func (c *Caller) Tokens(ctx context.Context) (client.TokenList, error) {
	return get(ctx, c, decide.ToReadAll, func(s *decide.State) client.TokenList { return presentTokens(s, s.Credentials()...) })
}

// RevokeToken ends one credential.
func (c *Caller) RevokeToken(ctx context.Context, id string) (client.Token, error) {
	list, err := c.revokeTokens(ctx, decide.TokenChoice{ID: id})
	if err != nil {
		return client.Token{}, err
	}
	return list.Tokens[0], nil
}

// RevokeTokensOf ends all of one person's or agent's credentials.
func (c *Caller) RevokeTokensOf(ctx context.Context, name string) (client.TokenList, error) {
	return c.revokeTokens(ctx, decide.TokenChoice{Name: name})
}

func (c *Caller) revokeTokens(ctx context.Context, choice decide.TokenChoice) (client.TokenList, error) {
	var list client.TokenList
	revoke := command(c, decide.RevokeTokens, choice)
	revoke.Then = func(s *decide.State) { list = presentTokens(s, choice.Among(s)...) }
	_, err := c.tenant.Ledger.Do(ctx, c.withdraws(revoke))
	return list, err
}

func presentTokens(s *decide.State, credentials ...projections.Credential) client.TokenList {
	list, warning := client.TokenList{Tokens: make([]client.Token, len(credentials))}, decide.LastAdminWarning(s, time.Time{})
	for i, c := range credentials {
		list.Tokens[i] = presentToken(s, c)
		if c.Role == events.Admin {
			list.Tokens[i].Warning = warning
		}
	}
	return list
}

func presentToken(s *decide.State, c projections.Credential) client.Token {
	return client.Token{
		ID: c.ID, Name: c.Name, Role: c.Role, Identity: c.Identity.String(), Telegram: c.Telegram, CreatedAt: c.CreatedAt, CreatedBy: c.CreatedBy,
		ExpiresAt: c.ExpiresAt, ReplacedBy: c.ReplacedBy, ReplacedAt: c.ReplacedAt, RevokedAt: c.RevokedAt, Ended: !c.UsableAt(s.Now),
	}
}
