package ledger_test

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"iter"
	"log/slog"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
	"github.com/countersign-ledger/countersign/projections"
	"github.com/countersign-ledger/countersign/replay"
	"github.com/countersign-ledger/countersign/streams"
	"github.com/countersign-ledger/countersign/testharness"
)

const (
	account = "shop"
	// patience is for what takes milliseconds, unless the machine is very busy.
	patience  = 30 * time.Second
	pollEvery = time.Millisecond
)

// rig is an account on a real broker. Its log starts with one commit, which opens it.
type rig struct {
	*testing.T
	broker *testharness.Broker
	key    ed25519.PrivateKey
	log    *streams.Log
	output syncBuffer
}

func newRig(t *testing.T) *rig {
	t.Helper()
	r := &rig{T: t, broker: testharness.StartBroker(t), key: newKey(t)}
	var err error
	r.log, err = streams.Create(t.Context(), r.broker.Connect(t), account, 1)
	require.NoError(t, err)
	r.store(r.seal(r.nextHeader(), events.Opened{PublicKey: r.key.Public().(ed25519.PublicKey)}))
	return r
}

func newKey(t *testing.T) ed25519.PrivateKey {
	t.Helper()
	_, key, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	return key
}

type option func(*ledger.Config)

func shared(c *ledger.Config)           { c.Shared = true }
func on(log ledger.Log) option          { return func(c *ledger.Config) { c.Log = log } }
func reaching(head ledger.Head) option  { return func(c *ledger.Config) { c.Head = head } }
func givingUpIn(d time.Duration) option { return func(c *ledger.Config) { c.Patience = d } }

func (r *rig) tryStart(options ...option) (*ledger.Ledger, error) {
	config := ledger.Config{
		Account: account, Log: r.log, Key: r.key, Patience: patience, Slice: patience,
		Now: time.Now, Logger: slog.New(slog.NewTextHandler(&r.output, nil)),
	}
	for _, option := range options {
		option(&config)
	}
	l, err := ledger.Start(r.Context(), config)
	if err == nil {
		r.Cleanup(l.Close)
	}
	return l, err
}

func (r *rig) start(options ...option) *ledger.Ledger {
	r.Helper()
	l, err := r.tryStart(options...)
	require.NoError(r, err)
	return l
}

// proxied opens the log through a network that can fail.
func (r *rig) proxied() (*testharness.Proxy, *streams.Log) {
	r.Helper()
	proxy := testharness.StartProxy(r, r.broker.URL())
	log, err := streams.Open(r.Context(), proxy.Connect(r), account)
	require.NoError(r, err)
	return proxy, log
}

func (r *rig) last() uint64 {
	r.Helper()
	last, err := r.log.Last(r.Context())
	require.NoError(r, err)
	return last
}

// replayed is the state that the log itself gives.
func (r *rig) replayed() replay.Result {
	r.Helper()
	result, err := replay.Rebuild(account, nil, r.log.Read(r.Context(), 0, r.last()))
	require.NoError(r, err)
	return result
}

func (r *rig) message(sequence uint64) (found events.Message) {
	r.Helper()
	for message, err := range r.log.Read(r.Context(), sequence-1, sequence) {
		require.NoError(r, err)
		found = message
	}
	return found
}

func (r *rig) eventsAt(sequence uint64) []events.Event {
	r.Helper()
	commit, err := events.ReadCommit(account, r.key.Public().(ed25519.PublicKey), r.message(sequence))
	require.NoError(r, err)
	return commit.Events
}

func (r *rig) nextHeader() events.Header {
	chain := r.replayed().Chain
	return events.Header{Account: account, Sequence: chain.Sequence + 1, ID: rand.Text(), Time: time.Now().UTC().Truncate(time.Millisecond), Previous: chain.Hash}
}

func (r *rig) seal(header events.Header, list ...events.Event) events.Message {
	r.Helper()
	var batch events.Batch
	_, err := batch.Add(list...)
	require.NoError(r, err)
	message, err := batch.Seal(header, r.key)
	require.NoError(r, err)
	return message
}

func (r *rig) store(message events.Message) {
	r.Helper()
	require.NoError(r, r.log.Append(r.Context(), rand.Text(), message))
}

func (r *rig) await(what string, holds func() bool) {
	r.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(pollEvery) {
		require.True(r, time.Now().Before(deadline), "gave up waiting until "+what)
	}
}

// deaf is a log whose feed never delivers, as when it lags.
type deaf struct{ ledger.Log }

func (deaf) Follow(ctx context.Context, _ uint64) iter.Seq2[events.Message, error] {
	return func(func(events.Message, error) bool) { <-ctx.Done() }
}

// tapped is a log that calls a function before each append.
type tapped struct {
	ledger.Log
	before func(id string, m events.Message)
}

func (l tapped) Append(ctx context.Context, id string, m events.Message) error {
	l.before(id, m)
	return l.Log.Append(ctx, id, m)
}

type syncBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *syncBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(data)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

// The tests count in a record. Each step rests on the one before, so one that
// is lost, repeated or decided on a stale state changes the total.

func countOf(state any) int {
	var value events.JSON
	switch s := state.(type) {
	case *decide.State:
		value, _ = s.Record("counters", "count")
	default:
		value = s.(*projections.Account).Records["counters"]["count"]
	}
	count, _ := strconv.Atoi(string(value)) // no record is a count of 0
	return count
}

func setCount(count int) events.Event {
	return events.RecordSet{Kind: "counters", Name: "count", Value: events.JSON(strconv.Itoa(count))}
}

var (
	increment = ledger.Command{Decide: func(s *decide.State) ([]events.Event, error) {
		return []events.Event{setCount(countOf(s) + 1)}, nil
	}}
	nothing = ledger.Command{Decide: func(*decide.State) ([]events.Event, error) { return nil, nil }}
)
