package projector_test

import (
	"bytes"
	"crypto/ed25519"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestADamagedFileIsRebuilt(t *testing.T) {
	statement := func(text string) func(*testing.T, string) {
		return func(t *testing.T, path string) { execute(t, path, text) }
	}
	for name, damage := range map[string]func(*testing.T, string){
		"cut short":       func(t *testing.T, path string) { require.NoError(t, os.Truncate(path, 9000)) },
		"bad pages":       func(t *testing.T, path string) { overwrite(t, path, 4096, 8*4096) },
		"bad index":       func(t *testing.T, path string) { overwrite(t, path, 2*4096, 4096) },
		"another version": statement("PRAGMA user_version = 99"),
		"no table":        statement("DROP TABLE orders"),
		"no progress":     statement("DELETE FROM progress"),
		"bad body":        statement("UPDATE bodies SET body = x'7b' WHERE position = 3"),
	} {
		t.Run(name, func(t *testing.T) {
			b := newBook(t)
			b.fill(20)
			b.project()
			damage(t, b.path)
			b.project()
			require.Equal(t, 1, b.logged.count(rebuilding))
		})
	}
}

func overwrite(t *testing.T, path string, offset, length int) {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	copy(data[offset:], bytes.Repeat([]byte{0xAA}, length))
	require.NoError(t, os.WriteFile(path, data, 0o600))
}

func TestTheViewsOfAnotherLogAreRebuilt(t *testing.T) {
	otherKey := ed25519.NewKeyFromSeed(bytes.Repeat([]byte{1}, ed25519.SeedSize))
	for _, other := range []struct {
		reason, account string
		key             ed25519.PrivateKey
		commits         int
	}{
		{"views of account", "bakery", testKey, 1},
		{"the log ends at", "shop", testKey, 2},
		{"not the one", "shop", testKey, 1},
		{"not the one", "shop", otherKey, 1},
	} {
		t.Run(other.reason, func(t *testing.T) {
			before, b := newBookOf(t, other.account, other.key), newBook(t)
			for range other.commits {
				before.fill(7)
			}
			before.project()
			b.fill(3)
			b.path = before.path
			b.project()
			require.Equal(t, 1, b.logged.count(other.reason))
		})
	}
}

func TestAnotherProgramsDatabaseIsLeftAlone(t *testing.T) {
	b := newBook(t)
	b.path = filepath.Join(t.TempDir(), "theirs.db")
	execute(t, b.path, "CREATE TABLE orders (id); INSERT INTO orders VALUES (1)")
	before, err := os.ReadFile(b.path)
	require.NoError(t, err)
	_, err = b.tryOpen()
	require.ErrorContains(t, err, "another program's database")
	after, err := os.ReadFile(b.path)
	require.NoError(t, err)
	require.Equal(t, before, after)
}

func TestAFileThatIsNoDatabaseIsSetAside(t *testing.T) {
	b := newBook(t)
	b.path = filepath.Join(t.TempDir(), "notes")
	require.NoError(t, os.WriteFile(b.path, []byte("buy milk"), 0o600))
	b.project()
	aside, err := filepath.Glob(b.path + ".unreadable-*")
	require.NoError(t, err)
	require.Len(t, aside, 1)
	kept, err := os.ReadFile(aside[0])
	require.NoError(t, err)
	require.Equal(t, "buy milk", string(kept))
}

func TestAPathIsTextAndNamesOnePrivateFile(t *testing.T) {
	b := newBook(t)
	b.path = t.TempDir()
	_, err := b.tryOpen()
	require.ErrorContains(t, err, "not a regular file")

	b.path = filepath.Join(b.path, "a b?mode=memory#%41.db")
	b.fill(2)
	b.project()
	info, err := os.Stat(b.path)
	require.NoError(t, err)
	require.Positive(t, info.Size())
	require.Equal(t, os.FileMode(0o600), info.Mode())

	b.open()
	_, err = b.tryOpen()
	require.ErrorContains(t, err, "another projector is using")
}
