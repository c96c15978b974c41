package service

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
	"github.com/countersign-ledger/countersign/projections"
)

// Invitation is an open invitation.
type Invitation struct {
	ID, Account, Name, By string
	Role                  events.Role
	ExpiresAt             time.Time
	// Decides says that the person will be able to decide, and Unlisted that only the policy stands in the way.
	Decides, Unlisted bool
	// URL is given only to whoever made the invitation.
	URL string
}

func presentInvitation(s *decide.State, c projections.Credential) Invitation {
	return Invitation{ID: c.ID, Account: s.Name, Name: c.Name, By: c.CreatedBy, Role: c.Role, ExpiresAt: c.ExpiresAt, Decides: decide.Decides(s, c), Unlisted: unlisted(s, c)}
}

// invitationCode is "ACCOUNT.ID.SEAL".
func (t *tenant) invitationCode(id string) string {
	return t.Name + "." + id + "." + t.Keyring.Seal("invitation", id)
}

// Invite invites a person. Again is as in [decide.Invitation].
func (c *Caller) Invite(ctx context.Context, name string, role events.Role, again bool) (invitation Invitation, err error) {
	_, token := NewToken(c.tenant.Name, name, role)
	invite := command(c, decide.Invite, decide.Invitation{Token: token, Again: again})
	invite.Then = func(s *decide.State) { invitation = c.showInvitation(s, decide.InvitationOf(s, name)) }
	_, err = c.tenant.Ledger.Do(ctx, invite)
	return invitation, err
}

// Invitation returns an open invitation by its id.
func (c *Caller) Invitation(ctx context.Context, id string) (invitation Invitation, err error) {
	_, err = c.read(ctx, decide.ToManage, func(s *decide.State) error {
		if !decide.InvitationOpen(s, s.Credential(id)) {
			return refusal.New(refusal.NotFound, "That invitation has been accepted, has expired or was cancelled. See People.")
		}
		invitation = c.showInvitation(s, s.Credential(id))
		return nil
	})
	return invitation, err
}

func (c *Caller) showInvitation(s *decide.State, credential projections.Credential) Invitation {
	invitation := presentInvitation(s, credential)
	if credential.CreatedBy == c.credential.Name && decide.ToManage.Allows(c.credential.Role) {
		invitation.URL = c.service.PublicURL + "/login/invitation?code=" + c.tenant.invitationCode(credential.ID)
	}
	return invitation
}

func (s *Service) readInvitation(ctx context.Context, code string) (t *tenant, id string, err error) {
	account, rest, _ := strings.Cut(code, ".")
	id, _, _ = strings.Cut(rest, ".")
	t, err = s.tenant(ctx, account)
	if refusal.CodeOf(err) == refusal.Unauthenticated || err == nil && !hmac.Equal([]byte(code), []byte(t.invitationCode(id))) {
		err = decide.ErrInvitationVoid
	}
	return t, id, err
}

// Invited returns the invitation of a link's code, and changes nothing.
func (s *Service) Invited(ctx context.Context, code string) (invitation Invitation, err error) {
	t, id, err := s.readInvitation(ctx, code)
	if err != nil {
		return invitation, err
	}
	err = t.lookUp(ctx, func(state *decide.State) error {
		if !decide.InvitationOpen(state, state.Credential(id)) {
			return decide.ErrInvitationVoid
		}
		invitation = presentInvitation(state, state.Credential(id))
		return nil
	})
	return invitation, err
}

// Accept spends an invitation, and gives the person a token and a session. Browser
// is as for [Service.Redeem].
func (s *Service) Accept(ctx context.Context, code, browser string) (token string, _ *Session, err error) {
	if s.SignOnIssuer != "" {
		return "", nil, refusal.New(refusal.Forbidden, "Invitations here are accepted with single sign-on. Open the link again.")
	}
	t, id, err := s.readInvitation(ctx, code)
	if err != nil {
		return "", nil, err
	}
	token = t.derivedToken("invited", id+" "+cmp.Or(browser, rand.Text()))
	session, err := s.accept(ctx, t, decide.Acceptance{Invitation: id, Hash: events.Hash([]byte(token))})
	if err != nil {
		return "", nil, err
	}
	return token, session, nil
}

func (s *Service) accept(ctx context.Context, t *tenant, acceptance decide.Acceptance) (*Session, error) {
	var made projections.Credential
	if _, err := t.Ledger.Do(ctx, ledger.Command{
		Decide: func(state *decide.State) ([]events.Event, error) { return decide.Accept(state, acceptance) },
		Then:   func(state *decide.State) { made = state.CredentialByHash(acceptance.Hash) },
	}); err != nil {
		return nil, err
	}
	ends := made.CreatedAt.Add(sessionLifeOf(made))
	return s.Session(ctx, t.sealTicket(forSession, decide.Ticket{Actor: decide.Actor(made.ID), Nonce: t.nonceAfter(made.ID, made.CreatedAt), ExpiresAt: ends}))
}
