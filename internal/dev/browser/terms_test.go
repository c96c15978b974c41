//go:build browser

package browser

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

func TestAnAmountMayBeTypedWithAComma(t *testing.T) {
	t.Parallel()
	s := openShopWithMandates(t)
	b := s.lucysTab()
	b.openOrder(s.reaches(s.approve(s.propose(tubs("monday", 2, vanilla))), "CONFIRMED"))
	b.fill("Amount", "6,500")
	b.fill("Evidence", "The invoice")
	b.refused("Adjust", "6,500 could mean 6500 or 6.5.")
	s.has("0.00", "5.00", 1)
	b.fill("Amount", "6,50")
	b.press("Adjust")
	s.has("0.00", "6.50", 1)

	b.visit("/mandates/" + s.mandate(restocking).ID)
	b.fill("Total", "20,50")
	b.fill("Each", "6,50")
	b.press("Edit")
	drafts, err := s.lucy.Mandates(t.Context(), client.MandateFilter{Status: string(events.MandateStatusDraft)})
	require.NoError(t, err)
	require.Len(t, drafts.Mandates, 1)
	assert.Equal(t, []string{"20.50", "6.50"}, []string{drafts.Mandates[0].Total, drafts.Mandates[0].Each})
}

func TestAColleaguesApprovalOfAMandateChangesWhatApproveLetsGo(t *testing.T) {
	t.Parallel()
	s := openShopWithMandates(t)
	ana := s.needTwo()
	m, order := s.mandate(restocking), s.propose(tubs("monday", 2, vanilla))
	live, stale := s.lucysTab(), s.staleTab()
	live.visit("/mandates/" + m.ID)
	stale.visit("/mandates/" + m.ID)
	require.NotContains(t, stale.text(), order.Description)
	_, err := ana.ApproveMandate(t.Context(), m.ID, client.ApproveMandateRequest{Digest: m.Digest})
	require.NoError(t, err)

	stale.refused("Approve", "ana approved the mandate since it was shown")
	s.has("0.00", "0.00", 0)
	live.sees(order.Description)
	live.press("Approve")
	s.reaches(order, "CONFIRMED MANDATE")
	s.has("0.00", "5.00", 1)
}
