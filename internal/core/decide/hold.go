package decide

import (
	"maps"
	"slices"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/projections"
)

// Hold is why an open order is not moving now. The zero Hold is none.
type Hold struct {
	Code HoldCode
	// Detail says what is wrong and what would mend it.
	Detail string
}

// HoldCode names a hold.
type HoldCode string

// The holds. Each has a row in holdTable.
const (
	HoldPending            HoldCode = "pending"
	HoldRevoked            HoldCode = "revoked"
	HoldNeedsOperator      HoldCode = "needs_operator"
	HoldRestored           HoldCode = "restored"
	HoldAgentRevoked       HoldCode = "agent_revoked"
	HoldRecordUnread       HoldCode = "record_unread"
	HoldStale              HoldCode = "stale"
	HoldDenied             HoldCode = "denied"
	HoldBasisUnknown       HoldCode = "basis_unknown"
	HoldAutomaticWithdrawn HoldCode = "automatic_withdrawn"
	HoldMandateEnded       HoldCode = "mandate_ended"
	HoldApproverRemoved    HoldCode = "approver_removed"
	HoldApprovalExpired    HoldCode = "approval_expired"
	HoldOverBudget         HoldCode = "over_budget"
	HoldPaused             HoldCode = "paused"
	HoldClockBehind        HoldCode = "clock_behind"
	HoldRecordBusy         HoldCode = "record_busy"
)

// holdRow is all that is known of one hold.
type holdRow struct {
	// rank is its place in the order of checking. An order shows the first that fails.
	rank     int
	checks   checks
	onDrafts bool
	// approvalHelps says that approving the order again lifts it.
	approvalHelps bool
	// liftedBy is what might end it, besides an event of the order itself.
	liftedBy change
}

// A check returns the detail of its hold, or nothing when it passes.
type checks []func(*recheck) string

// change is a set of things that can happen to an account.
type change uint

const (
	newPolicy change = 1 << iota
	newRecord
	newTrust
	newApprover
	resuming
	freedMoney
	// freedAsking is room, by an event or by time, in a budget that a person may pass.
	freedAsking
	freedPin
	freedRecord
	// newFetch is a change to a live record, which is known only by asking.
	newFetch
	anyTime
	newPeriod
	timeInRules
	newRuling = newPolicy | newRecord | newFetch | timeInRules
)

// The linter wants a row for every hold, and the compiler every column of a row.
var holdTable = map[HoldCode]holdRow{
	// rank, checks, onDrafts, approvalHelps, liftedBy
	HoldPending:            {0, checks{(*recheck).notPending}, false, false, newPolicy},
	HoldRevoked:            {1, checks{(*recheck).notRevoked}, true, false, 0},
	HoldNeedsOperator:      {2, checks{(*recheck).notOverdue, (*recheck).notFinal, (*recheck).safeToResend}, false, false, newPolicy},
	HoldRestored:           {3, checks{(*recheck).approvedSinceRestore}, false, true, 0},
	HoldAgentRevoked:       {4, checks{(*recheck).agentLive}, false, true, 0},
	HoldRecordUnread:       {5, checks{(*recheck).recordsKnown}, true, true, newRuling},
	HoldStale:              {6, checks{(*recheck).fewLiveReads, (*recheck).stillPrepares, (*recheck).judgedSoundly, (*recheck).pinFree}, true, false, newRuling | freedPin},
	HoldDenied:             {7, checks{(*recheck).notDenied}, true, false, newRuling},
	HoldBasisUnknown:       {8, checks{(*recheck).basisKnown}, false, true, 0},
	HoldAutomaticWithdrawn: {9, checks{(*recheck).stillAutomatic, (*recheck).stillObserved, (*recheck).stillWithinAskingLimits}, false, true, newRuling | newTrust | freedAsking},
	HoldMandateEnded:       {10, checks{(*recheck).stillUnderMandate}, false, true, newRuling | freedMoney},
	HoldApproverRemoved:    {11, checks{(*recheck).approversStand, (*recheck).mandateApproversStand}, false, true, newRuling | newApprover},
	HoldApprovalExpired:    {12, checks{(*recheck).approvalCurrent}, false, true, newPolicy | newRecord},
	HoldOverBudget:         {13, checks{(*recheck).withinLimits}, true, false, newPolicy | freedMoney | newPeriod},
	HoldPaused:             {14, checks{(*recheck).notPaused}, false, false, resuming},
	HoldClockBehind:        {15, checks{(*recheck).clockAgrees}, false, false, anyTime},
	HoldRecordBusy:         {16, checks{(*recheck).recordsFree}, false, false, newPolicy | newRecord | timeInRules | freedRecord},
}

// Holds lists every hold, in the order of checking.
var Holds = slices.SortedFunc(maps.Keys(holdTable), func(a, b HoldCode) int { return holdTable[a].rank - holdTable[b].rank })

// rankedRows has the row of each of [Holds]. Every answer reads them all, which a map is too slow for.
var rankedRows = slices.SortedFunc(maps.Values(holdTable), func(a, b holdRow) int { return a.rank - b.rank })

// HoldOf derives an order's hold from the present state.
func HoldOf(s *State, order *projections.Order) Hold {
	if !order.Active() || order.Status == events.StatusSending {
		return Hold{}
	}
	hold := firstHold(s, order)
	if hold.Code == "" {
		return awaitsFetch(s, order)
	}
	if hold.WantsApproval() && hold.Code != HoldRestored && MayHaveBeenSent(s, order) {
		hold.Detail = joinSentences(RestoreWarning, hold.Detail)
	}
	return hold
}

// WantsApproval reports whether approving again would lift the hold.
func (h Hold) WantsApproval() bool { return holdTable[h.Code].approvalHelps }

// recheck is one order under today's policy, records and credentials.
type recheck struct {
	*State
	order *projections.Order
	// verdict is set by stillPrepares, for the checks after it.
	verdict *policy.Verdict
}

// firstHold is what keeps a draft from being approved, or any other order from being admitted.
func firstHold(s *State, order *projections.Order) Hold {
	return (&recheck{State: s, order: order}).firstFailure()
}

func (r *recheck) firstFailure() Hold {
	for i, row := range rankedRows {
		if row.onDrafts || r.order.Status != events.StatusDraft {
			for _, check := range row.checks {
				if detail := check(r); detail != "" {
					return Hold{Code: Holds[i], Detail: detail}
				}
			}
		}
	}
	return Hold{}
}

func (h Hold) refusal() *refusal.Error {
	refused := refusal.New(refusal.Held, "The order is held (%s). %s", h.Code, h.Detail)
	refused.Hold = string(h.Code)
	return refused
}

func (h Hold) refuseApproval() error {
	if h.Code == HoldOverBudget {
		return &refusal.Error{Code: refusal.OverBudget, Detail: h.Detail, Hold: string(h.Code)}
	}
	return h.refusal()
}

// Lifts lists the holds that an event might end for orders that it does not
// name. Any event of a held order itself might end its hold.
func Lifts(s *State, event events.Event) []HoldCode {
	made := changeIn(s, event)
	if made == 0 {
		return nil
	}
	var lifted []HoldCode
	for i := range rankedRows {
		if rankedRows[i].liftedBy&made != 0 {
			lifted = append(lifted, Holds[i])
		}
	}
	return lifted
}

func (c change) lifts(code HoldCode) bool { return holdTable[code].liftedBy&c != 0 }

func changeIn(s *State, event events.Event) change {
	switch e := event.(type) {
	case events.PolicySet, events.ChangeAccepted:
		return newPolicy
	case events.RecordSet, events.RecordDeleted, events.RecordFetched, events.RecordForgotten:
		return newRecord
	case events.Approved:
		if e.Basis == events.BasisOperator && s.Rules.Earns {
			return newTrust
		}
	case events.MandateApproved:
		return newApprover
	case events.Resumed:
		return resuming
	case events.Released, events.Adjusted:
		if anyBudgetAsks(s) {
			return freedMoney | freedAsking
		}
		return freedMoney
	case events.Settled, events.NothingSent, events.Uncertain:
		return freedBy(s.Order(e.(events.OrderEvent).OrderID()))
	}
	return 0
}

// freedBy is what the end of an admission leaves to other orders.
func freedBy(order *projections.Order) (made change) {
	if order.Pin != (events.Pin{}) && !order.Status.InFlight() {
		made |= freedPin
	}
	if len(order.LiveRecords()) > 0 && (!order.Status.InFlight() || !order.Active()) {
		made |= freedRecord
	}
	return made
}

// RestsOnRecords reports whether a change to one of an order's [RecordsRead] might end a hold.
func RestsOnRecords(hold HoldCode) bool { return newRecord.lifts(hold) }

// MayLapse reports whether time alone might end a hold.
func MayLapse(s *State, hold HoldCode) bool {
	return anyTime.lifts(hold) || timeInRules.lifts(hold) && s.Rules.ReadsClock || newFetch.lifts(hold) && s.Rules.HasLiveRecords() ||
		slices.ContainsFunc(s.Policy.Limits.Budgets, func(b events.Budget) bool {
			return (b.Period != "" || b.WindowMS > 0) && (newPeriod.lifts(hold) || b.Beyond == events.BeyondAsk && freedAsking.lifts(hold))
		})
}

// HoldWithoutValues is the hold of an order whose private values are gone,
// which only the vault can know.
func HoldWithoutValues(order *projections.Order) Hold {
	if !order.Status.Unsent() {
		return Hold{}
	}
	return Hold{Code: HoldStale, Detail: "Its private values are no longer stored, so it cannot be sent. Edit it to give them again, or " + closing(order) + " it."}
}
