package replay_test

import (
	"bytes"
	"crypto/ed25519"
	"io"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/projections"
	"github.com/countersign-ledger/countersign/replay"
)

func TestAnHonestLogVerifies(t *testing.T) {
	w := purchase(t)
	earlier := w.head()
	w.stray("noise\n")
	atStray := w.head()
	w.commit(w.imported(w.tubs(2), true)...)
	p := w.tubs(1)
	w.commit(w.imported(p, false)[:3]...)
	w.commit(w.approval(p, "lucy"), w.admission(p, 1), events.Paused{By: "lucy"})
	for _, head := range []replay.Head{{}, earlier, atStray, w.head()} {
		report, err := verify(w.export, replay.Options{PublicKey: public, Head: head})
		require.NoError(t, err)
		assert.Equal(t, replay.Report{
			Account: "shop", PublicKey: public, Head: w.head(), Time: w.now, Format: 2, Commits: 7, Strays: 1, Events: 25, Orders: 3,
			Admissions: 2, ImportedSends: 1, Currency: "USD", Totals: projections.Totals{Reserved: 750, Spent: 1500},
			End: events.Chain{Account: "shop", PublicKey: public, Trusted: public, Sequence: w.chain.Sequence, Hash: w.chain.Hash, Time: w.now, Format: 2},
		}, report)
	}
}

func TestAnyChangedByteIsLocated(t *testing.T) {
	export := slices.Concat(slices.Collect(bytes.Lines(manualBlock(t, "jsonl")))[:3]...)
	for i := range export {
		changed := bytes.Clone(export)
		changed[i] ^= 1 << (i % 8)
		require.Equal(t, 1+bytes.Count(export[:i], []byte("\n")), faultIn(t, changed, replay.Options{}).Line, "byte %d", i)
	}
}

func TestALineDroppedRepeatedOrMovedIsLocated(t *testing.T) {
	lines := slices.Collect(bytes.Lines(purchase(t).export))
	for i := range len(lines) - 1 {
		moved := slices.Clone(lines)
		moved[i], moved[i+1] = moved[i+1], moved[i]
		assert.Equal(t, i+1, faultIn(t, slices.Concat(moved...), replay.Options{}).Line)
		assert.Equal(t, i+1, faultIn(t, slices.Concat(slices.Concat(lines[:i], lines[i+1:])...), replay.Options{}).Line)
		assert.Equal(t, i+2, faultIn(t, slices.Concat(slices.Concat(lines[:i+1], lines[i:])...), replay.Options{}).Line)
	}
}

func TestTheHeadCatchesACutTailAndAnotherHistory(t *testing.T) {
	whole, cut := purchase(t), newWriter(t)
	assert.ErrorContains(t, faultIn(t, cut.export, replay.Options{Head: whole.head()}), "line 2, sequence 2: the log ends at sequence 1")
	for range 4 {
		cut.stray("in place of a commit")
	}
	assert.ErrorContains(t, faultIn(t, cut.export, replay.Options{Head: whole.head()}), "line 4, sequence 4: the log's hash here")
	assert.ErrorContains(t, faultIn(t, nil, replay.Options{}), "no commit")
}

func TestTheKeyCatchesALogSignedWithAnother(t *testing.T) {
	trusted, _, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	assert.ErrorContains(t, faultIn(t, purchase(t).export, replay.Options{PublicKey: trusted}), `line 1, sequence 1: account "shop" was opened with another key`)
}

func TestACommitCannotBeListedAsAStray(t *testing.T) {
	var export []byte
	for m, err := range replay.Lines(bytes.NewReader(purchase(t).export)) {
		require.NoError(t, err)
		export = replay.AppendLine(export, m, m.Sequence == 4)
	}
	assert.ErrorContains(t, faultIn(t, export, replay.Options{}), "line 4, sequence 4: message 4 is listed as a stray")
}

func TestTheFirstFaultWinsAcrossBatches(t *testing.T) {
	w := newWriter(t)
	for i := range 1500 {
		if w.commit(); i == 1200 {
			w.commit(events.Resumed{By: "buyer"})
		}
	}
	var seen int
	options := replay.Options{Progress: func(r replay.Report) { seen = r.Commits }}
	assert.Equal(t, 1203, faultIn(t, append(w.export, "torn"...), options).Line)
	assert.Greater(t, seen, 900)
}

func TestAnExportSavedOnWindowsIsRead(t *testing.T) {
	w := purchase(t)
	w.commit(product(`{"name":"crème 🍦"}`))
	crlf := append(bytes.ReplaceAll(w.export, []byte("\n"), []byte("\r\n")), "\r\n"...)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(crlf)
	require.NoError(t, err)
	for _, export := range [][]byte{crlf, wide, append([]byte("\uFEFF"), crlf...), bytes.TrimSpace(w.export)} {
		result, err := replay.Rebuild("", nil, replay.Lines(bytes.NewReader(export)))
		require.NoError(t, err)
		assert.Equal(t, "shop", result.Chain.Account)
		assert.Equal(t, w.chain.Hash, result.Chain.Hash)
	}
}

func TestAFailedReadIsNoFaultOfTheLog(t *testing.T) {
	export := purchase(t).export
	_, err := replay.Verify(replay.Lines(io.MultiReader(bytes.NewReader(export[:len(export)-9]), iotest.ErrReader(io.ErrClosedPipe))), replay.Options{})
	require.ErrorIs(t, err, io.ErrClosedPipe)
	assert.ErrorContains(t, err, "line 4")
}

func TestAHeadIsReadAsItIsWritten(t *testing.T) {
	head := purchase(t).head()
	read, err := replay.ParseHead(head.String() + "\r\n")
	require.NoError(t, err)
	assert.Equal(t, head, read)
	for _, bad := range []string{"", "4", "4:abc", "0:" + head.Hash, head.Hash} {
		_, err := replay.ParseHead(bad)
		assert.ErrorContains(t, err, "SEQUENCE:HASH")
	}
}
