package archive_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/countersign-ledger/countersign/internal/store/archive"
)

// key gives keys that crowd a few hashes, since only their first half is hashed.
func key(n int) (k archive.Key) {
	k[0], k[15] = byte(n%5), byte(n)
	return k
}

func TestAnArchiveIsAMapThatGoesBackToItsMark(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		dir := t.TempDir()
		a, err := archive.Open(dir, archive.Mark{})
		require.NoError(r, err)
		defer func() { require.NoError(r, a.Close()) }()
		var mark archive.Mark
		model, marked := map[int]string{}, map[int]string{}
		r.Repeat(map[string]func(*rapid.T){
			"put": func(r *rapid.T) {
				name, alias := rapid.IntRange(0, 19).Draw(r, "name"), rapid.IntRange(20, 39).Draw(r, "alias")
				value := fmt.Sprint(name, " ", strings.Repeat("x", rapid.SampledFrom([]int{0, 21, 300, 0, 21, 300, 90 << 10}).Draw(r, "size")))
				a.Put([]archive.Key{key(name), key(alias)}, []byte(value))
				model[name], model[alias] = value, value
			},
			"mark": func(r *rapid.T) {
				mark, err = a.Mark()
				require.NoError(r, err)
				marked = maps.Clone(model)
			},
			"crash": func(r *rapid.T) {
				require.NoError(r, a.Close())
				a, err = archive.Open(dir, mark)
				require.NoError(r, err)
				model = maps.Clone(marked)
			},
		})
		named := 0
		for n := range 40 {
			require.Equal(r, model[n], string(a.Get(key(n))))
			if n < 20 && model[n] != "" {
				named++
			}
		}
		require.Len(r, maps.Collect(a.From(0)), named)
		require.NoError(r, a.Err())
	})
}

func TestAnyDamagedByteIsNoticedOrHarmless(t *testing.T) {
	dir := t.TempDir()
	a, err := archive.Open(dir, archive.Mark{})
	require.NoError(t, err)
	a.Put([]archive.Key{key(1), key(2)}, []byte("value"))
	mark, err := a.Mark()
	require.NoError(t, errors.Join(err, a.Close()))
	for _, name := range []string{"orders", "index"} {
		path := filepath.Join(dir, name)
		whole, err := os.ReadFile(path)
		require.NoError(t, err)
		for i := range whole {
			damaged := bytes.Clone(whole)
			damaged[i] ^= 0x10
			require.NoError(t, os.WriteFile(path, damaged, 0o600))
			if a, err := archive.Open(dir, mark); err == nil {
				assert.True(t, string(a.Get(key(2))) == "value" || a.Err() != nil, "byte %d of %s", i, name)
				require.NoError(t, a.Close())
			}
		}
		require.NoError(t, os.WriteFile(path, whole, 0o600))
	}
}

func TestManyKeysSurviveGrowthAndReopening(t *testing.T) {
	const count = 50_000
	hashed := func(n int) archive.Key {
		sum := sha256.Sum256([]byte(strconv.Itoa(n)))
		return archive.Key(sum[:])
	}
	dir := t.TempDir()
	a, err := archive.Open(dir, archive.Mark{})
	require.NoError(t, err)
	for n := range count {
		a.Put([]archive.Key{hashed(n)}, []byte(strconv.Itoa(n)))
	}
	mark, err := a.Mark()
	require.NoError(t, errors.Join(err, a.Close()))
	a, err = archive.Open(dir, mark)
	require.NoError(t, err)
	defer a.Close()
	for n := range count {
		require.Equal(t, strconv.Itoa(n), string(a.Get(hashed(n))))
	}
	assert.Nil(t, a.Get(hashed(count)))
}
