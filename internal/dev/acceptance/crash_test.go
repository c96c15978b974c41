package acceptance_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/projections"
)

func TestKillingTheServerUnderLoadLosesNothingAndBuysNothingTwice(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	var l load
	for round := range 2 {
		l.runUntilKilled(s, round)
		s.reopen()
		l.checkAcknowledged(s)
	}

	// Callers repeat everything, since they cannot know what else landed.
	for _, e := range l.purchases {
		require.NoError(t, e.run(s))
	}
	await(t, "every order has settled", func() bool { return s.budget().Reserved == "0.00" })
	orders, budget := s.orders(), s.budget()
	require.Len(t, orders, len(l.purchases), "one order an intent")
	s.server.stop()

	replayed := s.replayed()
	assert.Equal(t, budget.Sequence, replayed.Chain.Sequence)
	checkReplay(t, replayed.Account, orders, budget)
	l.checkBought(s, replayed.Account)
}

// purchase is one intent, and the last answer that its caller got.
type purchase struct {
	intent client.Intent
	// decline says what Lucy does, if she is asked.
	decline      bool
	acknowledged client.Order
}

func (e *purchase) run(s *shop) error {
	order, err := s.agent.Propose(s.t.Context(), e.intent)
	if err != nil {
		return err
	}
	if e.acknowledged = order; order.Status != events.StatusDraft {
		return nil
	}
	if e.decline {
		order, err = s.lucy.Decline(s.t.Context(), order.ID, client.ReasonRequest{})
	} else {
		order, err = s.lucy.Approve(s.t.Context(), order.ID, client.ApproveRequest{Digest: order.Digest})
	}
	if err == nil {
		e.acknowledged = order
	}
	return err
}

// load is concurrent callers, and all that they have tried.
type load struct {
	mu        sync.Mutex
	purchases []*purchase
}

func (l *load) add(work string, number int) *purchase {
	l.mu.Lock()
	defer l.mu.Unlock()
	quantity := 1 + number%3
	e := &purchase{intent: tubs(work, quantity), decline: quantity == 3}
	l.purchases = append(l.purchases, e)
	return e
}

// runUntilKilled kills the server while it has callers waiting, and at least
// one order that has reached the supplier but has no receipt.
func (l *load) runUntilKilled(s *shop, round int) {
	const callers, postsBeforeKill = 16, 40
	var calling sync.WaitGroup
	defer calling.Wait()
	defer s.server.kill()
	for caller := range callers {
		calling.Go(func() {
			var err error
			for number := 0; err == nil; number++ {
				err = l.add(fmt.Sprintf("work-%d-%d-%d", round, caller, number), number).run(s)
			}
			assert.NotErrorAs(s.t, err, new(*client.Problem), "only the kill may stop a caller")
		})
	}
	enough := s.supplier.Posts() + postsBeforeKill
	await(s.t, "orders are flowing", func() bool { return s.supplier.Posts() >= enough })
	arrived, release := s.supplier.Hold()
	receive(s.t, "an order is at the supplier", arrived)
	s.server.kill()
	release()
}

func (l *load) checkAcknowledged(s *shop) {
	for _, e := range l.purchases {
		told := e.acknowledged
		if told.ID == "" {
			continue
		}
		found := s.order(told.ID)
		assert.Equal(s.t, told.Digest, found.Digest)
		if told.Status != events.StatusDraft {
			assert.Equal(s.t, told.Approvals, found.Approvals)
			assert.Equal(s.t, told.Basis, found.Basis)
			assert.NotEqual(s.t, events.StatusDraft, found.Status)
		}
		if !told.Status.Open() {
			assert.Equal(s.t, told.Status, found.Status)
		}
	}
}

// checkBought compares the supplier's database with what Lucy wanted.
func (l *load) checkBought(s *shop, replayed *projections.Account) {
	var wanted, bought []string
	for _, e := range l.purchases {
		if !e.decline {
			wanted = append(wanted, e.acknowledged.ID)
		}
	}
	var cost events.Amount
	for _, theirs := range s.supplier.Orders() {
		ours := replayed.Orders[theirs.ID]
		require.NotNil(s.t, ours, "the supplier has an order that the log lacks")
		assert.Equal(s.t, events.StatusConfirmed, ours.Status)
		assert.LessOrEqual(s.t, theirs.Requests, ours.Attempts, "every send had its own admission")
		bought, cost = append(bought, theirs.ID), cost+ours.Amount
	}
	assert.ElementsMatch(s.t, wanted, bought)
	assert.Equal(s.t, projections.Totals{Spent: cost}, replayed.Totals)
	assert.Positive(s.t, s.supplier.Lookups(), "orders caught in flight are looked up")
}

func checkReplay(t *testing.T, replayed *projections.Account, orders []client.Order, budget client.Budget) {
	t.Helper()
	money := replayed.Policy.Limits.Currency.Format
	assert.Equal(t, budget.Reserved, money(replayed.Totals.Reserved))
	assert.Equal(t, budget.Spent, money(replayed.Totals.Spent))
	for _, order := range replayed.Orders {
		assert.False(t, order.Active())
	}
	for _, live := range orders {
		order := replayed.Orders[live.ID]
		require.NotNil(t, order)
		assert.Equal(t,
			[]any{live.Status, live.Digest, live.Amount, live.Basis, live.Arguments, live.Receipt},
			[]any{order.Status, order.Digest, money(order.Amount), order.Basis, order.Arguments, order.Outcome.Receipt})
	}
}
