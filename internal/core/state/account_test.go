package state_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/projections"
)

var start = time.Date(2030, 1, 1, 9, 0, 0, 0, time.UTC)

func proposal(id string) events.Proposed {
	return events.Proposed{
		Order: id, Agent: "buyer", Work: "restock", Key: `"vanilla"`, Description: "Order " + id,
		Intent: events.JSON(`{"for":"` + id + `"}`), Effect: events.Effect{Tool: "order_stock", Arguments: "{}", Amount: 250},
	}
}

func rejected(id string) []events.Event {
	return []events.Event{
		proposal(id), events.Reserved{Order: id, Amount: 250}, events.Admitted{Order: id, Admission: 1},
		events.Settled{Order: id, Outcome: events.Outcome{Status: events.StatusRejected, Receipt: "{}"}}, events.Released{Order: id, Amount: 250},
	}
}

func folded(t *testing.T, commits ...[]events.Event) *state.Account {
	account := state.NewAccount("shop")
	for _, list := range commits {
		require.NoError(t, account.Fold(events.Commit{Header: events.Header{Time: start}, Events: list}))
	}
	return account
}

func TestTrimCutsOnlyTheOldestClosedOrders(t *testing.T) {
	account := folded(t, rejected("old"), rejected("new"), []events.Event{proposal("open")})
	handedOut := account.Order("old")
	account.Trim(1)

	assert.True(t, state.Trimmed(account.Order("old")))
	assert.Empty(t, account.Order("old").Description)
	assert.Equal(t, "Order old", handedOut.Description)
	assert.Equal(t, "Order new", account.Order("new").Description)
	assert.Equal(t, "Order open", account.Order("open").Description)
}

func TestTrimKeepsWhatHappenedToAnOrderWhileItWasPacked(t *testing.T) {
	account := folded(t, rejected("changed"), rejected("same"))
	assert.Empty(t, account.DueForTrim(0, 3))
	packed := account.DueForTrim(0, 2).Pack()
	accepted := events.Outcome{Status: events.StatusConfirmed}
	require.NoError(t, account.Fold(events.Commit{Header: events.Header{Time: start}, Events: append(rejected("later"),
		events.Contradicted{Order: "changed", Stood: events.StatusRejected, Outcome: accepted},
		events.Settled{Order: "changed", Outcome: accepted},
		events.Spent{Order: "changed", Amount: 250},
	)}))
	account.FinishTrim(packed)

	changed := account.Order("changed")
	assert.True(t, state.Trimmed(changed))
	assert.Equal(t, events.StatusConfirmed, changed.Status)
	assert.EqualValues(t, 250, changed.Cost)
	assert.Equal(t, changed, account.KeyHolder(changed.Proposed))
	assert.True(t, state.Trimmed(account.Order("same")))
	assert.False(t, state.Trimmed(account.Order("later")))
	assert.Len(t, account.DueForTrim(0, 1), 1)
}

func TestATrimmedOrderIsStillARepeatAndHoldsItsKey(t *testing.T) {
	account := folded(t, rejected("old"))
	account.Trim(0)
	same, sameKey := proposal("old"), proposal("another")

	require.NotNil(t, account.Repeated(state.IntentKeyOf(&same)))
	assert.Equal(t, events.StatusRejected, account.Repeated(state.IntentKeyOf(&same)).Status)
	assert.Nil(t, account.Repeated(state.IntentKeyOf(&sameKey)))
	assert.Equal(t, account.Order("old"), account.KeyHolder(&sameKey))
}

func TestATrimmedOrderCanBeConfirmedAfterAll(t *testing.T) {
	account := folded(t, rejected("old"), rejected("new"))
	account.Trim(0)
	old := account.Order("old")
	require.Equal(t, 1, old.Attempts)
	require.Equal(t, account.Order("new"), account.KeyHolder(old.Proposed))

	accepted := events.Outcome{Status: events.StatusConfirmed}
	require.NoError(t, account.Apply(start,
		events.Contradicted{Order: "old", Stood: old.Status, Outcome: accepted},
		events.Settled{Order: "old", Outcome: accepted},
		events.Spent{Order: "old", Amount: old.Amount},
	))
	assert.Equal(t, projections.Totals{Spent: 250}, account.Totals)
	assert.Equal(t, events.StatusConfirmed, account.KeyHolder(old.Proposed).Status)
}

func TestABadCommitIsRefusedWhole(t *testing.T) {
	for complaint, bad := range map[string]events.Event{
		"already proposed":  proposal("old"),
		"never proposed":    events.Reserved{Order: "other", Amount: 1},
		"cannot open again": events.Admitted{Order: "old", Admission: 2},
		"never issued":      events.TokenRevoked{ID: "other"},
	} {
		t.Run(complaint, func(t *testing.T) {
			account := folded(t, rejected("old"))
			err := account.Fold(events.Commit{Header: events.Header{Sequence: 7}, Events: []events.Event{events.Paused{}, proposal("new"), bad}})
			require.ErrorContains(t, err, complaint)
			assert.ErrorContains(t, err, "commit 7")
			assert.Equal(t, folded(t, rejected("old")), account)
		})
	}
}
