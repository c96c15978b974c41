package decide

import (
	"cmp"
	"fmt"
	"time"

	"github.com/cockroachdb/apd/v3"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/projections"
)

// limit is the ceiling, or one budget as it bears on one proposal.
type limit struct {
	most, used events.Amount
	// tally is nil for the ceiling.
	tally   *state.Tally
	subject state.Subject
}

// passedLimit finds the first limit that a proposal is past once more is
// added: the ceiling, and then each budget. None stops what costs nothing.
func passedLimit(s *State, p *events.Proposed, more events.Amount) (limit, bool) {
	if p.Amount == 0 {
		return limit{}, false
	}
	if l := (limit{most: cmp.Or(s.Policy.Limits.Ceiling, events.MaxAmount), used: s.Totals.Used() + more}); l.used > l.most {
		return l, true
	}
	for i, tally := range s.Tallies() {
		subject, covered := tally.SubjectOf(p)
		if used := tally.Totals(subject, s.Now).Used() + more; covered && used > tally.Limit {
			return limit{most: tally.Limit, used: used, tally: &s.Tallies()[i], subject: subject}, true
		}
	}
	return limit{}, false
}

// wouldOverspend says which limit reserving a draft would pass, once the
// orders that it replaces are released. It gives no reason when the draft fits.
func wouldOverspend(s *State, draft *events.Proposed, replaced []*projections.Order) []Reason {
	more := draft.Amount
	for _, old := range replaced { // these have its agent, work and tool, and so its budgets
		if old.Status.Reserves() {
			more -= old.Amount
		}
	}
	if l, passed := passedLimit(s, draft, more); passed {
		return []Reason{{Kind: OverLimit, Amount: draft.Amount, limit: l}}
	}
	return nil
}

// overspent says which limit is passed with an order's reservation counted.
func overspent(s *State, order *projections.Order) string {
	l, passed := passedLimit(s, order.Proposed, 0)
	if !passed {
		return ""
	}
	return fmt.Sprintf("With this order, %s has spent and reserved %s %s, past %s", l.whose(), s.money(l.used), order.Currency, l.explain(s))
}

func (l limit) whose() string {
	switch {
	case l.subject.Work != "":
		return "this work"
	case l.subject.Agent != "":
		return "this agent"
	case l.subject.Tool != "":
		return "this tool"
	}
	return "the account"
}

func (l limit) explain(s *State) string {
	if l.tally == nil {
		return fmt.Sprintf("its ceiling of %s. Revoke an open order or raise the ceiling.", s.money(l.most))
	}
	advice := "Revoke an open order or raise the budget."
	if resets := l.tally.ResetsAt(s.Now); !resets.IsZero() {
		advice = fmt.Sprintf("Revoke an open order, raise the budget, or wait for the next %s at %s.", l.tally.Period, resets.Format(time.RFC3339))
	}
	return fmt.Sprintf("the %s of the budget %s. %s", s.money(l.most), l.tally.Name, advice)
}

// raisedLimits describes each limit that next raises or removes. A budget that
// counts other money than before is another budget, whatever its name.
func raisedLimits(was, next events.Limits) []string {
	var raised []string
	compare := func(what string, old, now events.Amount, kept bool) {
		if !kept {
			raised = append(raised, fmt.Sprintf("removes %s of %s", what, was.Currency.Format(old)))
		} else if exceeds(now, next.Currency, old, was.Currency) {
			raised = append(raised, fmt.Sprintf("raises %s from %s to %s", what, was.Currency.Format(old), next.Currency.Format(now)))
		}
	}
	if was.Ceiling > 0 {
		compare("the ceiling", was.Ceiling, next.Ceiling, next.Ceiling > 0)
	}
	for _, old := range was.Budgets {
		tightest, kept := events.MaxAmount, false
		for _, budget := range next.Budgets {
			if budget.SameScope(old) {
				tightest, kept = min(tightest, budget.Limit), true
			}
		}
		compare("the budget "+old.Name, old.Limit, tightest, kept)
	}
	return raised
}

// exceeds compares face values, since a new policy may change the currency.
func exceeds(a events.Amount, aIn events.Currency, b events.Amount, bIn events.Currency) bool {
	return apd.New(int64(a), -int32(aIn.Digits())).Cmp(apd.New(int64(b), -int32(bIn.Digits()))) > 0
}
