package service

import (
	"context"
	"strings"
	"sync"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/projections"
)

// CredentialCache tells whose a token or a session is without waiting for any loop, so
// that a full server can tell an operator from a flood. It authorizes nothing.
type CredentialCache struct {
	service *Service
	known   sync.Map // credentialKey → projections.Credential
}

// CachedCredential is a credential that was usable at the last commit heard of.
type CachedCredential struct {
	// ID is as [Caller.ID]. It is empty for an unknown caller.
	ID string
	// Decides says that the role may revoke and pause.
	Decides bool
}

type credentialKey struct{ account, credential string }

// NewCredentialCache knows nobody until it follows an account.
func NewCredentialCache(s *Service) *CredentialCache { return &CredentialCache{service: s} }

// Follow learns an account's credentials, and keeps up with them.
func (c *CredentialCache) Follow(ctx context.Context, account Account) error {
	account.Ledger.Watch(func(s *decide.State, list []events.Event) {
		for _, event := range list {
			switch e := event.(type) {
			case events.TokenIssued:
				c.note(s.Name, s.Credential(e.ID))
				c.note(s.Name, s.Credential(e.Replaces))
			case events.TokenRevoked:
				c.note(s.Name, s.Credential(e.ID))
			}
		}
	})
	_, err := account.Ledger.Read(ctx, func(s *decide.State) error {
		for _, credential := range s.Credentials() {
			c.note(s.Name, credential)
		}
		return nil
	})
	return err
}

func (c *CredentialCache) note(account string, credential projections.Credential) {
	c.known.Store(credentialKey{account, credential.ID}, credential)
}

func (c *CredentialCache) find(key credentialKey) CachedCredential {
	found, _ := c.known.Load(key)
	credential, _ := found.(projections.Credential)
	if t := c.service.attached(key.account); t == nil || !credential.UsableAt(t.Ledger.Now()) {
		return CachedCredential{}
	}
	return CachedCredential{ID: key.account + "_" + credential.ID, Decides: decide.ToDecide.Check(credential.Role) == nil}
}

// ByToken finds the holder of a token.
func (c *CredentialCache) ByToken(token string) CachedCredential {
	account, _, _ := strings.Cut(strings.TrimPrefix(token, tokenPrefix), "_")
	return c.find(credentialKey{account, decide.Token{Hash: events.Hash([]byte(token))}.ID()})
}

// BySession finds the holder of a session's cookie.
func (c *CredentialCache) BySession(ctx context.Context, cookie string) CachedCredential {
	if account, _, _ := strings.Cut(cookie, "."); c.service.attached(account) == nil {
		return CachedCredential{}
	}
	t, ticket, err := c.service.readTicket(ctx, forSession, cookie)
	if err != nil || !t.Ledger.Now().Before(ticket.ExpiresAt) {
		return CachedCredential{}
	}
	return c.find(credentialKey{t.Name, string(ticket.Actor)})
}
