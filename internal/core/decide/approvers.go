package decide

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/projections"
)

// anyOperator is the need where no rule states one.
var anyOperator = []events.Need{{Approvers: 1}}

func (r *recheck) needs() []events.Need {
	if len(r.verdict.Needs) == 0 {
		return anyOperator
	}
	return r.verdict.Needs
}

// judged is a recheck that has today's verdict, or for a stale order the one
// that it was made with.
func judged(s *State, order *projections.Order) *recheck {
	return &recheck{State: s, order: order, verdict: latestVerdict(s, order)}
}

func latestVerdict(s *State, order *projections.Order) *policy.Verdict {
	verdict, stale := rejudge(s, order)
	if stale != "" {
		return &policy.Verdict{Ruling: order.Ruling}
	}
	return verdict
}

func counts(need events.Need, name string) bool {
	return len(need.From) == 0 || slices.Contains(need.From, name)
}

// lacking is how many more people a need wants. An order has one approval a
// person, however many tokens they hold.
func lacking(need events.Need, approvals []projections.Approval) int {
	short := need.Approvers
	for _, approval := range approvals {
		if counts(need, approval.By) {
			short--
		}
	}
	return max(short, 0)
}

func (r *recheck) enough(approvals []projections.Approval) bool {
	if r.order.Basis == events.BasisMandate { // mandateApproversStand counts the people
		return len(approvals) > 0
	}
	if r.order.Basis == events.BasisObserved { // no rule asks for people
		return len(approvals) > 0 && r.vouchedFor(approvals)
	}
	return r.vouchedFor(approvals) && anySinceRestore(r.State, approvals) && !slices.ContainsFunc(r.needs(), func(need events.Need) bool { return lacking(need, approvals) > 0 })
}

// enoughWith reports whether one more approval would leave the order with enough.
func (r *recheck) enoughWith(approved events.Approved) bool {
	order := r.order.Next(approved, r.Now)
	after := recheck{State: r.State, order: &order, verdict: r.verdict}
	return after.enough(unexpired(after.standing(), r.Now))
}

// shortfall is the most people that any one need still wants.
func (r *recheck) shortfall(approvals []projections.Approval) (short int) {
	for _, need := range r.needs() {
		short = max(short, lacking(need, approvals))
	}
	return short
}

// needed is how many people must approve in all. Where several rules ask, each
// further person is taken to be the operator who counts for most of them.
func (r *recheck) needed(given []projections.Approval) int {
	if r.shortfall(given) == 0 && len(r.needs()) == 1 {
		return r.needs()[0].Approvers
	}
	approvals := slices.Clone(given)
	for len(r.needs()) > 1 {
		best, most := "", 0
		for _, name := range r.Policy.Limits.Operators {
			if met := r.missedBy(name, approvals); met > most {
				best, most = name, met
			}
		}
		if most == 0 {
			break
		}
		approvals = append(approvals, projections.Approval{Approved: events.Approved{By: best}})
	}
	return len(approvals) + r.shortfall(approvals)
}

// missedBy counts the needs that a person's approval would bring nearer to being met.
func (r *recheck) missedBy(name string, approvals []projections.Approval) (needs int) {
	if slices.ContainsFunc(approvals, func(a projections.Approval) bool { return a.By == name }) {
		return 0
	}
	for _, need := range r.needs() {
		if counts(need, name) && lacking(need, approvals) > 0 {
			needs++
		}
	}
	return needs
}

// wanted says who has yet to approve.
func (r *recheck) wanted(approvals []projections.Approval) string {
	var wants []string
	for _, need := range r.needs() {
		if short := lacking(need, approvals); short > 0 && need.Rule != "" {
			wants = append(wants, fmt.Sprintf("The rule %s needs %d more of %s to %s.", need.Rule, short, cmp.Or(strings.Join(need.From, ", "), "the operators"), either(signedRule(r.verdict.Needs) == "", "approve", "sign")))
		}
	}
	return cmp.Or(strings.Join(wants, " "), "It needs an operator's approval.")
}

// standing lists the approvals of the order's basis that stand, expired or not.
// Nothing is reserved for a person's order, sent or claimed without enough of them.
func (r *recheck) standing() []projections.Approval {
	return without(r.order.Approvals, func(a projections.Approval) bool { return a.Basis != r.order.Basis || !r.stands(a) })
}

// stands says, for each basis, whether an approval's giver could still give it.
// A basis that is not named here authorizes nothing.
func (r *recheck) stands(a projections.Approval) bool {
	switch a.Basis {
	case events.BasisOperator:
		return slices.Contains(r.Policy.Limits.Operators, a.By) && r.Credential(a.Credential).Live() && (a.Assertion != nil || signedRule(r.verdict.Needs) == "")
	case events.BasisAutomatic:
		return true // stillAutomatic puts it to today's rules
	case events.BasisMandate:
		return true // stillUnderMandate checks its chain
	case events.BasisObserved:
		return true // stillObserved puts it to today's policy
	case events.BasisUnknown: // an imported approval is nobody's
	}
	return false
}

// unasked reports whether a basis approves an order that no person has seen.
func unasked(basis events.Basis) bool {
	switch basis {
	case events.BasisAutomatic, events.BasisMandate, events.BasisObserved:
		return true
	case events.BasisOperator, events.BasisUnknown:
	}
	return false
}

func unexpired(approvals []projections.Approval, at time.Time) []projections.Approval {
	return without(approvals, func(a projections.Approval) bool { return !at.Before(a.ExpiresAt) })
}

// without copies only if there is something to leave out, which is rare.
func without(approvals []projections.Approval, void func(projections.Approval) bool) []projections.Approval {
	if !slices.ContainsFunc(approvals, void) {
		return approvals
	}
	return slices.DeleteFunc(slices.Clone(approvals), void)
}

// mayApprove refuses a person whom no rule that names its approvers would count.
func (r *recheck) mayApprove(name string) error {
	if slices.ContainsFunc(r.needs(), func(need events.Need) bool { return counts(need, name) }) {
		return nil
	}
	return refusal.New(refusal.Forbidden, "%s is not among those who may approve this order. %s", name, r.wanted(nil))
}

// defaultTTL leaves time for the others, where several must approve.
func (r *recheck) defaultTTL(name string) time.Duration {
	alone := []projections.Approval{{Approved: events.Approved{By: name}}}
	if slices.ContainsFunc(r.needs(), func(need events.Need) bool { return lacking(need, alone) > 0 }) {
		return policy.MaxApprovalTTL
	}
	return r.Rules.ApprovalTTL
}

// Standing is where an open order's approvals stand under today's rules.
type Standing struct {
	// Needed is how many people must approve, in all. It is 0 for an automatic order.
	Needed int
	// Current are the approvals that count now.
	Current []projections.Approval
	// Wanted says who has yet to approve, where a rule wants more than any one operator.
	Wanted string
	// Ends is when too few approvals will be left, or were. It is zero for a draft,
	// and where no approval stands.
	Ends time.Time
}

// StandingOf works out an open order's [Standing].
func StandingOf(s *State, order *projections.Order) Standing {
	r := judged(s, order)
	standing := Standing{Current: unexpired(r.standing(), s.Now)}
	if order.Status != events.StatusDraft && len(r.standing()) > 0 {
		standing.Ends = r.approvalEnds()
	}
	if unasked(order.Basis) {
		return standing
	}
	standing.Needed = r.needed(standing.Current)
	short := r.shortfall(standing.Current)
	if short > 0 && len(r.verdict.Needs) > 0 {
		standing.Wanted = r.wanted(standing.Current)
	}
	if short == 0 && order.Status == events.StatusDraft {
		standing.Wanted = "It has enough approvals for today's rules. Approve it once more to reserve the money."
	}
	return standing
}

// approvalEnds is the expiry that leaves too few approvals. Where there are
// too few for another reason, it is the last expiry of all.
func (r *recheck) approvalEnds() time.Time {
	byExpiry := func(a, b projections.Approval) int { return a.ExpiresAt.Compare(b.ExpiresAt) }
	left := r.standing()
	if len(left) > 1 {
		left = slices.SortedFunc(slices.Values(left), byExpiry)
	}
	if !r.enough(left) {
		return slices.MaxFunc(r.order.Approvals, byExpiry).ExpiresAt
	}
	for r.enough(left[1:]) {
		left = left[1:]
	}
	return left[0].ExpiresAt
}
