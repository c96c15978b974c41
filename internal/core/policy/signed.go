package policy

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"cel.dev/cel-go/common/ast"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/state"
)

// anyKind stands for a kind of record that an expression works out.
const anyKind = "*"

func (r rule) need() events.Need {
	return events.Need{Rule: r.name, Approvers: r.approvers, From: slices.Clone(r.from), Signed: r.signed}
}

// noteSigned lists among the limits the rules whose approvers may have to sign, and finds the records on which each rests.
func (r *reader) noteSigned(root *node) {
	p := r.policy
	signed := slices.DeleteFunc(slices.Clone(p.rules), func(asks rule) bool { return !asks.signed })
	if r.err != nil || len(signed) == 0 {
		return
	}
	for i := range p.rules {
		asks, n := &p.rules[i], root.child("rules").list()[i]
		if asks.signed || (asks.approvers > 1 || len(asks.from) > 0) && slices.ContainsFunc(signed, asks.mayMeet) {
			p.Limits.Signed = append(p.Limits.Signed, asks.need())
			asks.restsOn = p.kindsBearingOn(asks)
		}
		if asks.signed && len(asks.agents) > 0 {
			r.warn(n, "rule %q is signed for some agents only, and an admin can make a token for any other; remove agent to bind them all", asks.name)
		}
		if len(p.Notify) == 0 && asks.name == signed[0].name {
			r.warn(n, "rule %q is signed but there is no notify entry, so only the inbox tells operators of a new passkey or a weaker policy", asks.name)
		}
	}
}

// mayMeet reports whether two rules could match one order, by their amounts and
// tools. Its answers are in the limits of logged policies, so they may never change.
func (r rule) mayMeet(other rule) bool {
	apart := func(names, globs events.Globs) bool {
		return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return IsGlob(name) || globs.Match(name) })
	}
	return r.least <= other.most && other.least <= r.most && !apart(r.tools, other.tools) && !apart(other.tools, r.tools)
}

// kindsBearingOn lists the kinds of stored record that could take an order out
// of a rule, or into a mandate at a lower price.
func (p *Policy) kindsBearingOn(r *rule) (kinds []string) {
	priced := r.least > 0 || r.most < events.MaxAmount || r.when != nil || p.Limits.Mandates.TTL > 0 && !r.eachTime
	for _, pattern := range p.tools.patterns() {
		t, read := p.tools.entry(pattern), []*expression{r.when}
		if !p.tools.mayGovern(t, r.tools) {
			continue
		}
		if t.cost != nil && priced {
			read = append(read, t.cost.price.expression, t.cost.quantity.expression)
		}
		for _, e := range slices.DeleteFunc(read, func(e *expression) bool { return e == nil }) {
			kinds = append(kinds, kindsIn(e.outline())...)
			for _, f := range t.fillsRead(e) {
				kinds = append(kinds, kindsIn(f.value.outline())...)
			}
		}
	}
	slices.Sort(kinds)
	return slices.DeleteFunc(slices.Compact(kinds), func(kind string) bool { return p.SourceOf(kind) != nil })
}

func kindsIn(e ast.Expr) (kinds []string) {
	parts := operands(e)
	if strings.TrimPrefix(function(e), ".") == "record" && len(parts) > 0 {
		kind, fixed := textLiteral(parts[0])
		if kinds = []string{kind}; !fixed {
			kinds[0] = anyKind
		}
	}
	for _, part := range parts {
		kinds = append(kinds, kindsIn(part)...)
	}
	return kinds
}

// SignedRestsOn reports whether writing a record of a kind could get an order round a signed rule.
func (p *Policy) SignedRestsOn(kind string) bool {
	return slices.ContainsFunc(p.rules, func(r rule) bool { return slices.Contains(r.restsOn, kind) || slices.Contains(r.restsOn, anyKind) })
}

// MayAnswerSigned reports whether a mandate could cover an order that a signed rule matches.
func (p *Policy) MayAnswerSigned(terms *events.Terms) bool {
	most := terms.Total
	if terms.Each > 0 {
		most = min(most, terms.Each)
	}
	return slices.ContainsFunc(p.rules, func(r rule) bool {
		return r.signed && !r.eachTime && r.least <= most && slices.ContainsFunc(terms.Covers, func(c events.Covered) bool {
			t := p.tools.entry(c.Tool)
			return t != nil && p.tools.mayGovern(t, r.tools)
		})
	})
}

// asAccepted puts a proposal to a signed rule again, with its records as operators
// last accepted them. It reports whether a write since then may have taken the
// order out of the rule, or has lowered the price of one that the rule matches.
func (p *Policy) asAccepted(r *rule, matched bool, pr *Proposal, records Records, now time.Time) (doubted bool) {
	t := p.tools.find(pr.Tool)
	if t == nil || records == nil || !r.tools.Match(pr.Tool) || !r.agents.Match(pr.agent) {
		return false
	}
	written := false
	accepted := func(kind, name string) (events.JSON, bool) {
		if p.SourceOf(kind) == nil {
			if value, differs := records(state.AcceptedKind(kind), name); differs {
				written = true
				return value, value != state.NoRecord
			}
		}
		return records(kind, name)
	}
	i := pr.intent
	then := &Proposal{agent: pr.agent, args: i.args, seen: i.Arguments, meter: pr.meter, Effect: events.Effect{Tool: i.Tool, Arguments: i.Arguments}}
	_ = t.fill(then, p.scopeOf(then, accepted, now)) // a price or a condition that needs a failed fill fails too
	var err error
	if then.Amount, err = t.cost.amount(p.scopeOf(then, accepted, now), pr.Currency); err != nil {
		return true
	}
	matchedThen, err := r.matches(p.scopeOf(then, accepted, now))
	if matched {
		return then.Amount > pr.Amount
	}
	// A condition on the time is remembered with today's records alone, so it is taken to match.
	return written && (matchedThen || err != nil || r.when != nil && r.when.readsClock)
}

func doubtedRecords(rule string) string {
	return fmt.Sprintf("A record that bears on the price or condition of the rule %s has been written since operators last accepted the records, so check the amount.", rule)
}
