// Package keyring holds every secret that derives from the signing key: those
// of private values and their hashes, claim tokens, sign-ins and spot checks.
// Each is of one account, and means nothing in another.
//
// Each signing key gives a secret for hashing and one for encrypting. When a key
// is replaced, the log keeps the earlier secrets wrapped for the new one. They
// read what was written with them and seal nothing new, with one exception: the
// hash of a private value stays that of the first key, since the guards against
// buying twice compare it with those of earlier orders.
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
	"slices"
	"sync"

	"github.com/countersign-ledger/countersign/events"
)

const sealBytes = 24

// Keyring is one account's secrets. It is safe for concurrent use.
type Keyring struct {
	first, current *generation
	all            []*generation
}

// generation is the secrets of one signing key.
type generation struct {
	macs   sync.Pool
	cipher cipher.AEAD
}

// Open returns the secrets of a log that has come to a key.
func Open(log events.Chain, key ed25519.PrivateKey) (*Keyring, error) {
	secrets, err := secretsOf(log, key)
	if err != nil {
		return nil, err
	}
	var all []*generation
	for pair := range slices.Chunk(secrets, 2*sha256.Size) {
		all = append(all, &generation{
			macs:   sync.Pool{New: func() any { return hmac.New(sha256.New, pair[:sha256.Size]) }},
			cipher: newCipher(pair[sha256.Size:]),
		})
	}
	return &Keyring{first: all[0], current: all[len(all)-1], all: all}, nil
}

func newCipher(key []byte) cipher.AEAD {
	return must(cipher.NewGCMWithRandomNonce(must(aes.NewCipher(key))))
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

func (g *generation) seal(purpose, text string) string {
	return hex.EncodeToString(g.sum(purpose, " ", text)[:sealBytes])
}

func (g *generation) sum(parts ...string) []byte {
	text := make([]byte, 0, 128)
	for _, part := range parts {
		text = append(text, part...)
	}
	mac := g.macs.Get().(hash.Hash)
	defer g.macs.Put(mac)
	mac.Reset()
	_, _ = mac.Write(text) // a hash takes any write
	return mac.Sum(text[:0])
}

// Hash is what stands for a private value in the log. It is keyed, so that a
// reader of the log cannot test a guess.
func (k *Keyring) Hash(value events.JSON) string {
	return "hmac-sha256:" + hex.EncodeToString(k.first.sum(string(value)))
}

// Seal derives a secret for one purpose. What it hashes is not JSON, so no
// private value can be made to give it away.
func (k *Keyring) Seal(purpose, text string) string { return k.current.seal(purpose, text) }

// NewClaim returns what the log keeps of a new claim token.
func (k *Keyring) NewClaim() events.ClaimToken {
	random := make([]byte, sealBytes)
	rand.Read(random)
	seed := base64.RawURLEncoding.EncodeToString(random)
	return events.ClaimToken{Seed: seed, Hash: events.Hash([]byte(k.Seal("claim", seed)))}
}

// ClaimToken derives a token again, so that a repeated proposal gets it although nothing stores it.
func (k *Keyring) ClaimToken(claim events.ClaimToken) string {
	token, _ := k.claimToken(claim)
	return token
}

// Outdated reports whether a claim token is of a key that has been replaced.
func (k *Keyring) Outdated(claim events.ClaimToken) bool {
	_, by := k.claimToken(claim)
	return by != k.current
}

func (k *Keyring) claimToken(claim events.ClaimToken) (string, *generation) {
	for _, g := range k.all[:len(k.all)-1] {
		if token := g.seal("claim", claim.Seed); events.Hash([]byte(token)) == claim.Hash {
			return token, g
		}
	}
	return k.Seal("claim", claim.Seed), k.current
}

// Encrypt seals private values to the handle under which they are stored.
func (k *Keyring) Encrypt(plain []byte, handle string) []byte {
	return k.current.cipher.Seal(nil, nil, plain, []byte(handle))
}

// Decrypt opens what [Keyring.Encrypt] gave for the same handle, under any of the log's keys.
func (k *Keyring) Decrypt(sealed []byte, handle string) (plain []byte, err error) {
	for _, g := range slices.Backward(k.all) {
		if plain, err = g.cipher.Open(nil, nil, sealed, []byte(handle)); err == nil {
			break
		}
	}
	return plain, err
}
