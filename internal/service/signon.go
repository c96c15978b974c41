package service

import (
	"context"
	"encoding/base64"
	"slices"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/projections"
)

// signOnLife is short, so that whoever the provider stops vouching for is soon signed out.
const signOnLife = 12 * time.Hour

// issuerEnd parts an identity's issuer from its subject. No issuer's address has one.
const issuerEnd = "#"

// signOnIdentity names the issuer too, so that another provider's subject is never the same person.
func (s *Service) signOnIdentity(subject string) events.Identity {
	return events.Identity{Provider: decide.SignOnProvider, Subject: s.SignOnIssuer + issuerEnd + subject}
}

// withIssuer completes an identity that an admin wrote as oidc:SUBJECT.
func (s *Service) withIssuer(identity events.Identity) (events.Identity, error) {
	issuer, subject, _ := strings.Cut(identity.Subject, issuerEnd)
	switch {
	case identity.Provider != decide.SignOnProvider || strings.Contains(issuer, "://") && subject != "":
		return identity, nil
	case s.SignOnIssuer == "":
		return identity, refusal.New(refusal.InvalidRequest, "This server has no --oidc-issuer. Start it with one, or write the identity as oidc:ISSUER#SUBJECT.")
	}
	return s.signOnIdentity(identity.Subject), nil
}

// SignOnAccounts lists, sorted, the accounts that seem to know a subject of the
// provider's. It waits for no account's loop, and authorizes nothing.
func (s *Service) SignOnAccounts(subject string) (names []string) {
	identity := s.signOnIdentity(subject)
	for _, account := range s.accounts.Range {
		t := account.(*tenant)
		for _, found := range t.credentials.Range {
			if c := found.(projections.Credential); c.Identity == identity && c.UsableAt(t.Ledger.Now()) {
				names = append(names, t.Name)
				break
			}
		}
	}
	slices.Sort(names)
	return names
}

// SignOn starts a session for a subject that the provider has just vouched for, if an
// admin has tied it to a person. An empty account is the default.
func (s *Service) SignOn(ctx context.Context, account, subject string) (*Session, error) {
	if account == "" {
		account = decide.DefaultAccount
	}
	identity := s.signOnIdentity(subject)
	caller, err := s.FromProvider(ctx, account, identity)
	if refusal.CodeOf(err) == refusal.Unauthenticated {
		err = refusal.New(refusal.Forbidden, "Your provider knows you, but you have no access here. Ask an admin for an invitation, or to add the identity %s:%s", identity.Provider, subject)
	}
	if err != nil {
		return nil, err
	}
	return caller.StartSession(ctx)
}

// AcceptBySignOn spends an invitation on a subject that the provider has just vouched for.
func (s *Service) AcceptBySignOn(ctx context.Context, code, subject string) (*Session, error) {
	t, id, err := s.readInvitation(ctx, code)
	if err != nil {
		return nil, err
	}
	_, unkept := NewToken(t.Name, "", "")
	return s.accept(ctx, t, decide.Acceptance{Invitation: id, Hash: unkept.Hash, Identity: s.signOnIdentity(subject)})
}

// ConcealSignOn encrypts what a browser must carry through a sign-on, so that any server can finish it.
func (s *Service) ConcealSignOn(plain []byte) string {
	return base64.RawURLEncoding.EncodeToString(s.attached(decide.DefaultAccount).Keyring.Encrypt(plain, signOnHandle))
}

// RevealSignOn is the inverse of [Service.ConcealSignOn].
func (s *Service) RevealSignOn(text string) ([]byte, error) {
	sealed, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil {
		return nil, err
	}
	return s.attached(decide.DefaultAccount).Keyring.Decrypt(sealed, signOnHandle)
}

// signOnHandle is the handle of no private value.
const signOnHandle = "a sign-on under way"
