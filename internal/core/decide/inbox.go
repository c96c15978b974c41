package decide

import (
	"cmp"
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/projections"
)

// Want is what an order wants of one person. It is empty if the order waits for nobody.
type Want string

// The wants.
const (
	WantApprove   Want = "approve"
	WantResolve   Want = "resolve"
	WantReapprove Want = "reapprove"
	// WantReview is for a hold that no approval would lift, or a receiver that cannot be reached.
	WantReview Want = "review"
	// WantOthers is for a person who has done their part, or has none.
	WantOthers Want = "others"
)

// Decides reports whether a credential may decide on orders today.
func Decides(s *State, person projections.Credential) bool {
	return person.UsableAt(s.Now) && slices.Contains(ToDecide.roles, person.Role) && slices.Contains(s.Policy.Limits.Operators, person.Name)
}

// WantOf is what an order with a hold wants, under today's rules, of a person
// or, given none, of the operators at large.
func WantOf(s *State, person *projections.Credential, order *projections.Order, hold Hold) Want {
	if !waits(s, order, hold) {
		return ""
	}
	return judged(s, order).want(person, hold)
}

func waits(s *State, order *projections.Order, hold Hold) bool {
	if order.Status == events.StatusApproved {
		if hold.Code == "" || hold.Code == HoldRecordUnread {
			return Stalled(s, order)
		}
		return hold.Code != HoldPaused && hold.Code != HoldRecordBusy
	}
	return order.Active() && order.Status != events.StatusSending && !questionExpired(s, order) && !LeftToReceiver(s, order)
}

func (r *recheck) want(person *projections.Credential, hold Hold) Want {
	helps := person == nil || r.wouldHelp(person.Name)
	switch {
	case person != nil && !Decides(r.State, *person), r.order.Status == events.StatusDraft && !helps:
		return WantOthers
	case r.order.Status == events.StatusUnknown && (!hold.WantsApproval() || !helps):
		return WantResolve
	case hold.Code != "" && !hold.WantsApproval(), (hold.Code == "" || hold.Code == HoldRecordUnread) && r.order.Status == events.StatusApproved:
		return WantReview
	case !helps:
		return WantOthers
	case r.order.Status == events.StatusDraft:
		return WantApprove
	}
	return WantReapprove
}

// wouldHelp reports whether a person's approval would bring the order nearer to being sent.
func (r *recheck) wouldHelp(name string) bool {
	if !slices.ContainsFunc(r.needs(), func(need events.Need) bool { return counts(need, name) }) {
		return false
	}
	current := unexpired(r.standing(), r.Now)
	return r.missedBy(name, current) > 0 || r.enough(current) || !r.vouchedFor(current) || !anySinceRestore(r.State, current)
}

// Urgency places an order, or a mandate, among those that wait or are not moving.
type Urgency struct {
	// Order is the id of an order, which has a Proposal, or of a mandate, which has Terms.
	Order    string
	Proposal *events.Proposed
	Terms    *events.Terms
	Proposed time.Time
	// Waits says that it waits for a person, and Stuck that it has a [Delay]. Both may be so.
	Waits, Stuck bool
	tier         tier
	since        time.Time
}

type tier int8

const (
	tierUnknown tier = iota
	tierHeld
	tierDraft
	// tierOthers is added to those above, for what is somebody else's to decide.
	tierOthers
	tierNobody = 2 * tierOthers
)

// Mine reports whether it wants something of the person for whom it was placed.
func (u Urgency) Mine() bool { return u.tier < tierOthers }

// UrgencyOf places an order for a person, if it waits for anyone or is not
// moving. Only an APPROVED order is judged again. A draft is placed by the ruling
// that it was made with, so that thousands can be placed at once.
func UrgencyOf(s *State, person projections.Credential, order *projections.Order) (Urgency, bool) {
	r, hold := recheck{State: s, order: order, verdict: &policy.Verdict{Ruling: order.Ruling}}, Hold{}
	if order.Status == events.StatusApproved {
		hold = r.firstFailure()
	}
	u := Urgency{
		Order: order.ID, Proposal: order.Proposed, Proposed: order.CreatedAt, since: order.ReservedAt,
		Waits: waits(s, order, hold), Stuck: DelayOf(s, order, hold).Kind != "",
	}
	switch {
	case !u.Waits:
		u.tier = tierNobody
		return u, u.Stuck
	case order.Status == events.StatusDraft:
		u.tier, u.since = tierDraft, order.QuestionExpiresAt
	case order.Status == events.StatusApproved:
		u.tier = tierHeld
	}
	if r.want(&person, hold) == WantOthers {
		u.tier += tierOthers
	}
	return u, true
}

// PlaceAsDraft is where an order stood, or would have, while it was a draft.
func PlaceAsDraft(order *projections.Order) Urgency {
	return Urgency{Order: order.ID, tier: tierDraft, since: order.QuestionExpiresAt}
}

// Compare sorts the most urgent first: UNKNOWN orders, then held ones, then
// mandates by age, then drafts by time left, then whatever is for others, and
// last what is not moving but asks nothing of anyone.
func (u Urgency) Compare(other Urgency) int {
	if order := cmp.Or(cmp.Compare(u.tier, other.tier), u.since.Compare(other.since)); order != 0 {
		return order
	}
	return cmp.Compare(u.Order, other.Order)
}
