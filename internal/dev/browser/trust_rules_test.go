//go:build browser

package browser

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

func TestTrustShowsWhatTheAgentMayDoUnderAllTheRules(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		beside, shown, next string
		cents               int
	}{
		"an allow rule": {"{name: small, effect: allow, up_to: 4.00}", "up to 4.00 USD", "would earn 5.00 USD", 400},
		"an ask rule":   {"{name: large, effect: ask, over: 1.50}", "up to 1.50 USD", "would earn no more", 150},
		"no other":      {"", "up to 2.57 USD", "would earn 5.00 USD", 257},
	} {
		t.Run(name, func(t *testing.T) {
			s := openShop(t)
			priced := func(cents int) client.Order {
				sku := fmt.Sprint("SKU-", cents)
				s.stock(sku, events.JSON(fmt.Sprintf(`{"price_cents": %d, "on_hand": 0, "reorder_point": 9}`, cents)))
				return s.propose(tubs(sku, 1, sku))
			}
			s.reaches(s.approve(priced(1)), "CONFIRMED")
			s.reaches(s.approve(priced(2)), "CONFIRMED")
			s.edit("automatic_limit: 0", "automatic_limit: 20")
			s.edit("effect: allow", "effect: allow, earned: {ask_cost: 2.00, spot_check: 0}")
			if c.beside != "" {
				s.edit("rules:", "rules:\n  - "+c.beside)
			}
			b := s.lucysTab()
			b.visit("/trust")
			require.Equal(t, c.shown, evaluate[string](b, `document.querySelector("[data-unasked]").innerText`))
			b.sees(c.next)

			s.reaches(priced(c.cents+1), "DRAFT")
			s.reaches(priced(c.cents), "CONFIRMED AUTOMATIC")
			require.Equal(t, 3, s.supplier.Posts(), "the amount shown arrives unasked, and a cent more does not")
		})
	}
}
