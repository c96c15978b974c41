package audit

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/eventtext"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/internal/service"
)

// Moment is a sequence or a time. The zero Moment is the end of the log.
type Moment struct {
	Sequence uint64
	Time     time.Time
}

// State is how an account stood at a moment.
type State struct {
	client.Budget
	Account string `json:"account"`
	// Time decides the budgets' periods. It is that of the last commit, unless one was asked for.
	Time   time.Time `json:"time"`
	Policy int       `json:"policy"`
	Open   []*Order  `json:"open_orders"`
	// Mandates is those that were DRAFT or ACTIVE, oldest first.
	Mandates []OpenMandate `json:"open_mandates"`
	// PastEnd says that the log has nothing after Time, so a later export may know more.
	PastEnd bool `json:"past_end,omitzero"`
}

// StateAt rebuilds the account as it stood at a moment.
func (l Log) StateAt(at Moment) (State, error) {
	account, pastEnd := state.NewAccount(""), !at.Time.IsZero()
	chain, err := l.walk(at.Sequence, func(commit events.Commit) error {
		if !at.Time.IsZero() && commit.Time.After(at.Time) {
			pastEnd = false
			return errEnough
		}
		defer account.Trim(0)
		return account.Fold(commit)
	})
	switch {
	case err != nil:
		return State{}, err
	case chain.Hash == "":
		return State{}, fmt.Errorf("the account was not yet open at %s; give a later time", eventtext.Moment(at.Time))
	case chain.Sequence < at.Sequence:
		return State{}, fmt.Errorf("the log ends at sequence %d, before %d; give an earlier one, or export again", chain.Sequence, at.Sequence)
	}
	now := cmp.Or(at.Time, chain.Time).UTC()
	return State{
		Budget: service.BudgetAt(account, chain.Sequence, now), Account: chain.Account, Time: now,
		Policy: account.Policy.Version, Open: openOrders(account), Mandates: openMandates(account, now), PastEnd: pastEnd,
	}, nil
}

func openOrders(account *state.Account) []*Order {
	var list []*Order
	rules := parsedOnce(account.Policy.Source)
	for _, open := range slices.SortedFunc(account.OpenOrders(), state.ByAge) {
		order := newOrder(*open.Proposed, open.CreatedAt, rules())
		order.take(open)
		list = append(list, order)
	}
	return list
}
