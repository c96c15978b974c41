package policy

import (
	"slices"
	"time"
)

// Reminders says when a question that nobody has answered is put again. Both
// times run from when it was asked, and zero is never. They give nobody authority.
type Reminders struct {
	After         time.Duration
	EscalateAfter time.Duration
	EscalateTo    []string
}

// Overdue is what an unanswered question is owed, once each.
type Overdue struct {
	Remind bool
	// EscalateTo names the operators to whom it is escalated, if it is.
	EscalateTo []string
}

// At says what a question of some age is owed.
func (r Reminders) At(age time.Duration) Overdue {
	due := Overdue{Remind: r.After > 0 && age >= r.After}
	if age >= r.EscalateAfter {
		due.EscalateTo = r.EscalateTo
	}
	return due
}

// First is the least age at which anything is owed, or zero if nothing ever is.
func (r Reminders) First() time.Duration {
	if r.After == 0 || r.EscalateAfter == 0 {
		return r.After + r.EscalateAfter
	}
	return min(r.After, r.EscalateAfter)
}

func (r *reader) remindAfter(n *node) {
	r.policy.Reminders.After = r.beforeExpiry(n, n.key)
	r.warnIfUnheard(n)
}

func (r *reader) escalate(n *node) {
	reminders := &r.policy.Reminders
	r.fields(n, "escalate", fields{
		{"after", func(v *node) { reminders.EscalateAfter = r.beforeExpiry(v, "escalate") }},
		{"to", func(v *node) { reminders.EscalateTo = r.escalateTo(v) }},
	})
	r.require(n, "escalate", "after", "12h")
	r.require(n, "escalate", "to", "[ana]")
	r.warnIfUnheard(n)
}

func (r *reader) beforeExpiry(n *node, what string) time.Duration {
	after := r.duration(n)
	if after >= r.policy.QuestionTTL {
		r.fail(n, "%s would never act, since a question expires after %gh; give a shorter time, or a longer question_ttl", what, r.policy.QuestionTTL.Hours())
	}
	return after
}

func (r *reader) escalateTo(n *node) []string {
	names, operators := r.operators(n), r.policy.Limits.Operators
	for i, name := range names {
		if !slices.Contains(operators, name) {
			r.fail(n.list()[i], "%q is not one of the operators, and so could not approve; %s", name, suggest(name, operators))
		}
	}
	if len(names) == 0 {
		r.fail(n, "to names nobody; give an operator's name, or remove escalate")
	}
	for _, rule := range r.policy.rules {
		if len(rule.from) > 0 && !slices.ContainsFunc(names, func(name string) bool { return slices.Contains(rule.from, name) }) {
			r.warn(n, "nobody that escalate names may approve under the rule %q, so its questions are not escalated; add one of them to its from", rule.name)
		}
	}
	return names
}

func (r *reader) warnIfUnheard(n *node) {
	if len(r.policy.Notify) == 0 {
		r.warn(n, "%s reaches nobody, since there is no channel; add one under notify", n.key)
	}
}
