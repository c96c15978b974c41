package server_test

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/server"
	"github.com/countersign-ledger/countersign/testharness"
)

func TestALostReplyIsSettledByLookupEvenWithoutAuthority(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	s.supplier.SetFaults(testharness.Faults{LoseReply: true, NoLookup: true})
	arrived, release := s.supplier.Hold()
	order := s.approve(s.propose(vanilla("monday", 6)))
	<-arrived
	s.revoke(order)
	release()
	s.await(order, events.StatusUnknown)
	s.hasMoney("15.00", "0.00")

	_, err := s.buyer.Propose(t.Context(), vanilla("monday", 5))
	assert.Equal(t, order.ID, refusedWith(t, "effect_unresolved", err).Order)

	// The lookup goes to the address that was approved, not to today's.
	s.edit(s.supplier.URL(), testharness.StartSupplier(t).URL())
	s.pause()
	s.Clock.Advance(2 * time.Hour)
	s.supplier.SetFaults(testharness.Faults{})
	s.boughtOnce(s.await(order, events.StatusConfirmed))
	s.hasMoney("0.00", "15.00")
}

func TestNothingIsResentToADestinationThatIsNotIdempotent(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	s.edit("idempotent: true", "idempotent: false")
	s.supplier.SetFaults(testharness.Faults{Ignore: true})
	order := s.await(s.approve(s.propose(vanilla("monday", 6))), events.StatusUnknown)
	s.supplier.SetFaults(testharness.Faults{})
	eventually(t, func() bool { return s.supplier.Lookups() >= 2 })

	assert.Equal(t, "needs_operator", s.read(order).Hold)
	assert.Equal(t, 1, s.supplier.Posts())
	assert.Empty(t, s.supplier.Orders())
	s.hasMoney("15.00", "0.00")
}

func TestAnIdempotentDestinationIsAskedAndThenSentAgainThroughANewAdmission(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	s.supplier.SetFaults(testharness.Faults{Ignore: true})
	arrived, release := s.supplier.Hold()
	order := s.approve(s.propose(vanilla("monday", 6)))
	<-arrived
	s.pause()
	release()
	s.await(order, events.StatusUnknown)
	s.supplier.SetFaults(testharness.Faults{})
	eventually(t, func() bool { return s.supplier.Lookups() >= 2 })
	require.Equal(t, 1, s.supplier.Posts(), "not found is no permission")

	s.resume()
	s.await(order, events.StatusConfirmed)
	assert.Equal(t, 2, s.supplier.Posts())
	assert.Len(t, s.supplier.Orders(), 1)
	assert.Equal(t, []string{"proposed", "approved", "reserved", "admitted", "uncertain", "admitted", "settled", "released", "spent"}, s.history(order))
}

func TestAWrongReceiptSettlesNothingAndARejectionReleases(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	s.supplier.SetFaults(testharness.Faults{WrongReceipt: true, Reject: true})
	order := s.await(s.approve(s.propose(vanilla("monday", 6))), events.StatusUnknown)
	assert.Contains(t, order.Failure, "another proposal")
	s.hasMoney("15.00", "0.00")

	s.supplier.SetFaults(testharness.Faults{})
	s.await(order, events.StatusRejected)
	s.hasMoney("0.00", "0.00")
}

func TestARefusedConnectionCountsAsNeverAdmitted(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	s.supplier.Stop()
	order := s.approve(s.propose(vanilla("monday", 6)))
	s.awaitThat(order, func(o client.Order) bool { return o.Failure != "" && o.Status == events.StatusApproved })
	s.supplier.Restart()
	s.boughtOnce(s.await(order, events.StatusConfirmed))
	assert.NotContains(t, s.history(order), "uncertain")
}

func TestAStalledDestinationHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	const stalled = 150 // more than one destination's share of sends
	s := startShop(t)
	s.edit("ceiling: 25.00", "ceiling: 9999", "automatic_limit: 0 ", "automatic_limit: 20 ", "timeout: 3s", "timeout: 5m")
	arrived, release := s.supplier.Hold()
	each(stalled, func(i int) { s.propose(vanilla(strconv.Itoa(i), 1)) })
	<-arrived
	s.executorHasLooked()
	assert.Empty(t, s.supplier.Orders())

	release()
	eventually(t, func() bool { return s.budget().Spent == "375.00" })
	assert.Equal(t, stalled, s.supplier.Posts())
}

func TestALeaseThatEndsWithNoReportLeavesTheOrderUnknown(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	s.edit("idempotent: true", "idempotent: false", "timeout: 3s", "timeout: 5m")
	arrived, release := s.supplier.Hold()
	order := s.approve(s.propose(vanilla("monday", 6)))
	<-arrived
	s.Clock.Advance(6 * time.Minute)
	s.await(order, events.StatusUnknown)

	release()
	s.boughtOnce(s.await(order, events.StatusConfirmed))
}

func TestAnExecutorRefusesALogShorterThanTheOneItKnew(t *testing.T) {
	t.Parallel()
	s := startShop(t, onBroker(t, testharness.StartBroker(t).URL()), withoutExecutor)
	s.approve(s.propose(vanilla("monday", 6)))
	config := s.Config
	config.Data = t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(config.Data, "default.head"), []byte("99:"+events.Hash(nil)+"\n"), 0o600))
	require.ErrorContains(t, server.RunExecutor(t.Context(), config), "acknowledged history is missing")
	assert.Zero(t, s.supplier.Posts())
}
