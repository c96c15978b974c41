//go:build browser

package browser

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

// busyShop has three weeks of trade behind it, and orders in most states.
type busyShop struct {
	*shop
	draft, held, unknown, confirmed client.Order
}

var flavours = []string{vanilla, "SKU-CHOCOLATE", strawberry, "SKU-PISTACHIO"}

func openBusyShop(t *testing.T) *busyShop {
	s := &busyShop{shop: openShop(t)}
	s.edit("ceiling: 25.00", "ceiling: 2500.00")
	s.edit("rules:\n", "budgets:\n  - {name: daily, per: account, period: day, zone: America/New_York, limit: 250.00}\n"+
		"  - {name: monthly, per: agent, period: month, zone: America/New_York, limit: 1500.00}\n\nrules:\n")
	for i, name := range []string{"Vanilla", "Chocolate", "Strawberry", "Pistachio"} {
		s.stock(flavours[i], events.JSON(fmt.Sprintf(`{"name":%q,"price_cents":%d,"on_hand":3,"reorder_point":40}`, name, 250+25*i)))
	}
	for day, quantity := range []int{9, 12, 8, 14, 22, 30, 17, 10, 11, 9, 16, 25, 34, 20, 12, 10, 15, 18, 27, 32, 14} {
		s.Clock.Advance(24 * time.Hour)
		s.confirmed = s.reaches(s.approve(s.propose(tubs(fmt.Sprint("restock-", day+1), quantity, flavours[day%len(flavours)]))), "CONFIRMED")
	}
	s.leaveWaiting()
	return s
}

func (s *busyShop) leaveWaiting() {
	s.unknown = s.lose(tubs("morning-restock", 8, "SKU-CHOCOLATE"))
	_, err := s.lucy.Pause(s.t.Context())
	require.NoError(s.t, err)
	s.held = s.approve(s.propose(tubs("morning-restock", 6, strawberry)))
	s.Clock.Advance(90 * time.Minute)
	_, err = s.lucy.Resume(s.t.Context())
	require.NoError(s.t, err)
	s.propose(tubs("weekend-restock", 18, vanilla))
	intent := tubs("weekend-restock", 24, vanilla)
	intent.Note = "Three tubs are left, and the weekend will be hot."
	s.draft = s.propose(intent)
	s.Clock.Advance(10 * time.Minute)
	s.propose(tubs("weekend-restock", 10, "SKU-PISTACHIO"))
}
