package events_test

import (
	"bytes"
	"crypto/ed25519"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
)

var thirdKey = ed25519.NewKeyFromSeed(bytes.Repeat([]byte{3}, ed25519.SeedSize))

func rotate(t *testing.T, chain *events.Chain, from, to ed25519.PrivateKey) events.Message {
	t.Helper()
	m := seal(t, following(*chain), from, append(chain.Move(), chain.Rotation(to, []byte("wrapped")))...)
	_, err := chain.Read(m)
	require.NoError(t, err)
	return m
}

func TestAKeySignsNothingAfterItsRotation(t *testing.T) {
	for _, chain := range []events.Chain{opened(t), openedInFormat1(t)} {
		chain = requireStray(t, chain, seal(t, following(chain), otherKey, paused))
		rotate(t, &chain, key, otherKey)
		chain = requireStray(t, chain, seal(t, following(chain), key, paused))
		chain = requireStray(t, chain, seal(t, following(chain), key, chain.Rotation(thirdKey, nil)))
		rotate(t, &chain, otherKey, thirdKey)
		_, err := chain.Read(seal(t, following(chain), thirdKey, paused))
		require.NoError(t, err)

		for i, signer := range []ed25519.PrivateKey{key, key, key, otherKey, otherKey, otherKey, thirdKey} {
			assert.Equal(t, public(signer), chain.KeyAt(uint64(i+1)), "sequence %d", i+1)
		}
		assert.Equal(t, []bool{true, true, false}, []bool{chain.Replaced(public(key)), chain.Replaced(public(otherKey)), chain.Replaced(public(thirdKey))})
	}
}

func TestARotationIsAloneAndProvedAndToANewKey(t *testing.T) {
	chain := opened(t)
	sound := chain.Rotation(otherKey, []byte("wrapped"))
	for _, list := range [][]events.Event{{paused, sound}, {sound, paused}, {sound, sound}} {
		requireStop(t, chain, seal(t, following(chain), key, list...), "among other events")
	}
	borrowed, rewrapped := chain.Rotation(thirdKey, sound.Wrapped), sound
	borrowed.PublicKey, rewrapped.Wrapped = sound.PublicKey, []byte("other")
	ofAnotherLog := events.Chain{Account: chain.Account, Hash: events.Hash(nil)}.Rotation(otherKey, sound.Wrapped)
	for _, unproved := range []events.KeyRotated{borrowed, rewrapped, ofAnotherLog, {}} {
		requireStop(t, chain, seal(t, following(chain), key, unproved), "has not signed for this log")
	}
	requireStop(t, chain, seal(t, following(chain), key, chain.Rotation(key, nil)), "already had")
	rotate(t, &chain, key, otherKey)
	requireStop(t, chain, seal(t, following(chain), otherKey, chain.Rotation(key, nil)), "already had")
}

func TestALaterKeyIsTrustedOnlyFromItsRotation(t *testing.T) {
	chain := events.Chain{Account: "shop", Trusted: public(otherKey)}
	require.NoError(t, chain.CheckTrusted())
	requireStop(t, chain, seal(t, following(chain), otherKey, paused), "does not open the account")
	_, err := chain.Read(opening(t, chain, key))
	require.NoError(t, err)
	require.ErrorContains(t, chain.CheckTrusted(), "opened with another key")
	rotate(t, &chain, key, otherKey)
	require.NoError(t, chain.CheckTrusted())
	rotate(t, &chain, otherKey, thirdKey)
	require.NoError(t, chain.CheckTrusted())
}
