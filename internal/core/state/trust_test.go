package state_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/state"
)

func TestARecordIsCappedAndCanBeUndone(t *testing.T) {
	a, now := state.NewAccount("shop"), time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for i := range state.MaxJudgements + 1 {
		id := strconv.Itoa(i)
		require.NoError(t, a.Apply(now, events.Proposed{Order: id, Agent: "buyer", Intent: events.JSON(id), Effect: events.Effect{Tool: "buy"}},
			events.Approved{Order: id, Basis: events.BasisOperator, By: "lucy"}, events.Reserved{Order: id}))
	}
	last := func(window int) []int {
		wrong, trials := a.Trust("buyer", "buy").Last(window)
		return []int{wrong, trials}
	}
	mark := a.Mark()
	for range 2 {
		assert.Equal(t, []int{0, state.MaxJudgements}, last(5000))
		require.NoError(t, a.Apply(now, events.Flagged{Order: "7", By: "lucy"}, events.Flagged{Order: "0", By: "lucy"}))
		assert.Equal(t, []int{2, 10}, last(10), "a flag counts however old its order is")
		assert.Equal(t, []int{2, state.MaxJudgements}, last(5000))
		require.NoError(t, a.Apply(now, events.TrustReset{Agent: "buyer", Tool: "buy"}))
		assert.Equal(t, []int{0, 0}, last(5000))
		a.Undo(mark)
	}
}
