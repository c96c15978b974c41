package replay

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/projections"
)

const longestObserving = 30 * 24 * time.Hour

// whyNotObserving is nil for an observation that is in force now.
func (a *audit) whyNotObserving(o events.Observation) error {
	switch {
	case o.Until.IsZero():
		return errors.New("the policy observes nothing")
	case !o.Until.After(a.now):
		return fmt.Errorf("observing ended at %s", stamp(o.Until))
	case o.Until.Equal(a.restores.observedUntil):
		return errors.New("a restore ended observing")
	}
	return nil
}

// checkObservedApproval covers what holds only as the order is made. The
// reservation that must follow is checked like an admission.
func (a *audit) checkObservedApproval(order *projections.Order, e events.Approved) error {
	switch made, _ := a.previous.(events.Proposed); {
	case made.Order != order.ID || order.Editor != "":
		return errors.New("observing approves only an agent's own proposal, and only as it is made")
	case e.By != "" || e.Credential != "":
		return errors.New("an observed approval names no person")
	case e.ExpiresAt.Sub(a.now) > a.rules.ApprovalTTL:
		return fmt.Errorf("it outlasts the policy's approval_ttl of %s", a.rules.ApprovalTTL)
	case order.Restored:
		return errors.New("a person had to be asked, since it may have been sent before a restore")
	case order.Earned.Draw > 0 || order.Earned.SpotCheck:
		return errors.New("an observed order takes no draw for a spot check")
	}
	v, err := a.judge(order)
	if err != nil {
		return err
	}
	would := policy.Ask
	if v.Effect == policy.Deny {
		would = policy.Deny
	}
	switch {
	case v.Effect == policy.Allow && order.Amount <= a.Policy.Limits.AutomaticLimit:
		return fmt.Errorf("it says that the rules would %s, and the rule %s allows it", e.Would, v.Rule)
	case e.Would != would:
		return fmt.Errorf("it says that the rules would %q, and they would %s", e.Would, would)
	}
	return a.checkNoRepeat(order, v, events.Status.Open)
}

// checkObserved says whether an observed approval is authority now.
func (a *audit) checkObserved(order *projections.Order, v *verdict) error {
	o := a.Policy.Limits.Observe
	switch err := a.whyNotObserving(o); {
	case err != nil:
		return fmt.Errorf("it was only observed, and %w", err)
	case !o.Tools.Match(order.Tool) || !o.Agents.Match(order.Agent):
		return errors.New("it was only observed, and observing leaves out its tool or its agent")
	case v.EachTime != "":
		return fmt.Errorf("it was only observed, and the rule %s asks each time", v.EachTime)
	case wantsSignatures(v.Needs):
		return errors.New("it was only observed, and a rule wants signatures")
	}
	// Any later approval would have changed the basis.
	return cmp.Or(a.unexpired(order.Approvals[0].Approved), a.checkVouchedFor(order, nil), a.checkRenewed(order.Approvals[0].Approved))
}

func (a *audit) checkObservingEnds(o events.Observation) error {
	if o.Until.Sub(a.now) > longestObserving {
		return fmt.Errorf("it observes until %s, more than 30 days ahead", stamp(o.Until))
	}
	return nil
}

// observesMore reports whether the next policy observes any order, or any moment, that the installed one does not.
func (a *audit) observesMore(next events.Observation) bool {
	was := a.Policy.Limits.Observe
	return a.whyNotObserving(next) == nil &&
		(a.whyNotObserving(was) != nil || was.Until.Before(next.Until) || leavesOut(was.Tools, next.Tools) || leavesOut(was.Agents, next.Agents))
}

func sameObservation(x, y events.Observation) bool {
	return x.Until.Equal(y.Until) && slices.Equal(x.Tools, y.Tools) && slices.Equal(x.Agents, y.Agents)
}
