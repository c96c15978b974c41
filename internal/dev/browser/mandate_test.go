//go:build browser

package browser

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
)

var smallPhone = screen{"small phone", 320, 640}

func openShopWithMandates(t *testing.T) *shop {
	s := openShop(t)
	s.edit("ceiling: 25.00", "mandates: {up_to: 50.00, ttl: 7d}\nceiling: 100.00")
	return s
}

func (s *shop) mandate(terms client.MandateRequest) client.Mandate {
	m, err := s.buyer.ProposeMandate(s.t.Context(), terms)
	require.NoError(s.t, err)
	return m
}

var restocking = client.MandateRequest{
	Tools: []string{"order_*"}, Total: "40.00", Each: "15.00", TTL: "3d", When: "args.quantity <= 4", HandTo: []string{"kiosk"}, Purpose: "Restock for the long weekend",
}

func TestAMandateIsNarrowedApprovedAndRevokedWithoutScripts(t *testing.T) {
	t.Parallel()
	s := openShopWithMandates(t)
	b := s.lucysTab()
	b.allowScripts(false)
	b.show(smallPhone, "light")
	s.mandate(restocking)
	first := s.propose(tubs("monday", 2, vanilla))
	b.visit("/")
	b.follow(links, "Review")
	b.sees(first.Description)
	b.fill("Total", "8")
	b.press("Edit")
	b.sees("An edit is not an approval")
	b.press("Approve")
	s.reaches(first, "CONFIRMED MANDATE")

	second := s.reaches(s.propose(tubs("tuesday", 3, vanilla)), "DRAFT")
	b.press("Revoke")
	b.sees("Revoked")
	b.visit("/orders/" + second.ID)
	b.follow(links, "This and others like it")
	b.fill("Orders", "2")
	b.press("Preview")
	b.sees("at most 2 orders")
	b.press("Approve")
	s.reaches(second, "CONFIRMED MANDATE")
	s.has("0.00", "12.50", 2)
}

func TestAMandateArrivesInTheListAndSaysWhatBecameOfIt(t *testing.T) {
	t.Parallel()
	s := openShopWithMandates(t)
	b := s.lucysTab()
	b.sees("Nothing is waiting")
	m := s.mandate(restocking)
	b.sees(restocking.When)
	_, err := s.lucy.DeclineMandate(t.Context(), m.ID, client.ReasonRequest{})
	require.NoError(t, err)
	b.sees("A mandate is now: Declined")
	b.sees(s.propose(tubs("monday", 2, vanilla)).Description)
}
