package policy

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/countersign-ledger/countersign/events"
)

// The effects of a rule, from the strongest to the weakest.
const (
	Deny  = "deny"
	Ask   = "ask"
	Allow = "allow"
)

var strength = map[string]int{Deny: 3, Ask: 2, Allow: 1}

const (
	maxRules     = 500  // a ruling names each that matched, and must fit in a commit
	maxApprovers = 1000 // far more than any team, and exact in every JSON reader
	maxRuleError = 200  // characters, since a ruling must fit in a commit
)

type rule struct {
	name, effect, message string
	tools, agents         events.Globs
	// least and most bound the amount, and are both included.
	least, most events.Amount
	when        *expression
	approvers   int
	from        []string
	earned      *Earned
	eachTime    bool
	signed      bool
	// restsOn has the kinds of stored record that bear on a signed rule.
	restsOn []string
	reach   Reach
	line    int
}

// Verdict is what the rules make of a proposal. Its Policy is left at zero.
type Verdict struct {
	events.Ruling
	// Message is the deciding rule's.
	Message string
	// Earnable lists the earned rules whose other conditions hold. They have no
	// part in the Ruling, since only the agent's track record can make them match.
	Earnable []*Earned
	// InDoubt says that a deny rule could match once the call runs, so only a person may approve.
	InDoubt bool
}

// Judge applies the rules: deny wins over ask, and ask over allow, wherever
// they stand in the file. Among equals the first decides, and no match means
// ask. Each command of a shell line is judged so, and the strictest decides.
// The automatic limit is not its concern.
func (p *Policy) Judge(pr *Proposal, records Records, now time.Time) Verdict {
	verdict, strongest := Verdict{Ruling: events.Ruling{Effect: Ask}}, 0
	s, call := p.scopeOf(pr, records, now), p.callOf(pr)
	for i := range p.rules {
		r := &p.rules[i]
		matched, err := r.matches(s)
		if err != nil {
			matched = r.effect != Allow
			verdict.Errors = append(verdict.Errors, fmt.Sprintf("%s: %s", r.name, clip(err.Error(), maxRuleError)))
		}
		doubted := len(r.restsOn) > 0 && p.asAccepted(r, matched, pr, records, now)
		if !matched && !doubted || !call.takes(r) {
			continue
		}
		if r.earned != nil {
			verdict.Earnable = append(verdict.Earnable, r.earned)
			continue
		}
		verdict.Matched = append(verdict.Matched, r.name)
		if r.approvers > 1 || len(r.from) > 0 || r.signed {
			verdict.Needs = append(verdict.Needs, r.need())
		}
		if (r.eachTime || doubted) && verdict.EachTime == "" {
			verdict.EachTime = r.name
		}
		if strength[r.effect] > strongest {
			verdict.Effect, verdict.Rule, verdict.Message, strongest = r.effect, r.name, r.message, strength[r.effect]
		}
		if doubted && verdict.Effect == Ask {
			verdict.Message = doubtedRecords(r.name)
		}
	}
	return call.conclude(verdict)
}

func (r rule) matches(s *scope) (bool, error) {
	if s.amount < r.least || s.amount > r.most || !r.tools.Match(s.tool) || !r.agents.Match(s.agent) {
		return false, nil
	}
	if r.when == nil {
		return true, nil
	}
	return r.when.holds(s)
}

func (r *reader) rules(n *node) {
	lineOf := map[string]int{}
	for i, item := range n.list() {
		if i == maxRules {
			r.fail(item, "there are more than %d rules; combine some with lists, globs or records", maxRules)
		}
		read := r.rule(item)
		if first, repeated := lineOf[read.name]; repeated {
			r.fail(item, "the rule on line %d is also named %q; give each its own name", first, read.name)
		}
		r.policy.rules, lineOf[read.name] = append(r.policy.rules, read), item.line
	}
}

func (r *reader) rule(n *node) rule {
	read := rule{most: events.MaxAmount, approvers: 1, line: n.line}
	r.fields(n, "a rule", fields{
		{"name", func(v *node) { read.name = r.label(v) }},
		{"effect", func(v *node) { read.effect = r.choice(v, Deny, Ask, Allow) }},
		{"tool", func(v *node) { read.tools = r.toolGlobs(v) }},
		{"agent", func(v *node) { read.agents = r.globs(v) }},
		{"command", func(v *node) { r.reach(v, &read) }},
		{"file", func(v *node) { r.reach(v, &read) }},
		{"options", func(v *node) { r.reach(v, &read) }},
		{"unless", func(v *node) { r.reach(v, &read) }},
		{"directories", func(v *node) {
			read.reach.noDirectory = !r.boolean(v)
			r.require(n, "a rule with directories", "file", `"./**"`)
		}},
		{"over", func(v *node) { read.least = r.amount(v) + 1 }},
		{"up_to", func(v *node) { read.most = r.amount(v) }},
		{"when", func(v *node) { read.when = r.expression(v, asRule) }},
		{"from", func(v *node) { read.from = r.from(v) }},
		{"approvers", func(v *node) { read.approvers = r.approvers(v, read.from) }},
		{"each_time", func(v *node) { read.eachTime = r.boolean(v) }},
		{"signed", func(v *node) { read.signed = r.boolean(v) }},
		{"message", func(v *node) { read.message = r.message(v) }},
		{"earned", func(v *node) { read.earned = r.earned(v, read) }},
	})
	r.require(n, "this rule", "name", "small-orders")
	r.require(n, "this rule", "effect", Ask)
	if read.least > read.most {
		r.fail(n, "no amount can match rule %q; make over less than up_to", read.name)
	}
	if read.effect != Ask {
		r.forbid(n, "belongs to ask rules only; remove it, or write effect: ask", "approvers", "from", "each_time", "signed")
	}
	if read.effect != Allow {
		r.forbid(n, "belongs to allow rules only; remove it, or write effect: allow", "options", "directories")
	}
	r.warnIfIdle(n, read)
	return read
}

func (r *reader) from(n *node) []string {
	names, operators := r.operators(n), r.policy.Limits.Operators
	for i, name := range names {
		if !slices.Contains(operators, name) {
			r.fail(n.list()[i], "%q is not one of the operators; %s", name, suggest(name, operators))
		}
	}
	if len(names) == 0 {
		r.fail(n, "from names nobody; give a name, or remove it to let any operator approve")
	}
	slices.Sort(names)
	return names
}

// approvers accepts more than there are operators, so that nothing stands in
// the way of removing a person.
func (r *reader) approvers(n *node, from []string) int {
	wanted, err := strconv.Atoi(r.unambiguous(n))
	switch operators := len(r.policy.Limits.Operators); {
	case err != nil || wanted < 1 || wanted > maxApprovers:
		r.fail(n, "approvers cannot be %.60q; write a whole number from 1 to %d, and name people with from", n.text, maxApprovers)
	case len(from) > 0 && wanted > len(from):
		r.fail(n, "%d approvers are needed but from names %d; lower approvers or add names", wanted, len(from))
	case wanted > operators:
		r.warn(n, "this rule needs %s but the policy has %s, so its orders cannot be approved; add operators or lower approvers",
			count(wanted, "approver"), count(operators, "operator"))
	}
	return wanted
}

// warnIfIdle points out an allow rule that the automatic limit overrides.
func (r *reader) warnIfIdle(n *node, read rule) {
	if r.err != nil || read.effect != Allow || read.most == 0 || r.policy.Limits.AutomaticLimit > 0 {
		return
	}
	if r.policy.tools.mayCost(read.tools) {
		r.warn(n, "rule %q allows a tool that has a cost, but automatic_limit is 0, so a person is still asked; raise automatic_limit to let it act", read.name)
	}
}

// toolGlobs refuses a pattern that no tool can match, since a deny rule with
// a misspelt tool would guard nothing.
func (r *reader) toolGlobs(n *node) events.Globs {
	globs, box := r.globs(n), r.policy.tools
	for i, pattern := range globs {
		if r.err == nil && !box.reaches(pattern) {
			r.fail(n.list()[i], "no entry under tools matches %q; %s", pattern, suggest(pattern, box.patterns()))
		}
	}
	return globs
}

// reaches assumes that any two globs may have a name in common.
func (b toolbox) reaches(pattern string) bool {
	if !IsGlob(pattern) {
		return b.find(pattern) != nil
	}
	return len(b.globs) > 0 || slices.ContainsFunc(b.patterns(), events.Globs{pattern}.Match)
}
