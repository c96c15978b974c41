package ledger_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
)

func TestLargeClosedOrdersLeaveMemoryWithNoFurtherCommit(t *testing.T) {
	l := newRig(t).start()
	commit := func(list ...events.Event) {
		_, err := l.Do(t.Context(), ledger.Command{Decide: func(*decide.State) ([]events.Event, error) { return list, nil }})
		require.NoError(t, err)
	}
	var expiries []events.Event
	for n := range 20 {
		proposed := proposal(n + 1).(events.Proposed)
		proposed.Intent = events.JSON(`"` + strings.Repeat("x", 512<<10) + `"`)
		commit(proposed)
		expiries = append(expiries, events.Expired{Order: proposed.Order})
	}
	commit(expiries...)
	oldest := expiries[0].(events.Expired).Order
	trimmed, err := ledger.Get(t.Context(), l, func(s *decide.State) bool { return state.Trimmed(s.Order(oldest)) })
	require.NoError(t, err)
	assert.True(t, trimmed)
}
