package ledger_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"os"
	"path/filepath"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
)

func TestAStrayHasNoEffectAndTheAccountGoesOn(t *testing.T) {
	for name, stray := range map[string]func(*rig) events.Message{
		"plain text": func(*rig) events.Message { return events.Message{Sequence: 3, Data: []byte("hello")} },
		"a commit signed with another key": func(r *rig) events.Message {
			m := r.seal(r.nextHeader(), setCount(99))
			m.Signature = ed25519.Sign(newKey(r.T), m.Data)
			return m
		},
		"a copy of an earlier commit": func(r *rig) events.Message {
			m := r.message(2)
			m.Sequence = 3
			return m
		},
		"another account's commit": func(r *rig) events.Message {
			header := r.nextHeader()
			header.Account = "other"
			return r.seal(header, setCount(99))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			l := r.start()
			require.NoError(t, r.do(l, increment).err)
			r.store(stray(r))

			assert.Equal(t, answer{sequence: 4, count: 2}, r.do(l, increment))
			assert.Contains(t, r.output.String(), "ALARM")
			assert.Equal(t, answer{sequence: 4, count: 2}, r.read(r.start(reaching(l.Head()))))
		})
	}
}

func TestALogThatEndsInAStrayReachesItsHead(t *testing.T) {
	r := newRig(t)
	r.store(events.Message{Sequence: 2, Data: []byte("hello")})
	head := r.start().Head()
	require.EqualValues(t, 2, head.Sequence)
	assert.Equal(t, answer{sequence: 3, count: 1}, r.do(r.start(reaching(head)), increment))
}

// damages each leave the log untrustworthy, and are named by what the error says.
var damages = map[string]func(*rig){
	"does not follow the commit before": func(r *rig) {
		header := r.nextHeader()
		header.Previous = events.Hash([]byte("another history"))
		r.store(r.seal(header, setCount(99)))
	},
	"upgrade to the release that wrote it": func(r *rig) {
		m := r.seal(r.nextHeader(), setCount(99))
		m.Data = bytes.Replace(m.Data, []byte(`"format":2`), []byte(`"format":3`), 1)
		m.Signature = ed25519.Sign(r.key, m.Data)
		r.store(m)
	},
	"upgrade to the release that installed it": func(r *rig) {
		r.store(r.seal(r.nextHeader(), events.PolicySet{Version: 1, Source: "a_future_setting: true"}))
	},
	"was never proposed": func(r *rig) {
		r.store(r.seal(r.nextHeader(), events.Expired{Order: "missing"}))
	},
	"the log has a gap": func(r *rig) {
		r.store(r.seal(r.nextHeader(), setCount(98)))
		r.store(r.seal(r.nextHeader(), setCount(99)))
		r.erase(2)
	},
}

func TestADamagedLogStopsTheAccount(t *testing.T) {
	for reason, damage := range damages {
		t.Run(reason, func(t *testing.T) {
			r := newRig(t)
			l := r.start()
			head := l.Head()
			damage(r)
			last := r.last()

			for _, got := range []answer{r.do(l, increment), r.do(l, nothing), r.read(l)} {
				assert.Equal(t, refusal.Unavailable, got.code())
				assert.ErrorContains(t, got.err, "The account is stopped")
				assert.ErrorContains(t, got.err, reason)
			}
			assert.Contains(t, r.output.String(), "ALARM: the account is stopped")
			assert.Equal(t, head, l.Head())
			assert.Equal(t, last, r.last())

			_, err := r.tryStart()
			assert.ErrorContains(t, err, reason)
		})
	}
}

func TestTheLogMustReachTheKnownHead(t *testing.T) {
	r := newRig(t)
	l := r.start()
	early := l.Head()
	require.NoError(t, r.do(l, increment).err)
	assert.Equal(t, l.Head(), r.start(reaching(early)).Head(), "a log may have gone past it")

	_, err := r.tryStart(reaching(ledger.Head{Sequence: 3, Hash: early.Hash}))
	assert.ErrorContains(t, err, "the log ends at sequence 2 but once reached 3")
	_, err = r.tryStart(reaching(ledger.Head{Sequence: 2, Hash: early.Hash}))
	assert.ErrorContains(t, err, "not the one that was written")
}

func TestAnotherKeyCannotContinueTheLog(t *testing.T) {
	r := newRig(t)
	_, err := r.tryStart(func(c *ledger.Config) { c.Key = newKey(t) })
	assert.ErrorContains(t, err, "opened with another key")
}

// erase leaves a hole, as a damaged store would. A log denies deletion, so the
// stream is made anew with the hole in it.
func (r *rig) erase(sequence uint64) {
	r.Helper()
	var messages []events.Message
	for i := range r.last() {
		messages = append(messages, r.message(i+1))
	}
	js, err := jetstream.New(r.broker.Connect(r))
	require.NoError(r, err)
	stream, err := js.Stream(r.Context(), "COUNTERSIGN_"+account)
	require.NoError(r, err)
	protected := stream.CachedInfo().Config
	open := protected
	open.DenyDelete = false
	require.NoError(r, js.DeleteStream(r.Context(), protected.Name))
	_, err = js.CreateStream(r.Context(), open)
	require.NoError(r, err)
	for _, message := range messages {
		r.store(message)
	}
	require.NoError(r, stream.DeleteMsg(r.Context(), sequence))
	_, err = js.UpdateStream(r.Context(), protected)
	require.NoError(r, err)
}

func TestASnapshotWhosePolicyCannotBeReadNeverOpensAsAnEmptyAccount(t *testing.T) {
	r, dir := newRig(t), t.TempDir()
	cached := func(c *ledger.Config) { c.Cache, c.SnapshotEvery = dir, 1 }
	r.store(r.seal(r.nextHeader(), events.PolicySet{Version: 1, Source: "operators: [lucy]"}))
	r.start(cached).Close()

	// Stands for a release that reads policies more strictly than the one before.
	path := filepath.Join(dir, "snapshot")
	file, err := os.ReadFile(path)
	require.NoError(t, err)
	body := bytes.Replace(file[:len(file)-sha256.Size], []byte("operators: [lucy]"), []byte("unknown: [lucy]"), 1)
	sum := sha256.Sum256(body)
	require.NoError(t, os.WriteFile(path, append(body, sum[:]...), 0o600))

	_, err = r.start(cached).Read(t.Context(), func(s *decide.State) error {
		assert.Equal(t, 1, s.Policy.Version)
		return nil
	})
	require.NoError(t, err)
}
