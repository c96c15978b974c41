// Package keyring holds every secret that derives from the signing key: those
// of private values and their hashes, claim tokens, sign-ins and spot checks.
// Each is of one account, and means nothing in another.
package keyring

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"io"
	"sync"

	"github.com/countersign-ledger/countersign/events"
)

const sealBytes = 24

// Keyring is one account's secrets. It is safe for concurrent use.
type Keyring struct {
	macs   sync.Pool
	cipher cipher.AEAD
}

// New does no I/O.
func New(account string, key ed25519.PrivateKey) *Keyring {
	hashKey := derive(key, "hash", account)
	return &Keyring{
		macs:   sync.Pool{New: func() any { return hmac.New(sha256.New, hashKey) }},
		cipher: must(cipher.NewGCMWithRandomNonce(must(aes.NewCipher(derive(key, "encryption", account))))),
	}
}

func derive(key ed25519.PrivateKey, purpose, account string) []byte {
	return must(hkdf.Key(sha256.New, key.Seed(), nil, "countersign vault "+purpose+" "+account, sha256.Size))
}

// must is for constructors that fail only on a wrong size, which is fixed here.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (k *Keyring) sum(text string) []byte {
	mac := k.macs.Get().(hash.Hash)
	defer k.macs.Put(mac)
	mac.Reset()
	_, _ = io.WriteString(mac, text) // a hash takes any write
	return mac.Sum(nil)
}

// Hash is what stands for a private value in the log. It is keyed, so that a
// reader of the log cannot test a guess.
func (k *Keyring) Hash(value events.JSON) string {
	return "hmac-sha256:" + hex.EncodeToString(k.sum(string(value)))
}

// Seal derives a secret for one purpose. What it hashes is not JSON, so no
// private value can be made to give it away.
func (k *Keyring) Seal(purpose, text string) string {
	return hex.EncodeToString(k.sum(purpose + " " + text)[:sealBytes])
}

// NewClaim returns what the log keeps of a new claim token.
func (k *Keyring) NewClaim() events.ClaimToken {
	random := make([]byte, sealBytes)
	rand.Read(random)
	seed := base64.RawURLEncoding.EncodeToString(random)
	return events.ClaimToken{Seed: seed, Hash: events.Hash([]byte(k.Seal("claim", seed)))}
}

// ClaimToken derives a token again, so that a repeated proposal gets it although nothing stores it.
func (k *Keyring) ClaimToken(claim events.ClaimToken) string { return k.Seal("claim", claim.Seed) }

// Encrypt seals private values to the handle under which they are stored.
func (k *Keyring) Encrypt(plain []byte, handle string) []byte {
	return k.cipher.Seal(nil, nil, plain, []byte(handle))
}

// Decrypt opens what [Keyring.Encrypt] gave for the same handle.
func (k *Keyring) Decrypt(sealed []byte, handle string) ([]byte, error) {
	return k.cipher.Open(nil, nil, sealed, []byte(handle))
}
