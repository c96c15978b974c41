package keyring

import (
	"crypto/cipher"
	"crypto/ed25519"
	"fmt"
	"slices"

	"github.com/countersign-ledger/countersign/events"
)

// SigningKeys is a key file: the key in force, and then those that it replaced,
// which serve only to hand a log that they signed on to it.
type SigningKeys []ed25519.PrivateKey

// Current returns the key in force.
func (keys SigningKeys) Current() ed25519.PrivateKey { return keys[0] }

// Public returns the public half of the key in force.
func (keys SigningKeys) Public() ed25519.PublicKey { return keys[0].Public().(ed25519.PublicKey) }

// From returns the keys as they were when one of them was in force, or nil.
func (keys SigningKeys) From(public ed25519.PublicKey) SigningKeys {
	if i := slices.IndexFunc(keys, func(key ed25519.PrivateKey) bool { return public.Equal(key.Public()) }); i >= 0 {
		return keys[i:]
	}
	return nil
}

// Rotation returns the event that hands a log from its key to the next. Every
// secret of the account goes with it, wrapped.
func Rotation(log events.Chain, key, next ed25519.PrivateKey) (events.KeyRotated, error) {
	secrets, err := secretsOf(log, key)
	if err != nil {
		return events.KeyRotated{}, err
	}
	return log.Rotation(next, wrapper(next, log.Account).Seal(nil, nil, secrets, nil)), nil
}

// secretsOf returns the secrets of each key that a log has had, oldest first.
func secretsOf(log events.Chain, key ed25519.PrivateKey) (secrets []byte, err error) {
	if len(log.Retired) > 0 {
		if secrets, err = wrapper(key, log.Account).Open(nil, nil, log.Wrapped, nil); err != nil {
			return nil, fmt.Errorf("the signing key does not open the data key in the log of %s: %w", log.Account, err)
		}
	}
	return slices.Concat(secrets, derive(key, "hash", log.Account), derive(key, "encryption", log.Account)), nil
}

func wrapper(key ed25519.PrivateKey, account string) cipher.AEAD {
	return newCipher(derive(key, "wrapping", account))
}
