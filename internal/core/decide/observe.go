package decide

import (
	"fmt"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/projections"
)

// Observing returns what the account observes now, which may be nothing.
func Observing(s *State) events.Observation { return inForce(s, s.Policy.Limits.Observe) }

// inForce is zero for an observation whose time has passed, or that a restore ended.
func inForce(s *State, o events.Observation) events.Observation {
	if !s.Now.Before(o.Until) || o.Until.Equal(s.ObservingCutShort) {
		return events.Observation{}
	}
	return o
}

func observes(s *State, p *events.Proposed) bool {
	o := Observing(s)
	return !o.IsZero() && o.Tools.Match(p.Tool) && o.Agents.Match(p.Agent)
}

// underObservation approves a new order that no rule or mandate has. It answers
// none of the guards, and passes no limit.
func underObservation(s *State, draft *events.Proposed, ruled Verdict, guards []Reason, replaced []*projections.Order) Verdict {
	if ruled.Basis != "" || !observes(s, draft) {
		return ruled
	}
	var why string
	switch {
	case len(guards) > 0:
		why = "only a person can answer the reason that is given first"
	case draft.Ruling.EachTime != "":
		why = fmt.Sprintf("the rule %s asks each time", draft.Ruling.EachTime)
	case signedRule(draft.Ruling.Needs) != "":
		why = fmt.Sprintf("the rule %s needs signatures", signedRule(draft.Ruling.Needs))
	case len(wouldOverspend(s, draft, replaced)) > 0:
		why = "that passes no budget or ceiling"
	default:
		draft.Earned.Draw, draft.Earned.SpotCheck = 0, false // the same draw comes round once a person can be asked
		if ruled.Denial != nil {
			return Verdict{Basis: events.BasisObserved, Would: policy.Deny, WouldWhy: s.explain(*ruled.Denial)}
		}
		return Verdict{Basis: events.BasisObserved, Would: policy.Ask, WouldWhy: s.explain(ruled.Reasons...)}
	}
	if ruled.Denial == nil {
		ruled.Reasons = append(ruled.Reasons, Reason{Kind: NotObserved, Message: "The account is observing, but " + why + "."})
	}
	return ruled
}

// observed reports whether observing is an order's authority, and still is.
func (r *recheck) observed() bool {
	return r.order.Basis == events.BasisObserved && observes(r.State, r.order.Proposed) && r.verdict.EachTime == "" && signedRule(r.verdict.Needs) == ""
}

func (r *recheck) stillObserved() string {
	if r.order.Basis != events.BasisObserved || r.observed() {
		return ""
	}
	why := "observing has ended for it"
	switch {
	case !observes(r.State, r.order.Proposed):
	case r.verdict.EachTime == "":
		why = fmt.Sprintf("the rule %s needs signatures", signedRule(r.verdict.Needs))
	default:
		why = fmt.Sprintf("the rule %s asks each time", r.verdict.EachTime)
	}
	return "It was approved only because the account was observing, and " + why + ". Approve it if it should still go." + r.otherwise()
}

func raisedObserving(s *State, next events.Observation) []string {
	was, now := Observing(s), inForce(s, next)
	switch {
	case now.IsZero():
		return nil
	case was.IsZero():
		return []string{"starts observing " + scopeOf(now)}
	case now.Until.After(was.Until) || !includes(was.Tools, now.Tools) || !includes(was.Agents, now.Agents):
		return []string{"widens observing to " + scopeOf(now)}
	}
	return nil
}

func scopeOf(o events.Observation) string {
	some := func(noun string, globs events.Globs) string {
		if includes(globs, nil) {
			return "every " + noun
		}
		return "the " + noun + " " + strings.Join(globs, " or ")
	}
	return fmt.Sprintf("%s of %s until %s", some("tool", o.Tools), some("agent", o.Agents), o.Until.Format(time.RFC3339))
}

// ObservingNotice is what every surface says of an observation, or nothing if there is none.
func ObservingNotice(o events.Observation) string {
	if o.IsZero() {
		return ""
	}
	return "The account is observing " + scopeOf(o) + ". Calls that the rules would ask about or deny go ahead with nobody asked. Limits still bind."
}

// WouldHave says what the rules would have done with an order that observing approved.
func WouldHave(order *projections.Order) string {
	for _, a := range order.Approvals {
		switch a.Would {
		case policy.Ask:
			return "It was approved only because the account was observing. Otherwise a person would have been asked. " + a.Why
		case policy.Deny:
			return "It was approved only because the account was observing. Otherwise it would have been denied. " + a.Why
		}
	}
	return ""
}
