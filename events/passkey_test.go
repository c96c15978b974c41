package events_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/dev/passkeytest"
)

var statement = events.Statement{About: "order", Account: "shop", ID: "a1", Digest: "d1", ExpiresAt: time.Date(2030, 1, 1, 10, 0, 0, 0, time.UTC)}

func TestAnAssertionIsGoodOnlyForItsStatement(t *testing.T) {
	large, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	withRSA := passkeytest.New("http://localhost:8080")
	withRSA.Signer = large
	for _, key := range []*passkeytest.Key{passkeytest.New("http://localhost:8080"), passkeytest.Named("ana"), withRSA} {
		assertion, public := key.Sign(statement), key.Public("")
		require.NoError(t, public.Check(statement, assertion))
		for name, alter := range map[string]func(*events.Statement, *events.Assertion){
			"kind":    func(s *events.Statement, _ *events.Assertion) { s.About = "mandate" },
			"account": func(s *events.Statement, _ *events.Assertion) { s.Account = "other" },
			"order":   func(s *events.Statement, _ *events.Assertion) { s.ID = "a2" },
			"digest":  func(s *events.Statement, _ *events.Assertion) { s.Digest = "d2" },
			"history": func(s *events.Statement, _ *events.Assertion) { s.Restored = s.ExpiresAt },
			"expiry": func(s *events.Statement, a *events.Assertion) {
				s.ExpiresAt = s.ExpiresAt.Add(time.Second)
				a.ExpiresAt = s.ExpiresAt
			},
			"fraction": func(s *events.Statement, a *events.Assertion) {
				s.ExpiresAt = s.ExpiresAt.Add(1)
				a.ExpiresAt = s.ExpiresAt
			},
			"cut short": func(_ *events.Statement, a *events.Assertion) { a.AuthenticatorData = a.AuthenticatorData[:32] },
			"signer":    func(s *events.Statement, a *events.Assertion) { *a = passkeytest.Named("eve").Sign(*s) },
		} {
			other, altered := statement, assertion
			alter(&other, &altered)
			assert.Error(t, public.Check(other, altered), name)
		}
	}
}

func TestAnAssertionNeedsItsOwnPageAndAVerifiedUser(t *testing.T) {
	for name, alter := range map[string]func(*passkeytest.Key){
		"not verified":      func(k *passkeytest.Key) { k.Flags = 0b001 },
		"not present":       func(k *passkeytest.Key) { k.Flags = 0b100 },
		"impossible backup": func(k *passkeytest.Key) { k.Flags = 0b10101 },
		"an enrolment":      func(k *passkeytest.Key) { k.Type = "webauthn.create" },
		"in a frame":        func(k *passkeytest.Key) { k.CrossOrigin = true },
		"a subdomain":       func(k *passkeytest.Key) { k.Origin = "https://evil.shop.example" },
		"plain HTTP":        func(k *passkeytest.Key) { k.Origin = "http://shop.example" },
		"another party":     func(k *passkeytest.Key) { k.RelyingParty = "example" },
	} {
		key := passkeytest.Named("ana")
		key.RelyingParty, key.Origin, key.Flags = "shop.example", "https://shop.example", 0b11101
		public := key.Public("")
		require.NoError(t, public.Check(statement, key.Sign(statement)))
		alter(key)
		assert.Error(t, public.Check(statement, key.Sign(statement)), name)
	}
}

func TestOnlySomeKeysCanBeEnrolled(t *testing.T) {
	key := passkeytest.Named("ana")
	padded := key.Public("")
	padded.PublicKey = append(padded.PublicKey, 0)
	var err error
	key.Signer, err = ecdsa.GenerateKey(elliptic.P224(), rand.Reader)
	require.NoError(t, err)
	otherCurve := key.Public("")
	key.Signer, err = rsa.GenerateKey(rand.Reader, 1024) //nolint:gosec // it is to be refused
	require.NoError(t, err)
	for _, refused := range []events.Passkey{{}, padded, otherCurve, key.Public("")} {
		assert.Error(t, refused.CheckKey())
	}
}
