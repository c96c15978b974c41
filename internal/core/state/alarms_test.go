package state_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/state"
)

func burn(t *testing.T, account *state.Account, agent, order string) {
	require.NoError(t, account.Apply(start, events.Proposed{Order: order, Agent: agent}, events.Revoked{Order: order, Burned: true}))
}

func TestARepeatedAlarmIsCounted(t *testing.T) {
	account := state.NewAccount("shop")
	burn(t, account, "buyer", "unread")
	require.NoError(t, account.Apply(start, events.Proposed{Order: "noisy", Agent: "buyer"}))
	for i := range 100 {
		at := start.Add(time.Duration(i+1) * time.Second)
		require.NoError(t, account.Apply(at, events.Contradicted{Order: "noisy", Stood: events.StatusConfirmed}))
		account.NoteStray(fmt.Errorf("message %d", i), at)
	}
	var listed []string
	for _, alarm := range account.Alarms() {
		listed = append(listed, fmt.Sprint(alarm.Kind, " ", alarm.Count, " ", alarm.At.Sub(start)))
	}
	assert.Equal(t, []string{"burned 1 0s", "contradiction 100 1m40s", "stray 100 1m40s"}, listed)
}

func TestAFloodOfAlarmsPushesOffOnlyItsOwn(t *testing.T) {
	account := state.NewAccount("shop")
	burn(t, account, "planner", "another agent's")
	require.NoError(t, account.Apply(start, events.Proposed{Order: "another kind", Agent: "buyer"}, events.Contradicted{Order: "another kind"}))
	for i := range 300 {
		burn(t, account, "buyer", fmt.Sprint(i))
	}
	alarms := account.Alarms()
	require.Len(t, alarms, 100)
	assert.Equal(t, []string{"another agent's", "another kind", "202", "299"}, []string{alarms[0].Order, alarms[1].Order, alarms[2].Order, alarms[99].Order})
}
