package service

import (
	"context"
	"strings"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/projections"
)

// CachedCredential is a credential that was usable at the last commit heard of. It is
// found without waiting for any loop, so that a full server can tell an operator from
// a flood. It authorizes nothing.
type CachedCredential struct {
	// ID is as [Caller.ID]. It is empty for an unknown caller.
	ID string
	// Decides says that the role may revoke and pause.
	Decides bool
}

func (t *tenant) cached(id string) CachedCredential {
	if t == nil {
		return CachedCredential{}
	}
	found, _ := t.credentials.Load(id)
	credential, _ := found.(projections.Credential)
	if !credential.UsableAt(t.Ledger.Now()) {
		return CachedCredential{}
	}
	return CachedCredential{ID: t.Name + "_" + credential.ID, Decides: decide.ToDecide.Allows(credential.Role)}
}

// CachedByToken finds the holder of a token.
func (s *Service) CachedByToken(token string) CachedCredential {
	account, _, _ := strings.Cut(strings.TrimPrefix(token, tokenPrefix), "_")
	return s.attached(account).cached(decide.Token{Hash: events.Hash([]byte(token))}.ID())
}

// CachedBySession finds the holder of a session's cookie.
func (s *Service) CachedBySession(ctx context.Context, cookie string) CachedCredential {
	if account, _, _ := strings.Cut(cookie, "."); s.attached(account) == nil {
		return CachedCredential{}
	}
	t, ticket, err := s.readTicket(ctx, forSession, cookie)
	if err != nil || !t.Ledger.Now().Before(ticket.ExpiresAt) {
		return CachedCredential{}
	}
	return t.cached(string(ticket.Actor))
}
