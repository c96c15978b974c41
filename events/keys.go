package events

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"slices"
)

// KeyRotated names the key that signs the log from the next commit on. It has a
// commit to itself, but for a move of format, and the key that it replaces signs that.
type KeyRotated struct {
	PublicKey ed25519.PublicKey `json:"public_key"`
	// Wrapped is the secrets of every earlier key, which only the new one opens.
	Wrapped []byte `json:"wrapped"`
	// Proof is the new key's signature over the log so far. Without it, anyone
	// could end a log of their own with a key that others trust.
	Proof []byte `json:"proof"`
}

// RetiredKey is a key that has been replaced.
type RetiredKey struct {
	PublicKey ed25519.PublicKey `json:"public_key"`
	// Through is the sequence of the commit that replaced it, the last that it signed.
	Through uint64 `json:"through"`
}

// Rotation returns the event that hands the log, as it stands, to another key.
func (c Chain) Rotation(next ed25519.PrivateKey, wrapped []byte) KeyRotated {
	return KeyRotated{PublicKey: next.Public().(ed25519.PublicKey), Wrapped: wrapped, Proof: ed25519.Sign(next, c.toProve(wrapped))}
}

// toProve is not JSON, so a proof never passes for a commit.
func (c Chain) toProve(wrapped []byte) []byte {
	return fmt.Appendf(nil, "countersign key_rotated %s %s %s", c.Account, c.Hash, Hash(wrapped))
}

// rotate takes up the key that a commit names, if it names one.
func (c *Chain) rotate(commit Commit) error {
	for i, event := range commit.Events {
		e, rotates := event.(KeyRotated)
		if !rotates {
			continue
		}
		_, moves := commit.Events[0].(FormatMoved)
		switch alone := len(commit.Events) == 1 || moves && i == 1 && len(commit.Events) == 2; {
		case !alone:
			return errors.New("replaces the key among other events, which the new key does not vouch for")
		case !signedBy(e.PublicKey, Message{Data: c.toProve(e.Wrapped), Signature: e.Proof}):
			return errors.New("names a new key that has not signed for this log")
		case c.has(e.PublicKey):
			return errors.New("names a key that the log has already had")
		}
		c.Retired = append(slices.Clip(c.Retired), RetiredKey{c.PublicKey, commit.Sequence})
		c.PublicKey, c.Wrapped = e.PublicKey, e.Wrapped
	}
	return nil
}

// Replaced reports whether a key has signed the log, and signs it no more.
func (c Chain) Replaced(key ed25519.PublicKey) bool {
	return slices.ContainsFunc(c.Retired, func(r RetiredKey) bool { return r.PublicKey.Equal(key) })
}

func (c Chain) has(key ed25519.PublicKey) bool { return c.PublicKey.Equal(key) || c.Replaced(key) }

// CheckTrusted fails unless the commits so far have come to the key in Trusted,
// if there is one. Until they have, anyone may have written them.
func (c Chain) CheckTrusted() error {
	if len(c.Trusted) == 0 || c.Hash == "" || c.has(c.Trusted) {
		return nil
	}
	return c.ofAnotherKey()
}

func (c Chain) ofAnotherKey() error {
	return fmt.Errorf("account %q was opened with another key; use the key that it was made with, or one that has replaced that", c.Account)
}

// KeyAt returns the key that signs a sequence, as far as the chain has read.
func (c Chain) KeyAt(sequence uint64) ed25519.PublicKey {
	for _, retired := range c.Retired {
		if sequence <= retired.Through {
			return retired.PublicKey
		}
	}
	if len(c.PublicKey) == 0 {
		return c.Trusted
	}
	return c.PublicKey
}
