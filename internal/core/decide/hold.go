package decide

import (
	"slices"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/projections"
)

// Hold is why an open order is not moving now. The zero Hold is none.
type Hold struct {
	Code string
	// Detail says what is wrong and what would mend it.
	Detail string
}

// The holds, in the order in which admission looks for them.
const (
	HoldRevoked            = "revoked"
	HoldNeedsOperator      = "needs_operator"
	HoldRestored           = "restored"
	HoldAgentRevoked       = "agent_revoked"
	HoldStale              = "stale"
	HoldDenied             = "denied"
	HoldBasisUnknown       = "basis_unknown"
	HoldAutomaticWithdrawn = "automatic_withdrawn"
	HoldApproverRemoved    = "approver_removed"
	HoldApprovalExpired    = "approval_expired"
	HoldOverBudget         = "over_budget"
	HoldPaused             = "paused"
	HoldClockBehind        = "clock_behind"
)

// HoldOf derives an order's hold from the present state.
func HoldOf(s *State, order *projections.Order) Hold {
	switch {
	case !order.Active() || order.Status == events.StatusSending:
		return Hold{}
	case order.Status == events.StatusDraft:
		return draftHold(s, order)
	}
	hold := admissionHold(s, order)
	if hold.WantsApproval() && hold.Code != HoldRestored && MayHaveBeenSent(s, order) {
		hold.Detail = joinSentences(RestoreWarning, hold.Detail)
	}
	return hold
}

// recheck is one order under today's policy, records and credentials.
type recheck struct {
	*State
	order *projections.Order
	// verdict is set by stillPrepares, for the checks after it.
	verdict *policy.Verdict
}

// A check's method returns the detail of its hold, or nothing when it passes.
type check struct {
	hold string
	fail func(*recheck) string
}

var admissionChecks = []check{
	{HoldRevoked, (*recheck).notRevoked},
	{HoldNeedsOperator, (*recheck).notFinal},
	{HoldNeedsOperator, (*recheck).safeToResend},
	{HoldRestored, (*recheck).approvedSinceRestore},
	{HoldAgentRevoked, (*recheck).agentLive},
	{HoldStale, (*recheck).stillPrepares},
	{HoldStale, (*recheck).judgedSoundly},
	{HoldStale, (*recheck).pinFree},
	{HoldDenied, (*recheck).notDenied},
	{HoldBasisUnknown, (*recheck).basisKnown},
	{HoldAutomaticWithdrawn, (*recheck).stillAutomatic},
	{HoldApproverRemoved, (*recheck).approversStand},
	{HoldApprovalExpired, (*recheck).approvalCurrent},
	{HoldOverBudget, (*recheck).withinLimits},
	{HoldPaused, (*recheck).notPaused},
	{HoldClockBehind, (*recheck).clockAgrees},
}

var draftChecks = []check{
	{HoldRevoked, (*recheck).notRevoked},
	{HoldStale, (*recheck).stillPrepares},
	{HoldStale, (*recheck).judgedSoundly},
	{HoldStale, (*recheck).pinFree},
	{HoldDenied, (*recheck).notDenied},
	{HoldOverBudget, (*recheck).wouldFit},
}

func admissionHold(s *State, order *projections.Order) Hold {
	return (&recheck{State: s, order: order}).firstFailure(admissionChecks)
}

func draftHold(s *State, order *projections.Order) Hold {
	return (&recheck{State: s, order: order}).firstFailure(draftChecks)
}

func (r *recheck) firstFailure(checks []check) Hold {
	for _, check := range checks {
		if detail := check.fail(r); detail != "" {
			return Hold{Code: check.hold, Detail: detail}
		}
	}
	return Hold{}
}

func (h Hold) refusal() *refusal.Error {
	refused := refusal.New(refusal.Held, "The order is held (%s). %s", h.Code, h.Detail)
	refused.Hold = h.Code
	return refused
}

func (h Hold) refuseApproval() error {
	if h.Code == HoldOverBudget {
		return &refusal.Error{Code: refusal.OverBudget, Detail: h.Detail, Hold: h.Code}
	}
	return h.refusal()
}

var holdsOnExpressions = []string{HoldStale, HoldDenied, HoldAutomaticWithdrawn, HoldApproverRemoved}

// Lifts lists the holds that an event might end for orders that it does not
// name. Any event of a held order itself might end its hold.
func Lifts(s *State, event events.Event) []string {
	switch e := event.(type) {
	case events.PolicySet:
		return append([]string{HoldNeedsOperator, HoldApprovalExpired, HoldOverBudget}, holdsOnExpressions...)
	case events.RecordSet, events.RecordDeleted:
		return append([]string{HoldApprovalExpired}, holdsOnExpressions...)
	case events.Approved:
		if e.Basis == events.BasisOperator && s.Rules.Earns {
			return []string{HoldAutomaticWithdrawn}
		}
	case events.Resumed:
		return []string{HoldPaused}
	case events.Released, events.Adjusted:
		return []string{HoldOverBudget}
	case events.Settled, events.NothingSent:
		if s.Order(e.(events.OrderEvent).OrderID()).Pin != (events.Pin{}) {
			return []string{HoldStale}
		}
	}
	return nil
}

// RestsOnRecords reports whether a change to one of an order's [RecordsRead] might end a hold.
func RestsOnRecords(hold string) bool { return slices.Contains(Lifts(nil, events.RecordSet{}), hold) }

// MayLapse reports whether time alone might end a hold.
func MayLapse(s *State, hold string) bool {
	if hold == HoldOverBudget {
		return slices.ContainsFunc(s.Policy.Limits.Budgets, func(b events.Budget) bool { return b.Period != "" })
	}
	return hold == HoldClockBehind || s.Rules.ReadsClock && slices.Contains(holdsOnExpressions, hold)
}

// HoldWithoutValues is the hold of an order whose private values are gone,
// which only the vault can know.
func HoldWithoutValues(order *projections.Order) Hold {
	if !order.Status.Unsent() {
		return Hold{}
	}
	return Hold{Code: HoldStale, Detail: "Its private values are no longer stored, so it cannot be sent. Edit it to give them again, or revoke it."}
}
