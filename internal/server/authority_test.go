package server_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

func TestALoweredCeilingHoldsTheOrderUntilItIsRaised(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	s.pause()
	order := s.approve(s.propose(vanilla("monday", 6)))
	s.edit("ceiling: 25.00", "ceiling: 10.00")
	s.resume()
	s.executorHasLooked()

	assert.Equal(t, "over_budget", s.read(order).Hold)
	assert.Zero(t, s.supplier.Posts())
	s.hasMoney("15.00", "0.00")

	s.edit("ceiling: 10.00", "ceiling: 15.00")
	s.boughtOnce(s.await(order, events.StatusConfirmed))
}

func TestALoweredAutomaticLimitHoldsOnlyAutomaticOrders(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	s.edit("automatic_limit: 0 ", "automatic_limit: 20 ")
	s.pause()
	byLucy, automatic := s.approve(s.propose(vanilla("monday", 6))), s.propose(vanilla("tuesday", 2))
	s.edit("automatic_limit: 20 ", "automatic_limit: 0 ")
	s.resume()

	s.await(byLucy, events.StatusConfirmed)
	s.executorHasLooked()
	assert.Equal(t, "automatic_withdrawn", s.read(automatic).Hold)
	s.boughtOnce(byLucy)
}

func TestAHeldOrderMovesByItselfOnceTheCauseIsGone(t *testing.T) {
	t.Parallel()
	const product = `{"price_cents":%d,"on_hand":2,"reorder_point":8}`
	cases := map[string]struct{ cause, cure func(*shopSite, client.Order) }{
		"stale": {
			func(s *shopSite, _ client.Order) { s.put("products", "SKU-VANILLA", fmt.Sprintf(product, 300)) },
			func(s *shopSite, _ client.Order) { s.put("products", "SKU-VANILLA", fmt.Sprintf(product, 250)) },
		},
		"approver_removed": {
			func(s *shopSite, _ client.Order) {
				_, err := s.Admin.RevokeToken(t.Context(), s.Tokens["lucy"].ID)
				require.NoError(t, err)
				s.lucy = s.Enrol("lucy", events.Operator)
			},
			func(s *shopSite, order client.Order) { s.approve(order) },
		},
		"approval_expired": {
			func(s *shopSite, _ client.Order) { s.Clock.Advance(61 * time.Minute) },
			func(s *shopSite, order client.Order) { s.approve(order) },
		},
		"denied": {
			func(s *shopSite, _ client.Order) {
				until := s.Clock.Now().Add(10 * time.Minute).UTC().Format(time.RFC3339)
				s.edit("rules:\n", "rules:\n  - {name: closed, effect: deny, tool: order_stock, when: 'now < timestamp(\""+until+"\")'}\n")
			},
			func(s *shopSite, _ client.Order) { s.Clock.Advance(11 * time.Minute) },
		},
	}
	for hold, c := range cases {
		t.Run(hold, func(t *testing.T) {
			s := startShop(t)
			s.pause()
			order := s.approve(s.propose(vanilla("monday", 6)))
			c.cause(s, order)
			s.resume()
			s.executorHasLooked()
			require.Equal(t, hold, s.read(order).Hold)
			require.Zero(t, s.supplier.Posts())

			c.cure(s, order)
			s.boughtOnce(s.await(order, events.StatusConfirmed))
		})
	}
}

func TestAnUnansweredDraftIsMarkedExpired(t *testing.T) {
	t.Parallel()
	s := startShop(t, withoutExecutor)
	order := s.propose(vanilla("monday", 6))
	s.Clock.Advance(25 * time.Hour)
	closed, err := s.buyer.Wait(t.Context(), order.ID, patience)
	require.NoError(t, err)
	assert.Equal(t, events.StatusExpired, closed.Status)
}

func TestOnlyTheWorkerWithTheLeaseProposes(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	first, err := s.buyer.Lease(t.Context(), "monday", client.LeaseRequest{Worker: "a", TTL: "1m"})
	require.NoError(t, err)
	s.Clock.Advance(2 * time.Minute)
	second, err := s.buyer.Lease(t.Context(), "monday", client.LeaseRequest{Worker: "b"})
	require.NoError(t, err)
	require.Greater(t, second.Generation, first.Generation)

	intent := vanilla("monday", 6)
	for _, intent.Generation = range []int64{0, first.Generation} {
		_, err = s.buyer.Propose(t.Context(), intent)
		refusedWith(t, "lease_lost", err)
	}
	intent.Generation = second.Generation
	assert.Equal(t, events.StatusDraft, s.propose(intent).Status)
}

func TestCancellingWorkStopsItsUnsentOrdersAndNoOthers(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	s.pause()
	stopped, other := s.approve(s.propose(vanilla("monday", 6))), s.approve(s.propose(vanilla("tuesday", 2)))
	_, err := s.lucy.Cancel(t.Context(), "monday", client.CancelRequest{Agent: "buyer"})
	require.NoError(t, err)
	s.resume()

	s.boughtOnce(s.await(other, events.StatusConfirmed))
	assert.Equal(t, events.StatusRevoked, s.read(stopped).Status)
	s.hasMoney("0.00", "5.00")
	_, err = s.buyer.Propose(t.Context(), vanilla("monday", 3))
	refusedWith(t, "not_eligible", err)
}

func TestAllOfAHugeCancelledWorkIsRevokedAndStillAnswersInFull(t *testing.T) {
	t.Parallel()
	const count = 1200 // more than one commit revokes, and than the ledger keeps whole
	s := startSite(t, "operators: [lucy]\ntools: {note: {}}\n")
	intent := func(i int) client.Intent {
		return client.Intent{Work: "w", Tool: "note", Arguments: events.JSON(fmt.Sprintf(`{"n":%d}`, i))}
	}
	each(count, func(i int) { s.propose(intent(i)) })
	_, err := s.buyer.Cancel(t.Context(), "w", client.CancelRequest{})
	require.NoError(t, err)
	eventually(t, func() bool {
		page, err := s.lucy.Orders(t.Context(), client.OrderFilter{Status: "DRAFT"})
		return err == nil && len(page.Orders) == 0
	})
	each(count, func(i int) {
		order := s.propose(intent(i))
		assert.Equal(t, events.StatusRevoked, order.Status)
		assert.Equal(t, intent(i).Arguments, order.Arguments)
	})
}

// each runs do for 0 to count-1, many at a time.
func each(count int, do func(int)) {
	var group errgroup.Group
	group.SetLimit(100)
	for i := range count {
		group.Go(func() error { do(i); return nil })
	}
	_ = group.Wait()
}

func TestALogDatedAheadOfTheClockSendsNothingUntilItCatchesUp(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	s.Clock.Advance(time.Hour)
	order := s.propose(vanilla("monday", 6))
	s.Clock.Advance(-time.Hour)
	assert.Equal(t, "clock_behind", s.approve(order).Hold)
	assert.Zero(t, s.supplier.Posts())

	s.Clock.Advance(time.Hour + time.Minute)
	s.boughtOnce(s.await(order, events.StatusConfirmed))
}

func TestAChangedKeyHoldsUnsentOrdersUntilTheyAreProposedAgain(t *testing.T) {
	t.Parallel()
	s := startShop(t, withoutExecutor)
	order := s.approve(s.propose(vanilla("monday", 6)))
	s.edit("key: args.sku", "key: '[args.sku]'")
	assert.Equal(t, "stale", s.read(order).Hold)
	assert.Equal(t, order.ID, s.propose(vanilla("monday", 6)).Supersedes)
}

func TestCancellingAnUnknownAgentsWorkIsRefused(t *testing.T) {
	t.Parallel()
	_, err := startShop(t).lucy.Cancel(t.Context(), "monday", client.CancelRequest{Agent: "byer"})
	refusedWith(t, "not_found", err)
}
