package service

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
)

var errPasskeyUnknown = refusal.New(refusal.Unauthenticated, "That passkey is unknown here or has ended, or it took too long. Try again, or sign in another way and add a passkey on your own page.")

// ChallengeForSignIn is what anyone signs to sign in. Nothing stores its code, which
// is sealed by the default account since the passkey has yet to name its own.
func (s *Service) ChallengeForSignIn() (_ client.Challenge, code string, _ error) {
	site, err := s.PasskeySite()
	now := s.attached(decide.DefaultAccount).Ledger.Now()
	statement := s.signInStatement(fmt.Sprintf("%s-%d", rand.Text(), now.UnixMilli()), now.Add(decide.SigningTime).Truncate(time.Second))
	challenge := client.Challenge{Challenge: base64URL.EncodeToString(statement.Challenge()), RelyingParty: site.RelyingParty, ExpiresAt: statement.ExpiresAt}
	return challenge, statement.ID + "." + statement.Digest, err
}

func (s *Service) signInStatement(nonce string, expires time.Time) events.Statement {
	seal := s.attached(decide.DefaultAccount).Keyring.Seal("passkey", fmt.Sprint(nonce, ".", expires.Unix()))
	return events.Statement{About: "sign-in", ID: nonce, Digest: seal, ExpiresAt: expires}
}

// SignInWithPasskey starts a session, once, for the answer to [Service.ChallengeForSignIn], which has the code as its digest.
// An operator whose passkey has ended gets none, but is told of each change that they can still refuse.
func (s *Service) SignInWithPasskey(ctx context.Context, account string, request client.SignRequest) (_ *Session, refusable []AccountNotice, _ error) {
	signature, err := s.readSignature(request)
	if err != nil {
		return nil, nil, err
	}
	nonce, seal, _ := strings.Cut(request.Digest, ".")
	statement := s.signInStatement(nonce, signature.ExpiresAt)
	t, err := s.tenant(ctx, account)
	if refusal.CodeOf(err) == refusal.Unauthenticated || !hmac.Equal([]byte(seal), []byte(statement.Digest)) {
		err = errPasskeyUnknown
	}
	if err != nil {
		return nil, nil, err
	}
	caller := &Caller{service: s, tenant: t, life: context.Background()}
	if err := t.lookUp(ctx, func(now *decide.State) error {
		key := decide.PasskeyBy(now, signature.Subject)
		switch caller.credential = key; {
		case key.Passkey == nil || !now.Now.Before(statement.ExpiresAt) || key.Passkey.Check(statement, signature.Assertion) != nil:
		case key.UsableAt(now.Now):
			return nil
		case slices.Contains(now.Policy.Limits.Operators, key.Name):
			refusable = t.changeNotices(now)
		}
		return errPasskeyUnknown
	}); err != nil {
		return nil, refusable, err
	}
	ticket := decide.Ticket{Actor: caller.actor(), Nonce: nonce, ExpiresAt: statement.ExpiresAt, IssuedAt: issuedAt(nonce)}
	if _, err := t.Ledger.Do(ctx, ledger.Command{Decide: func(now *decide.State) ([]events.Event, error) { return decide.UsePasskey(now, ticket) }}); err != nil {
		return nil, nil, err
	}
	session, err := caller.StartSession(ctx)
	return session, nil, err
}
