package server_test

import (
	"crypto/rand"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/testharness"
)

const payPolicy = `
ceiling: 100
operators: [lucy]
tools:
  pay: {cost: {price: args.amount}, private: [memo]}
`

func claimOf(order client.Order, attempt string) client.ClaimRequest {
	return client.ClaimRequest{ClaimToken: order.ClaimToken, Attempt: attempt, Work: order.Work, Tool: order.Tool, Arguments: order.Arguments}
}

func TestOfFiftyClaimsThroughTwoServersOneWins(t *testing.T) {
	t.Parallel()
	s := startSite(t, payPolicy, onBroker(t, testharness.StartBroker(t).URL()))
	servers := []*site{s, s.beside()}
	order := s.propose(call("w", "pay", `{"amount":5,"memo":"rent"}`))
	require.Equal(t, order.ClaimToken, servers[1].propose(call("w", "pay", `{"amount":5,"memo":"rent"}`)).ClaimToken)
	s.approve(order)

	winners := make(chan string, 50)
	each(50, func(i int) {
		attempt := rand.Text()
		if _, err := servers[i%2].buyer.Claim(t.Context(), order.ID, claimOf(order, attempt)); err == nil {
			winners <- attempt
		} else {
			refusedWith(t, "already_claimed", err)
		}
	})
	require.Len(t, winners, 1)
	attempt := <-winners
	again, err := servers[1].buyer.Claim(t.Context(), order.ID, claimOf(order, attempt))
	require.NoError(t, err)
	assert.Equal(t, order.Arguments, again.Arguments)

	_, err = s.buyer.Report(t.Context(), order.ID, client.OutcomeRequest{Attempt: attempt, Status: events.StatusConfirmed, Amount: "4.50"})
	require.NoError(t, err)
	s.hasMoney("0.00", "4.50")
}

func TestOnlyTheAnswerToProposingCarriesTheClaimToken(t *testing.T) {
	t.Parallel()
	s := startSite(t, payPolicy)
	order := s.propose(call("w", "pay", `{"amount":5}`))
	require.Len(t, order.ClaimToken, 48)
	edit, err := s.lucy.Revise(t.Context(), order.ID, client.ReviseRequest{Digest: order.Digest, Arguments: `{"amount":4}`})
	require.NoError(t, err)
	read, err := s.buyer.Order(t.Context(), edit.ID)
	require.NoError(t, err)
	page, err := s.buyer.Orders(t.Context(), client.OrderFilter{})
	require.NoError(t, err)
	assert.NotContains(t, fmt.Sprint(edit, read, page, s.approve(edit)), order.ClaimToken)

	edit.ClaimToken = order.ClaimToken
	edit.Arguments = `{"amount":5}`
	_, err = s.buyer.Claim(t.Context(), edit.ID, claimOf(edit, "a"))
	refusedWith(t, "call_mismatch", err)
	assert.Equal(t, events.StatusRevoked, s.read(edit).Status)
	s.hasMoney("0.00", "0.00")
}

func startWaiting(t *testing.T, agent *client.Client, id string) <-chan client.Order {
	waited := make(chan client.Order)
	go func() {
		order, err := agent.Wait(t.Context(), id, time.Hour)
		assert.NoError(t, err)
		waited <- order
	}()
	return waited
}

func TestAWaitEndsOnceTheOrderIsClaimable(t *testing.T) {
	t.Parallel()
	s := startSite(t, payPolicy)
	s.pause()
	order := s.propose(call("w", "pay", `{"amount":5}`))
	waited := startWaiting(t, s.buyer, order.ID)
	s.approve(order)
	s.resume()
	order = <-waited
	assert.Equal(t, events.StatusApproved, order.Status)
	assert.Empty(t, order.Hold)
}

func TestAWaitEndsWithTheOrderAsItClosed(t *testing.T) {
	t.Parallel()
	s := startSite(t, payPolicy)
	order := s.propose(call("w", "pay", `{"amount":5}`))
	waited := startWaiting(t, s.buyer, order.ID)
	s.approve(s.propose(call("other", "pay", `{"amount":6}`))) // by when it most likely waits
	_, err := s.buyer.Revoke(t.Context(), order.ID, client.ReasonRequest{})
	require.NoError(t, err)
	closed := <-waited
	assert.Equal(t, events.StatusRevoked, closed.Status)
	read, err := s.buyer.Order(t.Context(), order.ID)
	require.NoError(t, err)
	assert.Equal(t, read, closed)
}
