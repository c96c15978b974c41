package service

import (
	"context"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/core/decide"
)

// CreateToken makes a credential, and returns its secret this once.
func (c *Caller) CreateToken(ctx context.Context, request client.TokenRequest) (client.Token, error) {
	secret, credential := NewToken(c.tenant.Name, request.Name, request.Role)
	if credential.Telegram = request.Telegram; request.Telegram != 0 {
		secret = "" // the chat vouches for the person, so there is nothing to present
	}
	var token client.Token
	issue := command(c, decide.IssueToken, credential)
	issue.Then = func(s *decide.State) { token = presentTokens(s.Credential(credential.ID()))[0] }
	if _, err := c.tenant.Ledger.Do(ctx, issue); err != nil {
		return client.Token{}, err
	}
	token.Token = secret
	return token, nil
}

// Tokens lists the account's credentials, oldest first.
func (c *Caller) Tokens(ctx context.Context) (client.TokenList, error) {
	var list client.TokenList
	_, err := c.read(ctx, decide.ToReadAll, func(s *decide.State) error {
		list.Tokens = presentTokens(s.Credentials()...)
		return nil
	})
	return list, err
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
	revoke.Then = func(s *decide.State) { list.Tokens = presentTokens(choice.Among(s)...) }
	_, err := c.tenant.Ledger.Do(ctx, c.withdraws(revoke))
	return list, err
}
