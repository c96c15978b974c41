package events_test

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
)

var (
	key      = ed25519.NewKeyFromSeed(bytes.Repeat([]byte{1}, ed25519.SeedSize))
	otherKey = ed25519.NewKeyFromSeed(bytes.Repeat([]byte{2}, ed25519.SeedSize))
	morning  = time.Date(2026, 1, 5, 9, 30, 0, 0, time.UTC)
	paused   = events.Paused{By: "lucy"}
)

func public(k ed25519.PrivateKey) ed25519.PublicKey { return k.Public().(ed25519.PublicKey) }

// following returns the header of the commit that belongs next.
func following(c events.Chain) events.Header {
	return events.Header{Account: c.Account, Sequence: c.Sequence + 1, ID: fmt.Sprint("id", c.Sequence+1), Time: morning, Previous: c.Hash}
}

func seal(tb testing.TB, header events.Header, k ed25519.PrivateKey, all ...events.Event) events.Message {
	tb.Helper()
	var batch events.Batch
	fits, err := batch.Add(all...)
	require.NoError(tb, err)
	require.True(tb, fits)
	m, err := batch.Seal(header, k)
	require.NoError(tb, err)
	return m
}

func opening(tb testing.TB, c events.Chain, k ed25519.PrivateKey) events.Message {
	tb.Helper()
	return seal(tb, following(c), k, events.Opened{PublicKey: public(k)})
}

func opened(tb testing.TB) events.Chain {
	tb.Helper()
	chain := events.Chain{Account: "shop"}
	_, err := chain.Read(opening(tb, chain, key))
	require.NoError(tb, err)
	return chain
}

// rewrite edits a commit and signs it again, as another release might.
func rewrite(m events.Message, from, to string) events.Message {
	m.Data = bytes.Replace(m.Data, []byte(from), []byte(to), 1)
	m.Signature = ed25519.Sign(key, m.Data)
	return m
}

func requireStray(t *testing.T, chain events.Chain, m events.Message) events.Chain {
	t.Helper()
	want := chain
	want.Sequence++
	commit, err := chain.Read(m)
	require.ErrorIs(t, err, events.ErrStray)
	require.Zero(t, commit)
	require.Equal(t, want, chain)
	return chain
}

func requireStop(t *testing.T, chain events.Chain, m events.Message, why string) {
	t.Helper()
	want := chain
	commit, err := chain.Read(m)
	require.ErrorContains(t, err, why)
	require.NotErrorIs(t, err, events.ErrStray)
	require.Zero(t, commit)
	require.Equal(t, want, chain)
}

func TestCommitsAreStoredAsDocumented(t *testing.T) {
	header := events.Header{Account: "shop", Sequence: 2, ID: "abc", Time: morning, Previous: "5f1c"}
	m := seal(t, header, key, paused)
	const want = `{"format":2,"account":"shop","sequence":2,"id":"abc","time":"2026-01-05T09:30:00Z","previous":"5f1c",` +
		`"events":[{"type":"paused","data":{"by":"lucy"}}]}`
	assert.Equal(t, events.Message{Sequence: 2, Data: []byte(want), Signature: ed25519.Sign(key, []byte(want))}, m)
}

func TestAReaderAndTheWriterAgree(t *testing.T) {
	reader, writer := opened(t), opened(t)
	for _, all := range [][]events.Event{{paused, events.Resumed{By: "omar"}}, {}, {paused}} {
		header := following(writer)
		m := seal(t, header, key, all...)
		writer.Advance(m, header.Time)
		commit, err := reader.Read(m)
		require.NoError(t, err)
		assert.Equal(t, events.Commit{Header: header, Format: 2, Events: all}, commit)
		assert.Equal(t, writer, reader)
	}
}

func TestABatchTakesAllOrNothing(t *testing.T) {
	var batch events.Batch
	_, err := batch.Add(paused)
	require.NoError(t, err)
	fits, err := batch.Add(paused, events.Paused{By: strings.Repeat("x", 768<<10)})
	require.NoError(t, err)
	assert.False(t, fits)
	_, err = batch.Add(paused, events.Paused{By: "\xff"})
	require.Error(t, err)
	m, err := batch.Seal(events.Header{}, key)
	require.NoError(t, err)
	assert.Equal(t, seal(t, events.Header{}, key, paused), m)
}

func TestCorruptingAnyByteIsCaught(t *testing.T) {
	unkeyed, keyed, open := events.Chain{Account: "shop"}, events.Chain{Account: "shop", PublicKey: public(key)}, opened(t)
	for _, c := range []struct {
		chain events.Chain
		m     events.Message
	}{{unkeyed, opening(t, unkeyed, key)}, {keyed, opening(t, keyed, key)}, {open, seal(t, following(open), key, paused)}} {
		for _, part := range [][]byte{c.m.Data, c.m.Signature} {
			for i := range part {
				part[i] ^= 1
				if c.chain.PublicKey == nil && bytes.HasPrefix(c.m.Data, []byte(`{"format":3,`)) {
					requireStop(t, c.chain, c.m, "it has format 3") // whose key may be named in another way
				} else {
					requireStray(t, c.chain, c.m)
				}
				part[i] ^= 1
			}
		}
	}
}

func TestACorruptedCommitStopsTheLogAtTheNext(t *testing.T) {
	writer := opened(t)
	second := seal(t, following(writer), key, paused)
	writer.Advance(second, morning)
	second.Signature = nil
	requireStop(t, requireStray(t, opened(t), second), seal(t, following(writer), key, paused), "does not follow")
}

func TestTheLogGoesOnAfterAStray(t *testing.T) {
	chain := opened(t)
	elsewhere := following(chain)
	elsewhere.Account = "other"
	for name, m := range map[string]events.Message{
		"empty":           {},
		"unsigned":        {Data: seal(t, following(chain), key, paused).Data},
		"another key":     seal(t, following(chain), otherKey, paused),
		"a new opening":   opening(t, chain, otherKey),
		"another account": seal(t, elsewhere, key, paused),
		"a copy":          opening(t, events.Chain{Account: "shop"}, key),
		"a newer copy":    rewrite(seal(t, elsewhere, key, paused), `"paused"`, `"novel"`),
		"no account":      rewrite(seal(t, following(chain), key, paused), `"account":"shop",`, ""),
	} {
		t.Run(name, func(t *testing.T) {
			m.Sequence = 2
			after := requireStray(t, chain, m)
			_, err := after.Read(seal(t, following(after), key, paused))
			assert.NoError(t, err)
		})
	}
}

func TestAnAccountOpensAfterAStray(t *testing.T) {
	chain := requireStray(t, events.Chain{Account: "shop"}, events.Message{Sequence: 1, Data: []byte("hello")})
	_, err := chain.Read(opening(t, chain, key))
	require.NoError(t, err)
	assert.Equal(t, public(key), chain.PublicKey)
}

func TestWhatStopsALog(t *testing.T) {
	chain := opened(t)
	next := seal(t, following(chain), key, paused)
	for _, c := range []struct {
		why string
		m   events.Message
	}{
		{"has a gap", events.Message{Sequence: 3}},
		{"out of order", events.Message{Sequence: 1}},
		{"does not follow", rewrite(next, chain.Hash, events.Hash(nil))},
		{"is dated before", rewrite(next, "09:30", "09:29")},
		{"it has format 3", rewrite(next, `"format":2`, `"format":3`)},
		{"it has format 3", rewrite(next, string(next.Data), `{"format":3,"events":"packed"}`)},
		{`unknown type of event "novel"`, rewrite(next, `"paused"`, `"novel"`)},
		{"upgrade", rewrite(next, `"by"`, `"until":1,"by"`)},
	} {
		requireStop(t, chain, c.m, c.why)
	}
}

func TestTheFirstCommitMustOpenTheAccountWithItsKey(t *testing.T) {
	chain := events.Chain{Account: "shop", PublicKey: public(key)}
	requireStop(t, chain, opening(t, chain, otherKey), "opened with another key")
	requireStop(t, chain, seal(t, following(chain), key, paused), "does not open the account")
	requireStop(t, chain, seal(t, following(chain), key, events.Opened{PublicKey: public(otherKey)}), "does not open the account")
	requireStop(t, chain, rewrite(opening(t, chain, key), `"format":2`, `"format":3`), "it has format 3")
}

func FuzzChainRead(f *testing.F) {
	fresh, open := events.Chain{Account: "shop"}, opened(f)
	f.Add(opening(f, fresh, key).Data, true, true)
	f.Add(seal(f, following(open), key, paused, sixTubs()).Data, false, true)
	f.Add(seal(f, following(open), key).Data, false, false)
	f.Fuzz(func(t *testing.T, data []byte, first, signed bool) {
		before := open
		if first {
			before = fresh
		}
		chain, m := before, events.Message{Sequence: before.Sequence + 1, Data: data}
		if signed {
			m.Signature = ed25519.Sign(key, data)
		}
		commit, err := chain.Read(m)
		switch {
		case !signed || errors.Is(err, events.ErrStray):
			requireStray(t, before, m)
		case err != nil:
			assert.Equal(t, before, chain)
		default:
			assert.Equal(t, events.Header{Account: "shop", Sequence: m.Sequence, ID: commit.ID, Time: chain.Time, Previous: before.Hash}, commit.Header)
			assert.Equal(t, events.Hash(data), chain.Hash)
			assert.NotContains(t, commit.Events, nil)
		}
	})
}
