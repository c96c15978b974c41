package decide

import (
	"fmt"
	"slices"
	"strings"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/eventtext"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/projections"
)

// A Choice is something that a reader may do with an order, and what would come of it.
type Choice struct {
	// Action is the last part of the route that does it.
	Action string
	// Effect is set for an approval.
	Effect string
	// Detail says what would come of it, to the reader.
	Detail string
}

// What an approval would bring about.
const (
	// EffectAuthorizes lets the order be sent or claimed.
	EffectAuthorizes = "authorizes"
	// EffectHeld completes its approvals, while something else keeps it from going.
	EffectHeld = "held"
	// EffectCounts is recorded, while other people must approve too.
	EffectCounts = "counts"
	// EffectNone is recorded, and brings the order no nearer to going.
	EffectNone = "none"
)

// Options is what an order wants of one reader, and what they may do with it.
type Options struct {
	Wants Want
	May   []Choice
}

// OptionsOf works out a reader's [Options] for an order with a hold, which they may see.
func OptionsOf(s *State, reader projections.Credential, order *projections.Order, hold Hold) Options {
	if reader.Role == events.Agent {
		if !order.Status.Open() || order.Revoked {
			return Options{}
		}
		return Options{May: []Choice{{Action: "revoke", Detail: revocationDetail(order)}}}
	}
	options := Options{Wants: WantOf(s, &reader, order, hold)}
	if !Decides(s, reader) {
		return options
	}
	offer := func(may bool, action, detail string) {
		if may {
			options.May = append(options.May, Choice{Action: action, Detail: detail})
		}
	}
	if order.Active() && !order.Pending() {
		wanted := options.Wants == WantApprove || options.Wants == WantReapprove || options.Wants == WantReview && restsOnOldAnswer(s, order, hold.Code)
		options.May = approvalChoice(s, reader, order, wanted)
	}
	offer(order.Status == events.StatusDraft, "decline", "Declining closes the order, and the agent is told why.")
	offer(order.Status.Reserves() && !order.Revoked, "revoke", revocationDetail(order))
	offer(order.Status.Unsent() && revisable(s, order) == nil, "revise", "An edit replaces the order with a new one, which needs an approval of its own.")
	offer(order.Status == events.StatusUnknown || order.Status.Unsent() && MayHaveBeenSent(s, order),
		"resolve", "Resolving closes the order with the outcome that you found. It is not sent again.")
	if order.Status == events.StatusRejected && order.Attempts > 0 {
		offer(true, "resolve", correctionDetail(s, order))
	}
	offer(order.Status == events.StatusConfirmed && order.Currency == s.Policy.Limits.Currency,
		"adjust", "Adjusting corrects what the order cost, in the account and its budgets.")
	offer(state.AgentsOwn(order) && order.FlaggedBy == "" && order.Basis != "" && order.Status != events.StatusDraft,
		"flag", "Flagging counts the order as wrong in its agent's record.")
	return options
}

// correctionDetail says what follows if a rejected order is found to have happened.
func correctionDetail(s *State, order *projections.Order) string {
	detail := "Resolving it as confirmed counts " + eventtext.Money(order.Amount, order.Currency) + " as spent, and raises an alarm. Nothing is sent."
	if successor := openSuccessor(s, order); successor != nil {
		detail += " It also revokes order " + successor.ID + ", which would buy the same again."
	}
	return detail
}

func revocationDetail(order *projections.Order) string {
	if order.Status == events.StatusDraft {
		return "Revoking closes the order."
	}
	if order.Status.Unsent() {
		return "Revoking stops the order and frees its reservation."
	}
	if order.Pending() {
		return "The receiver has it already, and revoking does not take it back."
	}
	return "It may have arrived already. Revoking only bars another send."
}

// approvalChoice tries the approval and judges the order that it would leave,
// so that it cannot differ from what approving does.
func approvalChoice(s *State, person projections.Credential, order *projections.Order, wanted bool) []Choice {
	list, err := approve(s, Actor(person.ID), Approval{Order: order.ID, Digest: order.Digest, supposeSigned: true}, func(*State, *projections.Order) error { return nil })
	if err != nil {
		return nil
	}
	action := either(list[0].(events.Approved).Assertion == nil, "approve", "sign")
	if !wanted {
		return []Choice{{action, EffectNone, "Your approval would be recorded, but would bring the order no nearer to going."}}
	}
	after := judged(s, new(order.Next(list[0].(events.OrderEvent), s.Now)))
	choice, current := Choice{Action: action}, unexpired(after.standing(), s.Now)
	switch {
	case !after.enough(current):
		choice.Effect, choice.Detail = EffectCounts, fmt.Sprintf("Yours is one of %d approvals needed. %s Nothing is sent until there are enough.", after.needed(current), after.wanted(current))
	default:
		choice.Effect, choice.Detail = after.whatFollows()
	}
	return []Choice{choice}
}

// whatFollows describes an order that has just been given enough approvals.
func (r *recheck) whatFollows() (effect, detail string) {
	money, goes := r.money(r.order.Amount)+" "+string(r.order.Currency), "these fields are sent to "+r.order.Target.Destination
	detail = "If you approve, "
	switch {
	case r.order.Amount == 0:
	case r.order.Status.Reserves():
		detail += money + " stays reserved and "
	default:
		detail += money + " is reserved and "
	}
	if r.order.Target.IsZero() {
		goes = "the agent may run this call once"
	} else if r.order.Status == events.StatusUnknown {
		goes = strings.Replace(goes, "sent", "sent again", 1)
	}
	approved := *r.order
	if approved.Status == events.StatusDraft {
		approved.Status = events.StatusApproved
	}
	hold := HoldOf(r.State, &approved)
	if hold.Code == "" {
		return EffectAuthorizes, detail + goes + "."
	}
	if hold.Code == HoldRecordUnread {
		return EffectAuthorizes, detail + goes + ", if its records still allow it when they are read again."
	}
	if restsOnOldAnswer(r.State, &approved, hold.Code) {
		return EffectAuthorizes, detail + goes + ", but only if its records allow it when they are read again. As they were last read, it is held."
	}
	if hold.Code == HoldPaused {
		return EffectHeld, detail + goes + ", after the account is resumed."
	}
	return EffectHeld, detail + "the order is still held. " + hold.Detail
}

// WithoutValues allows for [HoldWithoutValues], which no approval lifts.
func (o Options) WithoutValues(reader projections.Credential) Options {
	if o.Wants != WantOthers && reader.Role != events.Agent {
		o.Wants = WantReview
	}
	o.May = slices.DeleteFunc(o.May, func(c Choice) bool { return c.Action == "approve" || c.Action == "sign" })
	return o
}
