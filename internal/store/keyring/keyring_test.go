package keyring_test

import (
	"bytes"
	"crypto/ed25519"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/store/keyring"
)

func keyOf(n byte) ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed(bytes.Repeat([]byte{n}, ed25519.SeedSize))
}

// rings returns an account's keyring under each of three keys, and its log under the last.
func rings(t *testing.T) (all []*keyring.Keyring, log events.Chain) {
	log.Account = "shop"
	for n := range byte(3) {
		if n > 0 {
			event, err := keyring.Rotation(log, keyOf(n-1), keyOf(n))
			require.NoError(t, err)
			log.Retired, log.Wrapped = append(log.Retired, events.RetiredKey{}), event.Wrapped
		}
		ring, err := keyring.Open(log, keyOf(n))
		require.NoError(t, err)
		all = append(all, ring)
	}
	return all, log
}

func TestAKeyReadsWhatEarlierOnesWroteAndNothingOfLaterOnes(t *testing.T) {
	all, _ := rings(t)
	for w, writer := range all {
		sealed, claim := writer.Encrypt([]byte("rent"), "handle"), writer.NewClaim()
		for r, reader := range all {
			plain, err := reader.Decrypt(sealed, "handle")
			assert.Equal(t, r >= w, err == nil && string(plain) == "rent", "written %d, read %d", w, r)
			assert.Equal(t, r >= w, events.Hash([]byte(reader.ClaimToken(claim))) == claim.Hash, "written %d, read %d", w, r)
			assert.Equal(t, r > w, reader.Outdated(claim), "written %d, read %d", w, r)
			assert.Equal(t, r == w, reader.Seal("link", "x") == writer.Seal("link", "x"), "written %d, read %d", w, r)
			assert.Equal(t, writer.Hash(`"rent"`), reader.Hash(`"rent"`))
		}
	}
}

func TestOnlyTheCurrentKeyOpensTheLogsSecrets(t *testing.T) {
	_, log := rings(t)
	for n := range byte(2) {
		_, err := keyring.Open(log, keyOf(n))
		require.ErrorContains(t, err, "does not open")
	}
	log.Account = "depot"
	_, err := keyring.Open(log, keyOf(2))
	require.ErrorContains(t, err, "does not open")
}
