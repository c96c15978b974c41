package decide

import (
	"cmp"
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/projections"
)

// What an order wants of one person.
const (
	ActionApprove   = "approve"
	ActionResolve   = "resolve"
	ActionReapprove = "reapprove"
	// ActionReview is for a hold that no approval would lift, or a receiver that cannot be reached.
	ActionReview = "review"
	// ActionOthers is for a person who has done their part, or has none.
	ActionOthers = "others"
)

// Decides reports whether a credential may decide on orders today.
func Decides(s *State, person projections.Credential) bool {
	return ToDecide.Check(person.Role) == nil && slices.Contains(s.Policy.Limits.Operators, person.Name)
}

// ActionOf is what an order with a hold wants of a person under today's rules.
// It is empty if the order waits for nobody.
func ActionOf(s *State, person projections.Credential, order *projections.Order, hold Hold) string {
	if !waits(s, order, hold) {
		return ""
	}
	return judged(s, order).action(person, hold)
}

func waits(s *State, order *projections.Order, hold Hold) bool {
	if order.Status == events.StatusApproved {
		return hold.Code != "" && hold.Code != HoldPaused || hold.Code == "" && Stalled(s, order)
	}
	return order.Active() && order.Status != events.StatusSending && !questionExpired(s, order)
}

func (r *recheck) action(person projections.Credential, hold Hold) string {
	switch {
	case !Decides(r.State, person):
		return ActionOthers
	case r.order.Status == events.StatusUnknown && (!hold.WantsApproval() || !r.wouldHelp(person.Name)):
		return ActionResolve
	case hold.Code != "" && !hold.WantsApproval(), hold.Code == "" && r.order.Status == events.StatusApproved:
		return ActionReview
	case !r.wouldHelp(person.Name):
		return ActionOthers
	case r.order.Status == events.StatusDraft:
		return ActionApprove
	}
	return ActionReapprove
}

// wouldHelp reports whether a person's approval would bring the order nearer to being sent.
func (r *recheck) wouldHelp(name string) bool {
	if !slices.ContainsFunc(r.needs(), func(need events.Need) bool { return counts(need, name) }) {
		return false
	}
	current := unexpired(r.standing(), r.Now)
	given := slices.ContainsFunc(current, func(a projections.Approval) bool { return a.By == name })
	return !given || r.enough(current) || !r.vouchedFor(current) || !anySinceRestore(r.State, current)
}

// Urgency places an order among those that wait.
type Urgency struct {
	Order    string
	Proposed time.Time
	tier     int
	since    time.Time
}

var byUrgency = []events.Status{events.StatusUnknown, events.StatusApproved, events.StatusDraft}

// UrgencyOf places an order for a person, if it waits for anyone. Only an
// APPROVED order is judged again. A draft is placed by the ruling that it was
// made with, so that thousands can be placed at once.
func UrgencyOf(s *State, person projections.Credential, order *projections.Order) (Urgency, bool) {
	r, hold := recheck{State: s, order: order, verdict: &policy.Verdict{Ruling: order.Ruling}}, Hold{}
	if order.Status == events.StatusApproved {
		hold = r.firstFailure()
	}
	if !waits(s, order, hold) {
		return Urgency{}, false
	}
	urgency := Urgency{Order: order.ID, Proposed: order.CreatedAt, tier: slices.Index(byUrgency, order.Status), since: order.ReservedAt}
	if order.Status == events.StatusDraft {
		urgency.since = order.QuestionExpiresAt
	}
	if r.action(person, hold) == ActionOthers {
		urgency.tier += len(byUrgency)
	}
	return urgency, true
}

// Compare sorts the most urgent first: UNKNOWN orders, then held ones, then
// drafts by time left, and last whatever is for others.
func (u Urgency) Compare(other Urgency) int {
	if order := cmp.Or(cmp.Compare(u.tier, other.tier), u.since.Compare(other.since)); order != 0 {
		return order
	}
	return cmp.Compare(u.Order, other.Order)
}
