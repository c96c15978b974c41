package service

import (
	"context"
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/store/projector"
)

const maxSpendingDays = 366

// Spending is what was spent on each of some days, which end with today.
type Spending struct {
	Zone string
	Days []Day
}

// Day is the orders confirmed on one date, and what they cost.
type Day struct {
	// Date is noon of that day, in the zone. Some days have no midnight.
	Date   time.Time
	Amount string
	// Share is of the largest amount among the days.
	Share  float64
	Orders int
}

// Spending counts days in the account's zone.
func (c *Caller) Spending(ctx context.Context, days int) (Spending, error) {
	var limits events.Limits
	var now time.Time
	sequence, err := c.read(ctx, decide.ToReadAll, func(s *decide.State) error {
		limits, now = s.Policy.Limits, s.Now.In(s.Rules.Zone())
		return nil
	})
	if err != nil {
		return Spending{}, err
	}
	if days < 1 || days > maxSpendingDays {
		return Spending{}, refusal.New(refusal.InvalidRequest, "days is %d. Give a number from 1 to %d.", days, maxSpendingDays)
	}
	waiting, cancel := context.WithTimeout(ctx, viewPatience)
	defer cancel()
	quarters, err := c.tenant.Views.Spending(waiting, sequence, now.AddDate(0, 0, -days-1))
	if err != nil {
		return Spending{}, viewsFailed(err)
	}
	return Spending{Zone: now.Location().String(), Days: byDay(quarters, now, days, limits.Currency)}, nil
}

func byDay(quarters []projector.Quarter, today time.Time, count int, currency events.Currency) []Day {
	days, amounts, index := make([]Day, count), make([]events.Amount, count), map[string]int{}
	for i := range days {
		days[i].Date = time.Date(today.Year(), today.Month(), today.Day()-count+1+i, 12, 0, 0, 0, today.Location())
		index[days[i].Date.Format(time.DateOnly)] = i
	}
	for _, quarter := range quarters {
		if i, shown := index[quarter.Start.In(today.Location()).Format(time.DateOnly)]; shown {
			amounts[i] += quarter.Cost
			days[i].Orders += quarter.Orders
		}
	}
	largest := slices.Max(amounts)
	for i, amount := range amounts {
		days[i].Amount, days[i].Share = currency.Format(amount), share(amount, largest)
	}
	return days
}
