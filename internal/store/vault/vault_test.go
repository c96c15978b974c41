package vault_test

import (
	"crypto/ed25519"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/store/vault"
	"github.com/countersign-ledger/countersign/projections"
	"github.com/countersign-ledger/countersign/testharness"
)

func TestValuesComeBackExactly(t *testing.T) {
	t.Parallel()
	nc, _ := embed(t)
	a := openAccount(t, nc)
	for _, value := range []events.JSON{`"<é\n\u0000` + "\u2028" + `>"`, `""`, `null`, `1e+21`, `{"a":[1,{"b":false}]}`} {
		revealed, err := a.Reveal(t.Context(), a.store(values{"content": value, "token": `"x"`}))
		require.NoError(t, err)
		assert.Equal(t, `{"content":`+value+`,"path":"notes.txt","token":"x"}`, revealed)
	}
}

func TestSubstituteAddsNothing(t *testing.T) {
	t.Parallel()
	object, err := vault.Substitute(`{"a":1,"b":2}`, values{"b": `{"z":1,"y":2.0}`, "c": "3"})
	require.NoError(t, err)
	assert.EqualValues(t, `{"a":1,"b":{"y":2,"z":1}}`, object)
}

func TestTheLimitFitsTheBroker(t *testing.T) {
	t.Parallel()
	nc, _ := embed(t)
	a := openAccount(t, nc)
	text := strings.Repeat("x", vault.MaxBytes-len(`{"content":""}`))
	a.stillHolds(a.store(values{"content": events.JSON(`"` + text + `"`)}))
	_, err := a.Put(t.Context(), values{"content": events.JSON(`"x` + text + `"`)})
	assert.Equal(t, refusal.TooLarge, refusal.CodeOf(err))
}

func TestOnlyTheProposedValuesAreGiven(t *testing.T) {
	t.Parallel()
	nc, _ := embed(t)
	a := openAccount(t, nc)
	order, other := a.store(values{"content": `"one"`}), a.store(values{"content": `"two"`})
	for name, spoil := range map[string]func(*projections.Order){
		"another order's handle": func(o *projections.Order) { o.Vault = other.Vault },
		"an unknown handle":      func(o *projections.Order) { o.Vault = "UNKNOWN" },
		"no handle":              func(o *projections.Order) { o.Vault = "" },
		"a name not stored":      func(o *projections.Order) { o.Private.Names = []string{"path"} },
	} {
		spoiled := projections.Order{ID: order.ID, Proposed: new(*order.Proposed)}
		spoil(&spoiled)
		_, err := a.Reveal(t.Context(), &spoiled)
		assert.ErrorIs(t, err, vault.ErrMissing, name)
	}
	_, err := a.js.Publish(t.Context(), "countersign.vault.shop."+order.Vault, []byte(`{"content":"one"}`))
	require.NoError(t, err)
	_, err = a.Reveal(t.Context(), order)
	assert.ErrorIs(t, err, vault.ErrMissing, "a message that the vault did not write")
}

func TestNothingCrossesAccountsOrKeys(t *testing.T) {
	t.Parallel()
	nc, _ := embed(t)
	a := openAccount(t, nc)
	order := a.store(values{"content": `"one"`})
	_, anotherKey, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	depot := vault.New(nc, "depot", ringOf("depot", key), 1)
	_, err = depot.Put(t.Context(), values{"makes": `"its stream"`})
	require.NoError(t, err)
	_, err = a.js.Publish(t.Context(), "countersign.vault.depot."+order.Vault, a.ciphertext(order))
	require.NoError(t, err)

	assert.Regexp(t, `^hmac-sha256:[0-9a-f]{64}$`, a.Hash(`"one"`))
	assert.Equal(t, a.Hash(`"one"`), ringOf("shop", key).Hash(`"one"`))
	assert.NotEqual(t, a.Hash(`"one"`), ringOf("depot", key).Hash(`"one"`))
	assert.NotEqual(t, a.Hash(`"one"`), ringOf("shop", anotherKey).Hash(`"one"`))
	for _, stranger := range []*vault.Vault{depot, vault.New(nc, "shop", ringOf("shop", anotherKey), 1)} {
		_, err = stranger.Values(t.Context(), order)
		assert.ErrorIs(t, err, vault.ErrMissing)
	}
}

func TestAClosedOrderLeavesNothingInTheFiles(t *testing.T) {
	t.Parallel()
	nc, dir := embed(t)
	a := openAccount(t, nc)
	a.run(quiet)
	const text = "the combination is 19-44-07"
	var orders []*projections.Order
	for range 3 {
		order := a.store(values{"content": `"` + text + `"`})
		a.commit(*order.Proposed)
		orders = append(orders, order)
	}
	assert.False(t, onDisk(t, dir, []byte(text)))
	for _, i := range []int{1, 0, 2} { // between others, the first, and the only one
		a.stillHolds(orders[i])
		part := a.ciphertext(orders[i])[12:36]
		require.True(t, onDisk(t, dir, part))
		a.revoke(orders[i])
		a.awaitErased(orders[i])
		assert.Eventually(t, func() bool { return !onDisk(t, dir, part) }, 30*time.Second, 5*time.Millisecond)
	}
}

func TestASweepErasesOnlyOldValuesThatNoOpenOrderNames(t *testing.T) {
	t.Parallel()
	nc, _ := embed(t)
	a := openAccount(t, nc)
	open, closed, unproposed := a.store(values{"a": "1"}), a.store(values{"a": "2"}), a.store(values{"a": "3"})
	a.commit(*open.Proposed, *closed.Proposed)
	a.revoke(closed)

	require.NoError(t, vault.Sweep(a.Vault, t.Context(), a.ledger, vault.OrphanAge))
	a.run(quiet)()
	a.stillHolds(unproposed)

	require.NoError(t, vault.Sweep(a.Vault, t.Context(), a.ledger, 0))
	a.run(quiet)()
	a.awaitErased(closed)
	a.awaitErased(unproposed)
	a.stillHolds(open)
}

func TestNoStreamIsMadeUntilOneIsNeeded(t *testing.T) {
	t.Parallel()
	nc, _ := embed(t)
	a := openAccount(t, nc)
	require.NoError(t, vault.Sweep(a.Vault, t.Context(), a.ledger, 0))
	_, err := a.js.Stream(t.Context(), "COUNTERSIGN_VAULT_shop")
	assert.ErrorIs(t, err, jetstream.ErrStreamNotFound)

	nc.Close()
	plain := projections.Order{Proposed: &events.Proposed{}}
	plain.Arguments = `{"a":1}`
	revealed, err := a.Reveal(t.Context(), &plain)
	require.NoError(t, err)
	assert.Equal(t, plain.Arguments, revealed)
}

// lines passes on what is logged.
type lines chan string

func (l lines) Write(line []byte) (int, error) {
	select {
	case l <- string(line):
	default:
	}
	return len(line), nil
}

func TestAnOutageLosesNoValueAndNoErasure(t *testing.T) {
	t.Parallel()
	broker := testharness.StartBroker(t)
	nc := broker.Connect(t)
	a, logged := openAccount(t, nc), make(lines, 16)
	a.run(slog.New(slog.NewTextHandler(logged, nil)))
	kept, doomed := a.store(values{"a": "1"}), a.store(values{"a": "2"})

	broker.Stop()
	require.Eventually(t, func() bool { return !nc.IsConnected() }, 30*time.Second, 5*time.Millisecond)
	_, err := a.Values(t.Context(), kept)
	assert.Equal(t, refusal.Unavailable, refusal.CodeOf(err), "silence is not loss")
	_, err = a.Put(t.Context(), values{"a": "3"})
	assert.Equal(t, refusal.Unavailable, refusal.CodeOf(err))
	a.Erase(doomed.Vault)
	for !strings.Contains(<-logged, "could not be erased") {
	}

	broker.Restart()
	a.awaitErased(doomed)
	a.stillHolds(kept)
}
