package service

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/projections"
)

var auditing = &Caller{credential: projections.Credential{Role: events.Auditor}}

// withCustomers has an open order for each customer, of as many cents as their number.
func withCustomers(t testing.TB, customers int) *decide.State {
	rules, err := policy.Parse([]byte("operators: [lucy]\nceiling: 9\nbudgets: [{name: each, per: customer, limit: 5000}]\ntools: {pay: {labels: {customer: args.to}}}"))
	require.NoError(t, err)
	s := &decide.State{Account: state.NewAccount("shop"), Now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
	require.NoError(t, s.Apply(s.Now, events.PolicySet{Version: 1, Limits: rules.Limits}))
	for n := 1; n <= customers; n++ {
		p := events.Proposed{Order: fmt.Sprint(n)}
		p.Tool, p.Work, p.Amount, p.Labels = "pay", p.Order, events.Amount(n), map[string]string{"customer": p.Order}
		require.NoError(t, s.Apply(s.Now, p, events.Reserved{Order: p.Order, Amount: p.Amount}))
		s.Keep()
	}
	return s
}

func TestALargeBudgetIsReadInTurns(t *testing.T) {
	const customers = 2*usesAtOnce + 1
	s, turns := withCustomers(t, customers), 0
	scanned, err := auditing.scanBudgets(func(step func()) error {
		turns++
		step()
		return nil
	}, largeTallies(s), s.Now)
	require.NoError(t, err)
	require.Equal(t, 3, turns)
	shown := auditing.presentBudget(s, 1, scanned).Budgets
	require.Len(t, shown, maxLabelsShown)
	require.Equal(t, customers-maxLabelsShown, shown[maxLabelsShown-1].Unlisted)
	for i, use := range shown {
		require.Equal(t, fmt.Sprint(customers-i), use.Label)
	}

	_, err = auditing.scanBudgets(func(step func()) error {
		step()
		return context.Canceled
	}, largeTallies(s), s.Now)
	require.ErrorIs(t, err, context.Canceled)
}

// BenchmarkBudgetScan compares the reading of a budget's every value with one turn of it.
func BenchmarkBudgetScan(b *testing.B) {
	s := withCustomers(b, maxSubjectsRead)
	var turns []time.Duration
	for b.Loop() {
		_, err := auditing.scanBudgets(func(step func()) error {
			began := time.Now()
			step()
			turns = append(turns, time.Since(began))
			return nil
		}, largeTallies(s), s.Now)
		require.NoError(b, err)
	}
	slices.Sort(turns)
	b.ReportMetric(float64(turns[len(turns)/2]), "ns/turn")
}
