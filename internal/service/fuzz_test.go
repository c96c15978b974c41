package service

import (
	"crypto/ed25519"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/store/keyring"
)

func FuzzEventID(f *testing.F) {
	for _, seed := range []string{"", "0", "7.3", "0.0", "7.", "-1", "1.99999999999", "18446744073709551615", "1.2.3"} {
		f.Add(seed, uint32(7))
	}
	f.Fuzz(func(t *testing.T, id string, latest uint32) {
		from, err := placeAfter(id, uint64(latest))
		if err != nil {
			require.Equal(t, refusal.InvalidRequest, refusal.CodeOf(err))
			return
		}
		require.True(t, from.sequence >= 1 && from.sequence <= uint64(latest)+1 && from.index >= 0, "%+v", from)
	})
}

func FuzzTicket(f *testing.F) {
	const name, body = decide.DefaultAccount, decide.DefaultAccount + ".0123456789abcdef.NONCE.1900000000"
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	ring, err := keyring.Open(events.Chain{Account: name}, key)
	require.NoError(f, err)
	account, s := &tenant{Account: Account{Name: name, Keyring: ring}}, New(Options{})
	s.accounts.Store(name, account)
	issued := body + "." + account.Keyring.Seal(forSession, body)
	for _, seed := range []string{issued, body + "." + account.Keyring.Seal(forLink, body), body + ".", issued + ".", name + "...."} {
		f.Add(seed[len(name)+1:])
	}
	f.Fuzz(func(t *testing.T, rest string) {
		text := fmt.Sprintf("%s.%s", name, rest)
		_, _, err := s.readTicket(t.Context(), forSession, text)
		require.Equal(t, text == issued, err == nil)
	})
}
