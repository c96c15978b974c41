package policy

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/events"
)

const (
	maxBudgets = 100 // every approval and admission consults each
	maxCount   = 1_000_000_000
	maxWindow  = 3660 * 24 * time.Hour
	noPeriod   = "none"
)

func (r *reader) budgets(n *node) {
	lineOf, accountZone := map[string]int{}, r.policy.Zone()
	for i, item := range n.list() {
		if i == maxBudgets {
			r.fail(item, "there are more than %d budgets; use per to give each agent or tool the same limit", maxBudgets)
		}
		b := r.budget(item, accountZone)
		if first, repeated := lineOf[b.Name]; repeated {
			r.fail(item, "the budget on line %d is also named %q; give each its own name", first, b.Name)
		}
		r.policy.Limits.Budgets, lineOf[b.Name] = append(r.policy.Limits.Budgets, b), item.line
	}
}

func (r *reader) budget(n *node, zone *time.Location) events.Budget {
	b := events.Budget{Per: "account", Period: noPeriod, CountOnly: true}
	r.fields(n, "a budget", fields{
		{"name", func(v *node) { b.Name = r.label(v) }},
		{"limit", func(v *node) { b.Limit, b.CountOnly = r.amount(v), false }},
		{"count", func(v *node) { b.Count = r.orderCount(v) }},
		{"period", func(v *node) { b.Period = r.choice(v, "day", "week", "month", noPeriod) }},
		{"zone", func(v *node) { zone = r.zone(v) }},
		{"window", func(v *node) { b.WindowMS = r.rollingWindow(v) }},
		{"tool", func(v *node) { b.Tools = sorted(r.toolGlobs(v)) }},
		{"agent", func(v *node) { b.Agents = sorted(r.globs(v)) }},
		{"per", func(v *node) { b.Per = r.per(v, b.Tools) }},
		{"beyond", func(v *node) {
			if r.choice(v, "hold", events.BeyondAsk) == events.BeyondAsk {
				b.Beyond = events.BeyondAsk
			}
		}},
	})
	r.require(n, "this budget", "name", "daily")
	if n.child("limit") == nil && n.child("count") == nil {
		r.fail(n, "this budget has no limit; add one, as in limit: 200, or a count of orders, as in count: 3")
	}
	if b.Period == noPeriod {
		b.Period = ""
		r.forbid(n, "means nothing without a period; add one, as in period: day, or remove it", "zone")
	} else {
		r.forbid(n, "takes the place of a period; keep one of the two", "window")
		b.Zone, r.policy.zone = zone.String(), cmp.Or(r.policy.zone, zone)
	}
	return b
}

func (r *reader) orderCount(n *node) int {
	most, err := strconv.Atoi(r.unambiguous(n))
	if err != nil || most < 1 || most > maxCount {
		r.fail(n, "count cannot be %.60q; write a whole number from 1 to %d with no separators, or a deny rule to allow none", n.text, maxCount)
	}
	return most
}

func (r *reader) rollingWindow(n *node) int64 {
	window := r.duration(n)
	if window < time.Second || window > maxWindow {
		r.fail(n, "window must be from 1s to %dd; leave it out to count orders for ever", maxWindow/(24*time.Hour))
	}
	return window.Milliseconds()
}

// per reads whose a budget is. A label must be one of every tool that the budget covers.
func (r *reader) per(n *node, covered events.Globs) string {
	name, box := r.text(n), r.policy.tools
	if builtin := strings.ToLower(name); slices.Contains(builtinSubjects, builtin) {
		return builtin
	}
	known, lacking := slices.Clone(builtinSubjects), ""
	for _, pattern := range slices.Sorted(slices.Values(box.patterns())) {
		t := box.entry(pattern)
		for _, l := range t.labels {
			known = append(known, l.name)
		}
		if t.label(name) == nil && box.mayGovern(t, covered) {
			lacking = cmp.Or(lacking, pattern)
		}
	}
	if known = sorted(known); !slices.Contains(known, name) {
		r.fail(n, "per cannot be %.60q; %s", n.text, suggest(name, known)+labelHint(name, known))
	} else if lacking != "" {
		r.fail(n, "this budget covers the tool %s, which has no label %s; give it one, as in labels: {%[2]s: args.%[2]s}, or keep the budget to other tools with tool", lacking, name)
	}
	return name
}

func labelHint(name string, known []string) string {
	if nearest(name, known) != "" {
		return ""
	}
	return ", or give the tools a label of that name"
}

// sorted makes two lists of the same globs equal.
func sorted(globs events.Globs) events.Globs {
	slices.Sort(globs)
	return slices.Compact(globs)
}

// requireLimit refuses a tool whose spending nothing bounds.
func (r *reader) requireLimit(tools *node) {
	limits := r.policy.Limits
	if r.err != nil || tools == nil || limits.Ceiling > 0 {
		return
	}
	for _, entry := range tools.children {
		covered := func(b events.Budget) bool { return !b.CountOnly && covers(b.Agents, "*") && covers(b.Tools, entry.key) }
		if cost := entry.child("cost"); cost != nil && !slices.ContainsFunc(limits.Budgets, covered) {
			r.fail(cost, "%s has a cost, so the policy needs a ceiling, or a budget that covers it for every agent; add one at the top, as in ceiling: 100", entry.key)
		} else if cost != nil && !slices.ContainsFunc(limits.Budgets, func(b events.Budget) bool { return covered(b) && b.Per != "work" }) {
			r.warn(cost, "only a budget for each work bounds what %s may spend, and an agent can start new work at will; add a ceiling, or a budget for each agent", entry.key)
		} else if cost != nil && !slices.ContainsFunc(limits.Budgets, func(b events.Budget) bool { return covered(b) && b.Per != "work" && b.Label() == "" }) {
			r.warn(cost, "only a budget for each value of a label bounds what %s may spend, so nothing bounds the sum; add a ceiling, or a budget for the account", entry.key)
		}
	}
}

// covers reports whether the globs plainly match every name that pattern does.
func covers(globs events.Globs, pattern string) bool {
	if !IsGlob(pattern) || len(globs) == 0 {
		return globs.Match(pattern)
	}
	return slices.ContainsFunc(globs, func(glob string) bool {
		prefix, open := strings.CutSuffix(glob, "*")
		return glob == pattern || (open && !IsGlob(prefix) && strings.HasPrefix(pattern, prefix))
	})
}
