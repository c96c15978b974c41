package service

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
)

// A wait may be woken by its order before it notices that its credential has ended.
func TestAWaitIsAnsweredInTheLoopOnlyIfItsCallerMaySeeTheClosedOrder(t *testing.T) {
	s := withCustomers(t, 0)
	agent := func(name string) *Caller {
		require.NoError(t, s.Apply(s.Now, events.TokenIssued{ID: name, Hash: name, Name: name, Role: events.Agent}))
		return &Caller{credential: s.Credential(name)}
	}
	buyer, other := agent("buyer"), agent("other")
	require.NoError(t, s.Apply(s.Now, events.Proposed{Order: "1", Agent: "buyer"}))
	assert.Nil(t, buyer.viewIfClosed(s, "1"))

	require.NoError(t, s.Apply(s.Now, events.Declined{Order: "1"}))
	assert.NotNil(t, buyer.viewIfClosed(s, "1"))
	assert.Nil(t, other.viewIfClosed(s, "1"))

	require.NoError(t, s.Apply(s.Now, events.TokenRevoked{ID: "buyer"}))
	assert.Nil(t, buyer.viewIfClosed(s, "1"))
}
