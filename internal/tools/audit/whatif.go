package audit

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/core/state"
)

// What may first become of an intent.
const (
	refused    = "refused"
	denied     = "denied"
	overBudget = "over_budget"
	asked      = "asked"
	automatic  = "automatic"
	mandated   = "mandate"
)

// finding is what first became of an intent, under one policy.
type finding struct {
	outcome, approvers, why string
	amount                  events.Amount
	// failures are the conditions that could not be evaluated.
	failures []string
}

// retrial folds a log twice: as it was, and with the candidate as its only policy.
type retrial struct {
	real, supposed              *decide.State
	report                      WhatIf
	imported, private, mandates int
	// failed counts the proposals on which a condition failed, and failure is the first.
	failed  int
	failure string
}

// WhatIf puts each proposal of a period to another policy, with the records,
// spending and time of its moment. Both sides are what the rules make of it, observing or not.
func (l Log) WhatIf(candidate *policy.Policy, proposed Period) (WhatIf, error) {
	r := &retrial{
		real:     &decide.State{Account: state.NewAccount("")},
		supposed: &decide.State{Account: state.NewAccount(""), Rules: candidate, MaxOpen: math.MaxInt, Hypothetical: true},
	}
	end, err := l.walk(0, func(commit events.Commit) error { return r.follow(commit, proposed.holds(commit.Time)) })
	if err != nil {
		return WhatIf{}, err
	}
	return r.finish(end.Sequence), nil
}

// follow folds a commit, and if it is wanted tries each of its proposals again.
func (r *retrial) follow(commit events.Commit, wanted bool) error {
	r.real.Now, r.supposed.Now = commit.Time, commit.Time
	for i, event := range commit.Events {
		err := fold(r.real, event)
		if p, ok := event.(events.Proposed); ok && wanted && err == nil {
			err = r.retry(p, decide.VerdictIn(p, commit.Events[i+1:]))
		}
		if err = cmp.Or(err, r.foldSupposed(event)); err != nil {
			return err
		}
	}
	return nil
}

func (r *retrial) foldSupposed(event events.Event) error {
	switch e := event.(type) {
	case events.Proposed:
		event = r.relabelled(e)
	case events.PolicySet:
		limits := r.supposed.Rules.Limits
		limits.Observe = events.Observation{} // the question is what its rules would do
		event = events.PolicySet{Version: e.Version, Source: r.supposed.Rules.Source, Limits: limits}
	case events.MandateProposed:
		return r.supposeMandate(e)
	}
	return fold(r.supposed, event)
}

// relabelled gives a past order the candidate's labels, so that its budgets count it.
func (r *retrial) relabelled(p events.Proposed) events.Proposed {
	rules := r.supposed.Rules
	if !slices.ContainsFunc(rules.Limits.Budgets, func(b events.Budget) bool { return b.Label() != "" }) {
		return p
	}
	p.Labels = nil
	if intent, err := intentOf(rules, p, decide.Intent{Work: p.Work}); err == nil {
		p.Labels = rules.LabelsOf(intent.Intent, r.supposed.Record)
	}
	return p
}

func fold(s *decide.State, event events.Event) error {
	err := s.Apply(s.Now, event)
	s.Keep()
	s.Trim(0)
	return err
}

func (r *retrial) retry(p events.Proposed, was decide.Verdict) error {
	if currency := r.supposed.Rules.Limits.Currency; p.Amount > 0 && p.Currency != currency {
		return fmt.Errorf("the policy is in %s, and the log has orders in %s; set its currency to %[2]s", currency, p.Currency)
	}
	if p.Imported.By != "" {
		r.imported++
		return nil
	}
	if err := r.real.Compile(); err != nil {
		return err
	}
	would, err := r.suppose(p)
	if reason, ok := errors.AsType[*refusal.Error](err); ok {
		if unread, lacks := errors.AsType[*decide.UnreadError](err); lacks {
			reason = refusal.New(refusal.CheckFailed, "The log does not have the record %q as this policy would fetch it.", unread.Keys[0])
		}
		if reason.Code == refusal.Unavailable { // the policy wants a value that the log has only as a hash
			r.private++
			return nil
		}
		would, err = finding{outcome: refused, why: reason.Detail, amount: p.Amount}, nil
	}
	if len(would.failures) > 0 {
		r.failed, r.failure = r.failed+1, cmp.Or(r.failure, would.failures[0])
	}
	if err == nil {
		r.report.add(p, r.real.Now, findingOn(r.real, p, was), would, r.supposed.Rules.Limits.Currency)
	}
	return err
}

// suppose proposes the intent again by the ledger's own rules, and takes it all back.
func (r *retrial) suppose(p events.Proposed) (finding, error) {
	s := r.supposed
	defer s.Undo(s.Mark())
	// An operator's edit needs neither the agent's credential nor its lease.
	work := s.Work(p.Agent, p.Work)
	agent := events.TokenIssued{ID: "what-if", Name: p.Agent, Role: events.Agent}
	lease := events.WorkLeased{Agent: p.Agent, Work: p.Work, Generation: work.Generation, ExpiresAt: s.Now.AddDate(0, 0, 1)}
	intent, err := intentOf(s.Rules, p, decide.Intent{Work: p.Work, Call: "what-if-" + p.Order, Generation: work.Generation, Described: p.Machine, MaybeRetry: p.MaybeRetry})
	if err = cmp.Or(err, s.Apply(s.Now, agent, lease)); err != nil {
		return finding{}, err
	}
	intent.Draw = decide.Supposing(p.Earned.SpotCheck)
	id, list, err := decide.Propose(s, decide.Actor(agent.ID), intent)
	if err = cmp.Or(err, s.Apply(s.Now, list...)); err != nil {
		return finding{}, err
	}
	again := *s.Order(id).Proposed
	at := slices.IndexFunc(list, func(e events.Event) bool { return e.Type() == again.Type() })
	verdict := decide.VerdictIn(again, list[at+1:])
	// Nothing approves an edit or a changed tool by itself, and a private repeat is known only by a keyed hash.
	if verdict.Basis != "" && (p.Editor != "" || p.Definition.Changed() || p.IntentHash != "" && p.Earlier != "") {
		verdict, again.Why = decide.Verdict{}, p.Why
	}
	would := findingOn(s, again, verdict)
	would.failures = again.Ruling.Errors
	return would, nil
}

func intentOf(rules *policy.Policy, p events.Proposed, intent decide.Intent) (_ decide.Intent, err error) {
	if p.Private.IsZero() {
		hash := func(value events.JSON) string { return policy.HashPrefix + events.Hash([]byte(value)) }
		return decide.ReadIntent(rules, hash, p.Agent, p.Tool, []byte(p.Intent), intent)
	}
	intent.Intent, err = policy.RestoreIntent(&p)
	return intent, err
}

func findingOn(s *decide.State, p events.Proposed, verdict decide.Verdict) finding {
	switch {
	case verdict.Denial != nil:
		return finding{outcome: denied, why: "The rule " + p.Ruling.Rule + " denies it.", amount: p.Amount}
	case verdict.Basis == events.BasisMandate:
		return finding{outcome: mandated, why: "Mandate " + verdict.Mandate + " covers it.", amount: p.Amount}
	case verdict.Basis != "":
		return finding{outcome: automatic, why: "The rule " + p.Ruling.Rule + " allows it.", amount: p.Amount}
	}
	if hold := decide.HoldOf(s, s.Order(p.Order)); hold.Code == decide.HoldOverBudget {
		return finding{outcome: overBudget, approvers: needs(p.Ruling), why: hold.Detail, amount: p.Amount}
	}
	return finding{outcome: asked, approvers: needs(p.Ruling), why: p.Why, amount: p.Amount}
}
