package archive_test

import (
	"crypto/rand"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/internal/store/archive"
)

// Like an order, each value has two keys of its own and some that it takes from the one before.
func BenchmarkOpenWithAMillionValues(b *testing.B) {
	dir := b.TempDir()
	a, err := archive.Open(dir, archive.Mark{})
	require.NoError(b, err)
	keys := make([]archive.Key, 4)
	rand.Read(keys[2][:])
	rand.Read(keys[3][:])
	for range 1_000_000 {
		rand.Read(keys[0][:])
		rand.Read(keys[1][:])
		a.Put(keys, nil)
	}
	mark, err := a.Mark()
	require.NoError(b, err)
	require.NoError(b, a.Close())
	for b.Loop() {
		a, err := archive.Open(dir, mark)
		require.NoError(b, err)
		require.NoError(b, a.Close())
	}
}
