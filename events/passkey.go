package events

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
)

// PasskeyProvider is the provider of a passkey's [Identity]. Its subject is the
// authenticator's id for the key, in base64url with no padding.
const PasskeyProvider = "passkey"

// Passkey is the public half of a key that a person's authenticator holds.
type Passkey struct {
	// PublicKey is a SubjectPublicKeyInfo in DER: P-256, Ed25519 or RSA.
	PublicKey []byte `json:"public_key"`
	// RelyingParty is the host name for which the key signs.
	RelyingParty string `json:"relying_party"`
	// EnrolledWith is the id of the credential with which its holder was signed in.
	EnrolledWith string `json:"enrolled_with"`
}

// Fingerprint is the [Hash] of the public key, by which an auditor knows it.
func (k Passkey) Fingerprint() string { return Hash(k.PublicKey) }

// Assertion is what an authenticator and its browser made of a [Statement].
type Assertion struct {
	// ExpiresAt is the statement's, in whole seconds.
	ExpiresAt         time.Time `json:"expires_at"`
	ClientData        []byte    `json:"client_data"`
	AuthenticatorData []byte    `json:"authenticator_data"`
	Signature         []byte    `json:"signature"`
}

// Statement is what a person signs.
type Statement struct {
	// About is "order", "mandate" or "change". A sign-in, which the log does not keep, has "sign-in".
	About, Account, ID, Digest string
	ExpiresAt                  time.Time
	// Restored is the time of the log's last restore, or zero. With it, nothing
	// that was signed in a history that a restore lost can be used again.
	Restored time.Time
}

// Challenge is the SHA-256 of the statement's text, which the browser is given to sign.
func (s Statement) Challenge() []byte {
	var restored int64
	if !s.Restored.IsZero() {
		restored = s.Restored.UnixMilli()
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "countersign %s %s %s %s %d %d", s.About, s.Account, s.ID, s.Digest, s.ExpiresAt.Unix(), restored))
	return sum[:]
}

// The authenticator's data begins with a hash of the relying party, these flags, and a counter.
const (
	userPresent    = 1 << 0
	userVerified   = 1 << 2
	backupEligible = 1 << 3
	backedUp       = 1 << 4

	leastAuthenticatorData = sha256.Size + 1 + 4
	maxAssertionPart       = 2048
)

type clientData struct {
	Type        string `json:"type"`
	Challenge   string `json:"challenge"`
	Origin      string `json:"origin"`
	CrossOrigin bool   `json:"crossOrigin"`
}

// Origin is that of the page on which the assertion was made, or empty if it does not say.
func (a Assertion) Origin() string {
	var client clientData
	_ = json.Unmarshal(a.ClientData, &client) // [Passkey.Check] reports what cannot be read
	return client.Origin
}

// Check fails unless an assertion is this key's, of the statement, on a page of
// its relying party, by a person whom the authenticator verified. These are the
// steps of Web Authentication's "Verifying an Authentication Assertion" but for the
// counter, which a key that is synced between devices leaves at zero.
func (k Passkey) Check(statement Statement, a Assertion) error {
	var client clientData
	party, data := sha256.Sum256([]byte(k.RelyingParty)), a.AuthenticatorData
	switch {
	case max(len(a.ClientData), len(data), len(a.Signature)) > maxAssertionPart:
		return fmt.Errorf("a part of it is larger than %d bytes", maxAssertionPart)
	case len(data) < leastAuthenticatorData || json.Unmarshal(a.ClientData, &client) != nil || client.Type != "webauthn.get":
		return errors.New("it is not an assertion")
	case client.Challenge != base64.RawURLEncoding.EncodeToString(statement.Challenge()) || !a.ExpiresAt.Equal(statement.ExpiresAt) || a.ExpiresAt.Nanosecond() != 0:
		return fmt.Errorf("it was made for another %s, digest, expiry or account", statement.About)
	case !k.serves(client.Origin) || client.CrossOrigin || !bytes.HasPrefix(data, party[:]):
		return fmt.Errorf("it was not made on a page of %s", k.RelyingParty)
	case data[sha256.Size]&userPresent == 0 || data[sha256.Size]&userVerified == 0:
		return errors.New("the authenticator did not verify its user, as by a fingerprint or a PIN")
	case data[sha256.Size]&(backupEligible|backedUp) == backedUp:
		return errors.New("its flags contradict each other")
	}
	verify, err := k.verifier()
	clientHash := sha256.Sum256(a.ClientData)
	if err == nil && !verify(slices.Concat(data, clientHash[:]), a.Signature) {
		err = errors.New("its signature is not the passkey's")
	}
	return err
}

func (k Passkey) serves(origin string) bool {
	u, err := url.Parse(origin)
	return err == nil && u.Hostname() == k.RelyingParty && (u.Scheme == "https" || u.Scheme == "http" && k.RelyingParty == "localhost")
}

// CheckKey fails unless the public key is of a kind that can sign here. It must be in
// its one encoding, or a key could have two fingerprints.
func (k Passkey) CheckKey() error {
	_, err := k.verifier()
	return err
}

func (k Passkey) verifier() (func(message, signature []byte) bool, error) {
	parsed, _ := x509.ParsePKIXPublicKey(k.PublicKey) // what does not parse is of no kind below
	if again, err := x509.MarshalPKIXPublicKey(parsed); err != nil || !bytes.Equal(again, k.PublicKey) {
		parsed = nil
	}
	digest := func(message []byte) []byte { sum := sha256.Sum256(message); return sum[:] }
	switch key := parsed.(type) {
	case ed25519.PublicKey:
		return func(message, signature []byte) bool { return ed25519.Verify(key, message, signature) }, nil
	case *ecdsa.PublicKey:
		if key.Curve == elliptic.P256() {
			return func(message, signature []byte) bool { return ecdsa.VerifyASN1(key, digest(message), signature) }, nil
		}
	case *rsa.PublicKey:
		if bits := key.N.BitLen(); bits >= 2048 && bits <= 4096 {
			return func(message, signature []byte) bool {
				return rsa.VerifyPKCS1v15(key, crypto.SHA256, digest(message), signature) == nil
			}, nil
		}
	}
	return nil, errors.New("the key is not P-256, Ed25519, or RSA of 2048 to 4096 bits, as a SubjectPublicKeyInfo in DER")
}
