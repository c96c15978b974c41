package service

import (
	"context"

	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/state"
)

// countedPerTurn is how many archived orders are read in one turn of the loop.
const countedPerTurn = 256

// precount counts past orders for a policy's new budgets, with commits going on meanwhile.
func (c *Caller) precount(ctx context.Context, right decide.Right, rules *policy.Policy) (_ *state.Precount, err error) {
	count := state.NewPrecount(rules.Limits.Budgets)
	for done := len(rules.Limits.Budgets) == 0; !done && err == nil; {
		_, err = c.read(ctx, right, func(s *decide.State) (err error) {
			done, err = s.CountMore(count, countedPerTurn)
			return err
		})
	}
	return count, err
}
