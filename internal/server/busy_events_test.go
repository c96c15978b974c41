package server_test

import (
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/dev/servertest"
)

// A busy loop answers a reader before its watchers have heard of the commits that the reader has seen.
func TestAReaderOfEventsMissesNoneOfABusyAccount(t *testing.T) {
	const callers, each = 256, 10
	s := servertest.Start(t, "ceiling: 100\noperators: [admin]\ntools: {note: {}}\n")
	s.Enrol("buyer", events.Agent)
	agent, err := s.Service().Authenticate(t.Context(), s.Tokens["buyer"].Token)
	require.NoError(t, err)
	var proposing sync.WaitGroup
	for caller := range callers {
		proposing.Go(func() {
			for n := range each {
				_, _, err := agent.Propose(t.Context(), client.Intent{Work: strconv.Itoa(caller*each + n), Tool: "note", Arguments: "{}"})
				assert.NoError(t, err)
			}
		})
	}
	busy := make(chan struct{})
	go func() { proposing.Wait(); close(busy) }()

	// Each page is of the last few commits, as for a reader that keeps up.
	for {
		select {
		case <-busy:
			return
		default:
		}
		now, err := agent.NextEvents(t.Context(), "", "")
		require.NoError(t, err)
		page, err := agent.NextEvents(t.Context(), now.Next, "")
		require.NoError(t, err)
		if page.Next != now.Next && !assert.NotEmpty(t, page.Events, "from %s to %s", now.Next, page.Next) {
			<-busy
		}
	}
}
