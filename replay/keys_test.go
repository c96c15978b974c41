package replay_test

import (
	"bytes"
	"crypto/ed25519"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/replay"
)

// signed adds a message, and lists it as a commit unless it is said to be a stray.
func (w *writer) signed(by ed25519.PrivateKey, stray bool, event events.Event) {
	var batch events.Batch
	_, err := batch.Add(event)
	require.NoError(w.t, err)
	m, err := batch.Seal(events.Header{Account: "shop", Sequence: w.chain.Sequence + 1, Time: w.now, Previous: w.chain.Hash}, by)
	require.NoError(w.t, err)
	if w.export = replay.AppendLine(w.export, m, stray); stray {
		w.chain.Sequence++
	} else {
		w.chain.Advance(m, w.now)
	}
}

func TestAnAuditorFollowsTheChainOfKeys(t *testing.T) {
	next := ed25519.NewKeyFromSeed(bytes.Repeat([]byte{9}, ed25519.SeedSize))
	nextPublic := next.Public().(ed25519.PublicKey)
	w := newWriter(t)
	old, before := w.head(), bytes.Clone(w.export)
	w.chain.Account = "shop"
	w.signed(key, false, w.chain.Rotation(next, []byte("wrapped")))
	w.signed(key, true, events.Paused{By: "nobody"})
	const commits = 300 // more than are read ahead in one batch
	for range commits {
		w.signed(next, false, product(vanilla))
	}

	for _, trusted := range []ed25519.PublicKey{public, nextPublic, nil} {
		report, err := replay.Verify(replay.Lines(bytes.NewReader(w.export)), replay.Options{PublicKey: trusted, Head: old})
		require.NoError(t, err)
		assert.Equal(t, []any{commits + 2, 1, nextPublic}, []any{report.Commits, report.Strays, report.PublicKey})
		rebuilt, err := replay.Rebuild("shop", trusted, replay.Lines(bytes.NewReader(w.export)))
		require.NoError(t, err)
		assert.Equal(t, report.End, rebuilt.Chain)
	}

	assert.ErrorContains(t, faultIn(t, before, replay.Options{PublicKey: nextPublic}), "opened with another key", "a log that was cut before its rotation")
	_, err := replay.Rebuild("shop", nextPublic, replay.Lines(bytes.NewReader(before)))
	require.ErrorContains(t, err, "opened with another key")
	w.signed(key, false, product(vanilla))
	assert.ErrorContains(t, faultIn(t, w.export, replay.Options{PublicKey: public}), "is not this log's")
}
