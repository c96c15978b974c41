package projector_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"database/sql"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/store/projector"
	"github.com/countersign-ledger/countersign/projections"
	"github.com/countersign-ledger/countersign/replay"
	"github.com/countersign-ledger/countersign/streams"
	"github.com/countersign-ledger/countersign/testharness"
)

const rebuilding = "rebuilding the views"

var (
	testKey = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	opening = time.Date(2026, 3, 2, 9, 0, 0, 123456789, time.UTC)
)

// book is an account's log on a real broker, and a path for its views.
type book struct {
	t      testing.TB
	ctx    context.Context
	broker *testharness.Broker
	log    *streams.Log
	key    ed25519.PrivateKey
	chain  events.Chain
	ids    []string // newest first
	path   string
	logged transcript
	// relay, if set, is told of each commit, as having relayedSize.
	relay       func(events.Chain, *events.Commit, int, []*projections.Order)
	relayedSize int
}

func newBook(t testing.TB) *book { return newBookOf(t, "shop", testKey) }

func newBookOf(t testing.TB, account string, key ed25519.PrivateKey) *book {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	b := &book{t: t, ctx: ctx, broker: testharness.StartBroker(t), key: key, path: filepath.Join(t.TempDir(), "views", "shop.db")}
	b.chain = events.Chain{Account: account, PublicKey: key.Public().(ed25519.PublicKey)}
	var err error
	b.log, err = streams.Create(ctx, b.broker.Connect(t), account, 1)
	require.NoError(t, err)
	b.commit(events.Opened{PublicKey: b.chain.PublicKey}, events.PolicySet{Version: 1, Limits: events.Limits{Currency: "USD", Ceiling: 1 << 40}})
	return b
}

func (b *book) commit(list ...events.Event) {
	var batch events.Batch
	fits, err := batch.Add(list...)
	require.NoError(b.t, err)
	require.True(b.t, fits)
	header := events.Header{Account: b.chain.Account, Sequence: b.chain.Sequence + 1, ID: rand.Text(), Previous: b.chain.Hash}
	header.Time = opening.Add(time.Duration(header.Sequence) * time.Second)
	message, err := batch.Seal(header, b.key)
	require.NoError(b.t, err)
	require.NoError(b.t, b.log.Append(b.ctx, header.ID, message))
	b.chain.Advance(message, header.Time)
	if b.relay != nil {
		b.relay(b.chain, &events.Commit{Header: header, Events: list}, b.relayedSize, nil)
	}
	for _, event := range list {
		if proposed, ok := event.(events.Proposed); ok {
			b.ids = append([]string{proposed.Order}, b.ids...)
		}
	}
}

func (b *book) stray() {
	b.chain.Sequence++
	require.NoError(b.t, b.log.Append(b.ctx, rand.Text(), events.Message{Sequence: b.chain.Sequence, Data: []byte("hello")}))
}

func (b *book) tryOpen() (*projector.Views, error) {
	return projector.Open(b.path, b.log, b.chain.Account, b.chain.PublicKey, slog.New(slog.NewTextHandler(&b.logged, nil)))
}

func (b *book) open() *projector.Views {
	views, err := b.tryOpen()
	require.NoError(b.t, err)
	b.t.Cleanup(func() { _ = views.Close() })
	return views
}

// start runs views, and stop ends and closes them.
func (b *book) start() (views *projector.Views, stop func()) {
	views = b.open()
	ctx, cancel := context.WithCancel(b.ctx)
	done := make(chan error, 1)
	go func() { done <- views.Run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		require.NoError(b.t, <-done)
		require.NoError(b.t, views.Close())
	})
	b.t.Cleanup(stop)
	return views, stop
}

// project brings the file up to date, checks it and closes it.
func (b *book) project() {
	views, stop := b.start()
	b.requireSame(views)
	stop()
}

// requireSame compares the views with the account that the log folds to.
func (b *book) requireSame(views *projector.Views) {
	b.t.Helper()
	want, err := replay.Rebuild(b.chain.Account, b.chain.PublicKey, b.log.Read(b.ctx, 0, b.chain.Sequence))
	require.NoError(b.t, err)
	orders, _ := b.list(views, projector.Query{Limit: 500})
	require.Equal(b.t, b.ids, idsOf(orders))
	for _, listed := range orders {
		order, err := views.Order(b.ctx, b.chain.Sequence, listed.ID)
		require.NoError(b.t, err)
		require.Equal(b.t, want.Account.Orders[listed.ID], order)
		require.Equal(b.t, order, listed)
	}
	totals, sequence, err := views.Budget(b.ctx, b.chain.Sequence)
	require.NoError(b.t, err)
	require.Equal(b.t, want.Account.Totals, totals)
	require.Equal(b.t, b.chain.Sequence, sequence)
}

func (b *book) list(views *projector.Views, q projector.Query) (all []*projections.Order, pages int) {
	for ; pages == 0 || q.Cursor != ""; pages++ {
		page, next, err := views.Orders(b.ctx, b.chain.Sequence, q)
		require.NoError(b.t, err)
		all, q.Cursor = append(all, page...), next
	}
	return all, pages
}

func idsOf(orders []*projections.Order) (ids []string) {
	for _, order := range orders {
		ids = append(ids, order.ID)
	}
	return ids
}

func execute(t *testing.T, path, statement string) {
	db, err := sql.Open("sqlite", path)
	require.NoError(t, err)
	_, err = db.ExecContext(t.Context(), statement)
	require.NoError(t, err)
	require.NoError(t, db.Close())
}

func idOf(n int) string { return events.Hash(fmt.Append(nil, n))[:32] }

func proposal(n int) events.Proposed {
	return events.Proposed{
		Order: idOf(n), Agent: fmt.Sprint("agent-", n%3), Credential: "t1", Work: fmt.Sprint("work-", n/10),
		Intent: `{"quantity":7,"sku":"<é \"\u0000>"}`, Key: `"SKU-VANILLA"`, Digest: events.Hash(nil),
		Effect: events.Effect{
			Tool: fmt.Sprint("tool-", n%2), Arguments: `{"large":1e+21,"quantity":7}`, Amount: 1750, Currency: "USD",
			Target: events.Target{Destination: "local", Protocol: "receipt", URL: "http://127.0.0.1:9000/orders/{order}"},
		},
		Description: "Order 7 × SKU-VANILLA", QuestionExpiresAt: opening.Add(time.Hour),
		Ruling: events.Ruling{Policy: 1, Effect: "ask", Rule: "large", Matched: []string{"large"}},
	}
}

// purchase is an order's events from proposal to confirmation.
func purchase(n int) []events.Event {
	id := idOf(n)
	return []events.Event{
		proposal(n),
		events.Approved{Order: id, Digest: events.Hash(nil), Basis: events.BasisOperator, By: "lucy", Policy: 1, ExpiresAt: opening.Add(time.Hour)},
		events.Reserved{Order: id, Amount: 1750},
		events.Admitted{Order: id, Admission: 1, Executor: "e1", Policy: 1, SendBy: opening, LeaseEndsAt: opening},
		events.Uncertain{Order: id, Admission: 1, Reason: "no reply", RetryAt: opening},
		events.Settled{Order: id, Outcome: events.Outcome{Status: events.StatusConfirmed, Source: events.FromLookup, Receipt: `{"status":"ACCEPTED"}`}},
		events.Released{Order: id, Amount: 1750},
		events.Spent{Order: id, Amount: 1700},
	}
}

// fill commits orders that stop at every stage.
func (b *book) fill(count int) {
	var list []events.Event
	for i := range count {
		n := len(b.ids) + i
		list = append(list, purchase(n)[:[]int{1, 3, 4, 5, 8}[n%5]]...)
	}
	b.commit(list...)
}

type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(line []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(line)
}

func (t *transcript) count(phrase string) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.Count(t.text.String(), phrase)
}
