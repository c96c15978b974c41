package service

import (
	"context"
	"fmt"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
)

// Login makes a link that signs the caller in to the inbox, once.
func (c *Caller) Login(ctx context.Context) (client.Login, error) { return c.link(ctx, sessionLife) }

// Login takes the place of [Caller.Login] in a session. The link's session ends when
// this one does, so that no session can renew itself without the credential.
func (s *Session) Login(ctx context.Context) (client.Login, error) {
	return s.link(ctx, s.ExpiresAt.Sub(s.tenant.Ledger.Now()))
}

func (c *Caller) link(ctx context.Context, session time.Duration) (client.Login, error) {
	if _, err := c.authorize(ctx, decide.ToSignIn); err != nil {
		return client.Login{}, err
	}
	code, ticket := c.issueTicket(forLink, session)
	ends := ticket.IssuedAt.Add(min(decide.LinkLife, ticket.ExpiresAt.Sub(ticket.IssuedAt))).Truncate(time.Second)
	return client.Login{URL: c.service.PublicURL + "/login?code=" + code, ExpiresAt: ends}, nil
}

// LinkHolder names whom a link would sign in, and spends nothing.
func (s *Service) LinkHolder(ctx context.Context, code string) (name string, err error) {
	t, ticket, err := s.readTicket(ctx, forLink, code)
	if err != nil {
		return "", err
	}
	err = t.lookUp(ctx, func(state *decide.State) error {
		credential, err := decide.CheckLink(state, ticket)
		name = credential.Name
		return err
	})
	return name, err
}

// Redeem spends the code of a link, and starts a session. Browser is a secret of
// the browser's, if it has one. With the same secret it gets the same session again.
func (s *Service) Redeem(ctx context.Context, code, browser string) (*Session, error) {
	t, ticket, err := s.readTicket(ctx, forLink, code)
	if err != nil {
		return nil, err
	}
	if browser != "" {
		browser = t.Keyring.Seal("browser", ticket.Nonce+" "+browser)
	}
	use := func(state *decide.State) ([]events.Event, error) { return decide.UseLink(state, ticket, browser) }
	if _, err := t.Ledger.Do(ctx, ledger.Command{Decide: use}); err != nil {
		return nil, err
	}
	ticket.Nonce = t.nonceAfter(ticket.Nonce, ticket.IssuedAt)
	return s.Session(ctx, t.sealTicket(forSession, ticket))
}

// nonceAfter is the nonce of the one session that a link or an invitation starts,
// so that signing out of it also ends what a repeated request would get.
func (t *tenant) nonceAfter(link string, at time.Time) string {
	return fmt.Sprintf("%s-%d", t.Keyring.Seal("session after", link), at.UnixMilli())
}
