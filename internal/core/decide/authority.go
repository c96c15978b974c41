package decide

import (
	"fmt"
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/projections"
)

func (r *recheck) notRevoked() string {
	switch {
	case !r.order.Revoked && !cancelled(r.State, r.order):
		return ""
	case r.order.Status == events.StatusUnknown:
		return "It was revoked after it may have been sent. It will not be sent again, and keeps its reservation until its outcome is known."
	}
	return "Its work was cancelled, so it will not be sent."
}

func (r *recheck) safeToResend() string {
	if r.order.Status != events.StatusUnknown {
		return ""
	}
	timing, _ := r.Rules.Timing(r.order.Target.Destination)
	switch keysEnd := keysLastUntil(r.State, r.order, timing); {
	case r.order.Admission.Imported:
		return "An earlier system sent it, so it will not be sent from here. Unless a lookup settles it, ask the receiver what happened."
	case r.order.RunByCaller():
		return "Its agent may have run it, and has not said what came of it. Find that out, and resolve the order."
	case keysEnd.IsZero():
		return "It may have been sent, and its destination is not declared idempotent, so it will not be sent again. Ask the receiver what happened."
	case !r.Now.Add(timing.Timeout).Before(keysEnd):
		return "It may have been sent, and the receiver may no longer know a resend for what it is. Ask the receiver what happened."
	}
	return ""
}

// agentLive passes an imported approval, which no credential proposed.
func (r *recheck) agentLive() string {
	if r.order.Basis == events.BasisUnknown || r.vouchedFor(r.order.Approvals) {
		return ""
	}
	return "The token that proposed it has been revoked. Approve it again if it should still go." + r.otherwise()
}

// vouchedFor reports whether the proposing credential is live, or one of the
// approvals was given in the knowledge that it is not.
func (r *recheck) vouchedFor(approvals []projections.Approval) bool {
	return r.Credential(r.order.Credential).Live() ||
		slices.ContainsFunc(approvals, func(a projections.Approval) bool { return a.AgentRevoked })
}

func (r *recheck) stillPrepares() string {
	var stale string
	if r.verdict, stale = rejudge(r.State, r.order); stale != "" {
		return stale + " It can go if that is undone." + r.otherwise()
	}
	return ""
}

func (r *recheck) pinFree() string {
	taken := r.explain(pinTaken(r.State, r.order.Proposed)...)
	if taken != "" && r.ConfirmedAt(r.order.Pin) != nil {
		return taken + r.otherwise()
	}
	return taken
}

// pinTaken lets only one order act on one version of a record, even where the
// receiver cannot check versions itself. It names the order that stands in the way.
func pinTaken(s *State, p *events.Proposed) []Reason {
	if p.Pin == (events.Pin{}) {
		return nil
	}
	if done := s.ConfirmedAt(p.Pin); done != nil && done.ID != p.Order {
		return []Reason{{Kind: PinUsed, Other: done}}
	}
	if other := s.LastAdmitted(p.Pin); other != nil && other.ID != p.Order && other.Status.InFlight() {
		return []Reason{{Kind: PinInFlight, Other: other}}
	}
	return nil
}

func (r *recheck) notDenied() string {
	if r.verdict.Effect != policy.Deny || r.observed() {
		return ""
	}
	return fmt.Sprintf("The rule %s denies it now. Change the policy if it should still go.", r.verdict.Rule) + r.otherwise()
}

func (r *recheck) basisKnown() string {
	if r.order.Basis != events.BasisUnknown {
		return ""
	}
	return "It was imported, and nobody here has approved it. Approve it if it should still go." + r.otherwise()
}

func (r *recheck) stillAutomatic() string {
	if r.order.Basis != events.BasisAutomatic {
		return ""
	}
	r.verdict = new(r.earnedNow())
	if why := whyNotAutomatic(r.State, *r.verdict, r.order.Amount); len(why) > 0 {
		return "It was approved automatically, and would not be today. " + r.explain(why...) + " Approve it if it should still go." + r.otherwise()
	}
	return ""
}

func (r *recheck) approversStand() string {
	standing := r.standing()
	if r.enough(standing) {
		return ""
	}
	return "Its approvals are no longer enough: an approver was removed, their token was revoked, or the rules are stricter. " + r.wanted(standing) + r.otherwise()
}

func (r *recheck) approvalCurrent() string {
	if r.enough(unexpired(r.standing(), r.Now)) {
		return ""
	}
	return "Its approval has expired. Approve it again if it should still go." + r.otherwise()
}

func (r *recheck) notPaused() string {
	if r.Paused {
		return "The account is paused. Resume it when orders should go."
	}
	return ""
}

// clockAgrees holds everything while the log is dated ahead of this machine:
// its time stands still meanwhile, so no approval would ever expire.
func (r *recheck) clockAgrees() string {
	if r.Ahead <= MaxClockSkew {
		return ""
	}
	return fmt.Sprintf("The log is dated %s ahead of this machine's clock, so expiry cannot be judged. Correct whichever clock is wrong; sending goes on once this one has caught up.", r.Ahead.Round(time.Second))
}

// otherwise is the advice for an order that should not go.
func (r *recheck) otherwise() string {
	if r.order.Status == events.StatusUnknown {
		return " It may already have been sent, so its money stays reserved until its outcome is known."
	}
	return " Otherwise " + closing(r.order) + " it."
}

// closing is the verb by which a person closes an unsent order.
func closing(order *projections.Order) string {
	if order.Status == events.StatusDraft {
		return "decline"
	}
	return "revoke"
}
