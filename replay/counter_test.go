package replay_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/replay"
)

// Each log spends 7.50 on Tuesday 1 January at 09:00 UTC, and later reserves 7.50
// more. The budget of 10.00 is installed before the spending, or only after it.
func TestTheVerifierCountsBudgetsForItself(t *testing.T) {
	const day = 24 * time.Hour
	for _, c := range []struct {
		budget string
		later  time.Duration
		cost   events.Amount
		fits   bool
	}{
		{"period: day", 14 * time.Hour, 750, false},
		{"period: day", 15 * time.Hour, 750, true},
		{"period: day", time.Hour, 250, true},
		{"period: day, zone: Asia/Tokyo", 6 * time.Hour, 750, true},
		{"period: week", 5 * day, 750, false},
		{"period: week", 6 * day, 750, true},
		{"period: month", 30 * day, 750, false},
		{"period: month", 31 * day, 750, true},
		{"per: agent", 400 * day, 750, false},
		{"per: tool", 0, 750, false},
		{"per: work", 0, 750, true},
		{"tool: post", 0, 750, true},
	} {
		for _, early := range []bool{true, false} {
			w := newWriter(t)
			install := func() { w.commit(w.edit("rules:", "budgets: [{name: small, limit: 10, "+c.budget+"}]\nrules:")) }
			if early {
				install()
			}
			p := w.approved(w.tubs(3), "lucy")
			w.commit(w.admission(p, 1))
			w.commit(confirmed(p)...)
			w.commit(events.Adjusted{Order: p.Order, From: 750, To: c.cost, By: "lucy", Evidence: "The invoice."})
			w.now = w.now.Add(c.later)
			install()
			w.approved(w.tubs(3), "lucy")
			if _, err := verify(w.export, replay.Options{}); c.fits {
				assert.NoError(t, err, "%+v", c)
			} else {
				assert.ErrorContains(t, err, "15.00 is spent and reserved, past the 10.00 of the budget small", "%+v", c)
			}
		}
	}
}
