package decide

import (
	"slices"
	"strings"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/state"
)

// Depends is the effect of a [Band] in which more than the amount decides.
const Depends = "depends"

// Band is what becomes of an agent's new orders for a tool between two amounts, both included.
// It tells people what the rules do, and grants nothing.
type Band struct {
	Least, Most events.Amount
	// Effect is a rule's, or [Depends].
	Effect       string
	Rule, Detail string
}

// Circumstances is what bears on a track record's bands besides the policy.
type Circumstances struct{ SpotCheckWaits, Unreconciled, Observed bool }

// CircumstancesOf is quick, so that [BandsOf] may run outside the loop.
func CircumstancesOf(s *State, record state.Trust) Circumstances {
	return Circumstances{
		SpotCheckWaits: AwaitedSpotCheck(s, record) != nil, Unreconciled: s.Restores.Unreconciled,
		Observed: observes(s, &events.Proposed{Agent: record.Agent, Effect: events.Effect{Tool: record.Tool}}),
	}
}

// BandsOf covers every amount that an order could have, in order. It leaves out
// mandates, budgets and the guards against repeats.
func BandsOf(rules *policy.Policy, record state.Trust, c Circumstances) (bands []Band) {
	if !rules.HasTool(record.Tool) {
		return []Band{{Most: events.MaxAmount, Effect: policy.Deny, Detail: "The policy has no such tool."}}
	}
	bearings := rules.Bearings(record.Agent, record.Tool)
	starts, most := []events.Amount{1, rules.Limits.AutomaticLimit + 1}, events.MaxAmount
	if !rules.MayCost(record.Tool) {
		starts, most = []events.Amount{0}, 0
	}
	for _, b := range bearings {
		starts = append(starts, max(b.Least, min(b.Most, 1)), b.Most+1)
		if b.Earned != nil {
			starts = append(starts, measure(b.Earned, record).covered(b.Most)+1)
		}
	}
	slices.Sort(starts)
	for _, start := range slices.Compact(starts) {
		if start > most {
			break
		}
		band := bandAt(rules, bearings, record, c, start)
		if last := len(bands) - 1; last >= 0 {
			if bands[last].Detail == band.Detail {
				continue
			}
			bands[last].Most = start - 1
		}
		band.Least, band.Most = start, most
		bands = append(bands, band)
	}
	return bands
}

func bandAt(rules *policy.Policy, bearings []policy.Bearing, record state.Trust, c Circumstances, amount events.Amount) Band {
	matching := slices.DeleteFunc(slices.Clone(bearings), func(b policy.Bearing) bool { return amount < b.Least || amount > b.Most })
	named := func(is func(policy.Bearing) bool) (names []string) {
		for _, b := range matching {
			if is(b) {
				names = append(names, b.Rule)
			}
		}
		return names
	}
	surely := func(effect string) []string {
		return named(func(b policy.Bearing) bool { return b.Sure && b.Effect == effect && b.Earned == nil })
	}
	earned := func(b policy.Bearing) bool {
		if b.Earned == nil {
			return false
		}
		wrong, trials := record.Last(b.Earned.Window)
		return b.Earned.Covers(amount, wrong, trials)
	}
	allows := func(b policy.Bearing) bool {
		return b.Effect == policy.Allow && (b.Earned == nil || earned(b) && !c.SpotCheckWaits)
	}
	by := func(effect string, rules []string, does string) Band {
		return Band{Effect: effect, Rule: rules[0], Detail: "The rule " + strings.Join(rules, " or ") + " " + does}
	}
	unless := func(band Band, stricter []string) Band {
		if len(stricter) > 0 {
			band.Effect, band.Detail = Depends, band.Detail+", unless the rule "+strings.Join(stricter, " or ")+" matches"
		}
		band.Detail += "."
		return band
	}
	stricter := named(func(b policy.Bearing) bool { return b.Effect != policy.Allow })
	if c.Observed && !c.Unreconciled && named(func(b policy.Bearing) bool { return b.Always && b.Sure }) == nil {
		return unless(Band{Effect: policy.Allow, Detail: "The account is observing, so nobody is asked"}, named(func(b policy.Bearing) bool { return b.Always }))
	}
	if names := surely(policy.Deny); names != nil {
		return by(policy.Deny, names[:1], "denies it.")
	}
	if names := surely(policy.Ask); names != nil {
		return by(policy.Ask, names[:1], "asks for a person.")
	}
	if c.Unreconciled {
		return Band{Effect: policy.Ask, Detail: "The account was restored, so only people approve."}
	}
	if amount > rules.Limits.AutomaticLimit {
		return Band{Effect: policy.Ask, Detail: "It is over the automatic limit."}
	}
	if names := surely(policy.Allow); names != nil {
		return unless(by(policy.Allow, names[:1], "allows it, whatever the track record"), stricter)
	}
	if names := named(func(b policy.Bearing) bool { return b.Sure && allows(b) }); names != nil {
		return unless(by(policy.Allow, names[:1], "is earned for it"), stricter)
	}
	if names := named(allows); names != nil {
		return unless(by(Depends, names, "allows only the calls that it matches"), stricter)
	}
	if names := named(earned); names != nil {
		return by(policy.Ask, names[:1], "is earned for it, and waits for its spot check.")
	}
	if names := named(func(b policy.Bearing) bool { return b.Earned != nil }); names != nil {
		return by(policy.Ask, names[:1], "is not earned for it.")
	}
	return Band{Effect: policy.Ask, Detail: "No rule allows it."}
}

// Unasked is the amount up to which every order goes with nobody asked, if any does.
func Unasked(bands []Band) (most events.Amount, some bool) {
	for _, band := range bands {
		if band.Effect != policy.Allow {
			break
		}
		most, some = band.Most, true
	}
	return most, some
}
