package service

import (
	"context"
	"strings"
	"sync"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/projections"
)

// Regulars tells whose a token or a session is without waiting for any loop, so
// that a full server can tell an operator from a flood. It authorizes nothing.
type Regulars struct {
	service *Service
	known   sync.Map // regularID → Regular
}

// Regular is a credential that was live at the last commit heard of.
type Regular struct {
	// ID is as [Caller.ID]. It is empty for a stranger.
	ID string
	// Decides says that the role may revoke and pause.
	Decides bool
}

type regularID struct{ account, credential string }

// NewRegulars knows nobody until it follows an account.
func NewRegulars(s *Service) *Regulars { return &Regulars{service: s} }

// Follow learns an account's credentials, and keeps up with them.
func (r *Regulars) Follow(ctx context.Context, account Account) error {
	account.Ledger.Watch(func(s *decide.State, list []events.Event) {
		for _, event := range list {
			switch e := event.(type) {
			case events.TokenIssued:
				r.note(s.Name, s.Credential(e.ID))
			case events.TokenRevoked:
				r.note(s.Name, s.Credential(e.ID))
			}
		}
	})
	_, err := account.Ledger.Read(ctx, func(s *decide.State) error {
		for _, credential := range s.Credentials() {
			r.note(s.Name, credential)
		}
		return nil
	})
	return err
}

func (r *Regulars) note(account string, credential projections.Credential) {
	if key := (regularID{account, credential.ID}); credential.Live() {
		r.known.Store(key, Regular{ID: account + "_" + credential.ID, Decides: decide.ToDecide.Check(credential.Role) == nil})
	} else {
		r.known.Delete(key)
	}
}

func (r *Regulars) find(key regularID) Regular {
	found, _ := r.known.Load(key)
	regular, _ := found.(Regular)
	return regular
}

// ByToken finds the holder of a token.
func (r *Regulars) ByToken(token string) Regular {
	account, _, _ := strings.Cut(strings.TrimPrefix(token, tokenPrefix), "_")
	return r.find(regularID{account, decide.Token{Hash: events.Hash([]byte(token))}.ID()})
}

// BySession finds the holder of a session's cookie.
func (r *Regulars) BySession(ctx context.Context, cookie string) Regular {
	if account, _, _ := strings.Cut(cookie, "."); r.service.attached(account) == nil {
		return Regular{}
	}
	t, ticket, err := r.service.readTicket(ctx, forSession, cookie)
	if err != nil || !t.Ledger.Now().Before(ticket.ExpiresAt) {
		return Regular{}
	}
	return r.find(regularID{t.Name, string(ticket.Actor)})
}
