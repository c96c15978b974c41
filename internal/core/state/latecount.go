package state

import (
	"slices"

	"github.com/countersign-ledger/countersign/events"
)

// maxRestarts is how often changes to archived orders may make a late count start
// again, before it is done in one go.
const maxRestarts = 3

// lateCount is the counting of new budgets that another writer has installed.
type lateCount struct {
	*Precount
	restarts int
}

// FoldUncounted is [Account.Fold], but leaves a policy's new budgets to
// [Account.CountLate]. Until then they are missing from [Account.Tallies], so
// while [Account.Counting] nothing may be granted, and no snapshot taken.
func (a *Account) FoldUncounted(commit events.Commit) error {
	if !slices.ContainsFunc(commit.Events, func(e events.Event) bool { _, is := e.(events.PolicySet); return is }) {
		return a.Fold(commit)
	}
	a.late = &lateCount{}
	err := a.Fold(commit)
	a.late.Precount = NewPrecount(a.Policy.Limits.Budgets)
	return err
}

// Counting reports whether [Account.CountLate] has more to do.
func (a *Account) Counting() bool { return a.late != nil }

// CountLate counts up to so many more archived orders, and after the last puts
// the new budgets in force. Call it only after [Account.Keep].
func (a *Account) CountLate(most int) error {
	late := a.late
	if late == nil {
		return nil
	}
	if late.begun && late.revivals != a.orders.revivals {
		late.restarts++
	}
	if done, err := a.CountMore(late.Precount, most); err != nil || !done && late.restarts <= maxRestarts {
		return err
	}
	a.late = nil
	a.OfferPrecount(late.Precount)
	defer a.Keep()
	return a.setBudgets(a.Policy.Limits.Budgets)
}
