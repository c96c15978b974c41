package replay

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/cockroachdb/apd/v3"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
)

func (a *audit) install(e events.PolicySet) error {
	rules, err := policy.Parse([]byte(e.Source))
	switch {
	case err != nil:
		return fmt.Errorf("its source is not a policy that this release can read: %w", err)
	case e.Version != a.Policy.Version+1:
		return fmt.Errorf("version %d follows version %d", e.Version, a.Policy.Version)
	case !sameLimits(e.Limits, rules.Limits):
		return errors.New("its limits are not those that its source states")
	case e.Version > 1:
		err = cmp.Or(a.requireRole(e.By, events.Admin), a.checkChange(e, rules), a.checkWaited(e, rules))
	}
	a.rules, a.verdicts, a.hadLookups = rules, verdicts{}, a.hadLookups || rules.HasLookups()
	return cmp.Or(err, a.checkObservingEnds(e.Limits.Observe))
}

func sameLimits(x, y events.Limits) bool {
	sameBudget := func(x, y events.Budget) bool {
		return x.Name == y.Name && x.Limit == y.Limit && x.Count == y.Count && x.CountOnly == y.CountOnly && x.Beyond == y.Beyond && x.SameScope(y)
	}
	return x.Currency == y.Currency && x.Ceiling == y.Ceiling && x.AutomaticLimit == y.AutomaticLimit && x.Mandates == y.Mandates &&
		sameObservation(x.Observe, y.Observe) && slices.EqualFunc(x.Signed, y.Signed, sameNeed) && slices.Equal(x.Operators, y.Operators) && slices.EqualFunc(x.Budgets, y.Budgets, sameBudget)
}

func (a *audit) checkChange(e events.PolicySet, rules *policy.Policy) error {
	was := a.Policy.Limits
	if a.HadCost && e.Limits.Currency != was.Currency {
		return fmt.Errorf("it changes the currency from %s after an order has had a cost", was.Currency)
	}
	raised := countRaised(a.rules, rules)
	if a.format > 1 {
		raised += countEased(a.rules, rules)
	}
	if a.observesMore(e.Limits.Observe) {
		raised++
	}
	if raised > len(e.Raised) {
		return fmt.Errorf("it raises or removes %d of the limits, and declares %d", raised, len(e.Raised))
	}
	return nil
}

// countRaised counts the old limits that no new one is as tight as.
func countRaised(before, after *policy.Policy) (raised int) {
	was, next := before.Limits, after.Limits
	within := func(limit, old events.Amount) bool { return faceValue(limit, next).Cmp(faceValue(old, was)) <= 0 }
	if was.Ceiling > 0 && (next.Ceiling == 0 || !within(next.Ceiling, was.Ceiling)) {
		raised++
	}
	for _, old := range was.Budgets {
		money, count := old.CountOnly, old.Count == 0
		for _, b := range next.Budgets {
			if bindsAsLong(b, old) {
				money = money || !b.CountOnly && within(b.Limit, old.Limit)
				count = count || b.Count > 0 && b.Count <= old.Count
			}
		}
		if !money || !count || before.Relabels(after, old) {
			raised++
		}
	}
	return raised
}

// bindsAsLong reports whether a budget counts an old one's orders for no less time, and binds no fewer people.
func bindsAsLong(b, old events.Budget) bool {
	if b.WindowMS == 0 || old.WindowMS != 0 && b.WindowMS > old.WindowMS {
		b.WindowMS = old.WindowMS
	}
	return b.SameScope(old) && (b.Beyond == "" || old.Beyond != "")
}

func faceValue(amount events.Amount, in events.Limits) *apd.Decimal {
	return apd.New(int64(amount), -int32(in.Currency.Digits()))
}

func (a *audit) checkPolicyVersion(named int) error {
	if named != a.Policy.Version {
		return fmt.Errorf("it names policy %d, and policy %d is in force", named, a.Policy.Version)
	}
	return nil
}
