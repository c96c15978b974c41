// Package passkeytest is an authenticator in software, for tests that have no browser.
package passkeytest

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

var encode = base64.RawURLEncoding.EncodeToString

// Key is one passkey. A test may change a field to have it sign wrongly.
type Key struct {
	// ID is the authenticator's, in base64url.
	ID                   string
	Signer               crypto.Signer
	RelyingParty, Origin string
	Type                 string
	CrossOrigin          bool
	Flags                byte
}

// New makes a P-256 key for a page on localhost, whose user is present and verified.
func New(origin string) *Key {
	signer, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader) // it fails only with another source
	return &Key{ID: encode([]byte(rand.Text())), Signer: signer, RelyingParty: "localhost", Origin: origin, Type: "webauthn.get", Flags: 0b101}
}

// Named makes the Ed25519 key that a name always gives, whose signatures are the same in every run.
func Named(name string) *Key {
	key, seed := New("http://localhost"), sha256.Sum256([]byte(name))
	key.ID, key.Signer = encode([]byte(name)), ed25519.NewKeyFromSeed(seed[:])
	return key
}

// Public is the key as the log holds it, enrolled with a credential.
func (k *Key) Public(enrolledWith string) events.Passkey {
	der, _ := x509.MarshalPKIXPublicKey(k.Signer.Public()) // a test that gives no such key sees it refused
	return events.Passkey{PublicKey: der, RelyingParty: k.RelyingParty, EnrolledWith: enrolledWith}
}

// Sign answers a statement.
func (k *Key) Sign(statement events.Statement) events.Assertion {
	return k.assert(encode(statement.Challenge()), statement.ExpiresAt)
}

func (k *Key) assert(challenge string, expires time.Time) events.Assertion {
	party := sha256.Sum256([]byte(k.RelyingParty))
	a := events.Assertion{
		ExpiresAt: expires, AuthenticatorData: append(party[:], k.Flags, 0, 0, 0, 0),
		ClientData: fmt.Appendf(nil, `{"type":%q,"challenge":%q,"origin":%q,"crossOrigin":%t}`, k.Type, challenge, k.Origin, k.CrossOrigin),
	}
	clientHash, hash := sha256.Sum256(a.ClientData), crypto.SHA256
	if _, whole := k.Signer.(ed25519.PrivateKey); whole {
		hash = 0
	}
	a.Signature, _ = crypto.SignMessage(k.Signer, rand.Reader, slices.Concat(a.AuthenticatorData, clientHash[:]), hash) // as above
	return a
}

// Enrolment is the request that enrols the key.
func (k *Key) Enrolment() client.PasskeyRequest {
	return client.PasskeyRequest{ID: k.ID, PublicKey: encode(k.Public("").PublicKey)}
}

// Answer is the request that answers a challenge for what has a digest.
func (k *Key) Answer(challenge client.Challenge, digest string) client.SignRequest {
	a := k.assert(challenge.Challenge, challenge.ExpiresAt)
	return client.SignRequest{
		Digest: digest, ExpiresAt: a.ExpiresAt, Passkey: k.ID,
		ClientData: encode(a.ClientData), AuthenticatorData: encode(a.AuthenticatorData), Signature: encode(a.Signature),
	}
}
