package policy

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/events"
)

const (
	maxBudgets = 100 // every approval and admission consults each
	noPeriod   = "none"
	utc        = "UTC"
)

func (r *reader) budgets(n *node) {
	lineOf := map[string]int{}
	for i, item := range n.list() {
		if i == maxBudgets {
			r.fail(item, "there are more than %d budgets; use per to give each agent or tool the same limit", maxBudgets)
		}
		b := r.budget(item)
		if first, repeated := lineOf[b.Name]; repeated {
			r.fail(item, "the budget on line %d is also named %q; give each its own name", first, b.Name)
		}
		r.policy.Limits.Budgets, lineOf[b.Name] = append(r.policy.Limits.Budgets, b), item.line
	}
}

func (r *reader) budget(n *node) events.Budget {
	b := events.Budget{Per: "account", Period: noPeriod}
	r.fields(n, "a budget", fields{
		{"name", func(v *node) { b.Name = r.label(v) }},
		{"limit", func(v *node) { b.Limit = r.amount(v) }},
		{"per", func(v *node) { b.Per = r.choice(v, "account", "agent", "tool", "work") }},
		{"period", func(v *node) { b.Period = r.choice(v, "day", "week", "month", noPeriod) }},
		{"zone", func(v *node) { b.Zone = r.zone(v) }},
		{"tool", func(v *node) { b.Tools = sorted(r.toolGlobs(v)) }},
		{"agent", func(v *node) { b.Agents = sorted(r.globs(v)) }},
	})
	r.require(n, "this budget", "name", "daily")
	r.require(n, "this budget", "limit", "200")
	if b.Period == noPeriod {
		b.Period = ""
		r.forbid(n, "means nothing without a period; add one, as in period: day, or remove it", "zone")
	} else {
		b.Zone = cmp.Or(b.Zone, utc)
	}
	return b
}

// sorted makes two lists of the same globs equal.
func sorted(globs events.Globs) events.Globs {
	slices.Sort(globs)
	return slices.Compact(globs)
}

// ianaName keeps out the files, such as localtime, that only some hosts have
// among their zones.
var ianaName = regexp.MustCompile(`^[A-Z][\w+-]*(/[A-Z][\w+-]*)*$`)

func (r *reader) zone(n *node) string {
	name := r.text(n)
	if strings.EqualFold(name, utc) {
		return utc
	}
	if ianaName.MatchString(name) && name != "Local" {
		if _, err := time.LoadLocation(name); err == nil {
			return name
		}
	}
	r.fail(n, "%.60q is not a time zone that every host knows; write an IANA name with its capitals, as in Europe/London or America/New_York", name)
	return ""
}

// requireLimit refuses a tool whose spending nothing bounds.
func (r *reader) requireLimit(tools *node) {
	limits := r.policy.Limits
	if r.err != nil || tools == nil || limits.Ceiling > 0 {
		return
	}
	for _, entry := range tools.children {
		covered := func(b events.Budget) bool { return covers(b.Agents, "*") && covers(b.Tools, entry.key) }
		if cost := entry.child("cost"); cost != nil && !slices.ContainsFunc(limits.Budgets, covered) {
			r.fail(cost, "%s has a cost, so the policy needs a ceiling, or a budget that covers it for every agent; add one at the top, as in ceiling: 100", entry.key)
		} else if cost != nil && !slices.ContainsFunc(limits.Budgets, func(b events.Budget) bool { return covered(b) && b.Per != "work" }) {
			r.warn(cost, "only a budget for each work bounds what %s may spend, and an agent can start new work at will; add a ceiling, or a budget for each agent", entry.key)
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
