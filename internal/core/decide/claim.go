package decide

import (
	"cmp"
	"fmt"
	"maps"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/projections"
)

// Claim asks to run, this once, a tool that has no destination.
type Claim struct {
	Order, Token string
	// Attempt is a fresh random name, by which a retry of this claim is known.
	Attempt    string
	Generation int64
	// CallerWork is the caller's own work, if it joined an order of other work.
	// Generation is then a generation of CallerWork.
	CallerWork string
	// Work, Tool and Arguments are the call that is about to run.
	Work, Tool string
	Arguments  events.JSON
	// Definition is the hash of the tool's definition, as the caller has it.
	Definition string
	// Hash is the account's keyed hash, which stands for a private argument.
	Hash func(events.JSON) string
	// Outdated, if set, says that a token is of a signing key that has been replaced.
	// Whoever stole that key can make the token, so it counts only from the order's agent.
	Outdated func(events.ClaimToken) bool
}

// ReadClaim makes the checks of a claim that need no state. A malformed claim
// is refused here, and so burns nothing.
func ReadClaim(c Claim) (Claim, error) {
	err := cmp.Or(checkLabel("claim_token", c.Token), checkLabel("attempt", c.Attempt), checkLabel("work", c.Work), checkName("tool", c.Tool))
	if err == nil && c.CallerWork != "" {
		err = checkLabel("caller_work", c.CallerWork)
	}
	if err != nil {
		return c, err
	}
	c.Arguments, err = readObject("arguments", []byte(c.Arguments), refusal.InvalidArguments)
	return c, err
}

// ErrCallMismatch answers a claim for another call than the one proposed.
var ErrCallMismatch = refusal.New(refusal.CallMismatch,
	"That is not the agent, work, tool and prepared arguments that this claim token is for, so the order is void. Do not run the call. Propose it as it is.")

// ClaimOrder admits a claim. When burned is set, the caller is to be refused
// with [ErrCallMismatch], but only after the events have been committed.
func ClaimOrder(s *State, actor Actor, c Claim) (list []events.Event, burned bool, err error) {
	agent, order, err := claimed(s, actor, c)
	if err != nil {
		return nil, false, err
	}
	if differs := mismatch(order, agent.Name, c); differs != "" {
		if order.Active() && !order.Revoked {
			reason := fmt.Sprintf("%s presented its claim token with %s than was proposed.", agent.Name, differs)
			list = withRelease(order, events.Revoked{Order: order.ID, Reason: reason, Burned: true})
		}
		return list, true, nil
	}
	if err := workMayClaim(s, order, c); err != nil {
		return nil, false, err
	}
	if order.Attempts > 0 {
		return nil, false, claimAgain(s, order, c.Attempt)
	}
	if err := sameDefinition(order, c.Definition); err != nil {
		return nil, false, err
	}
	if err := claimable(s, order); err != nil {
		return nil, false, err
	}
	return one(admitClaim(s, order, c)), false, nil
}

func admitClaim(s *State, order *projections.Order, c Claim) events.Admitted {
	ends := s.Now.Add(s.Rules.ClaimTimeout(order.Tool))
	return events.Admitted{
		Order: order.ID, Admission: 1, Executor: order.Agent, Attempt: events.Hash([]byte(c.Attempt)),
		Policy: s.Policy.Version, SendBy: ends, LeaseEndsAt: ends, Caller: callerIn(order.Work, c.CallerWork, c.Generation),
		Reads: heldBy(s, order), Definition: order.Definition.Hash,
	}
}

// workMayClaim checks the work that a claim comes from. One that joined from
// other work answers for its own, and holds no lease of the order's.
func workMayClaim(s *State, order *projections.Order, c Claim) error {
	if c.CallerWork == "" || c.CallerWork == order.Work {
		return holdsLease(s, order.Agent, order.Work, c.Generation)
	}
	if err := cmp.Or(holdsLease(s, order.Agent, c.CallerWork, c.Generation), workGoesOn(s, order.Agent, c.CallerWork)); err != nil {
		return err
	}
	if leasedElsewhere(s, order, c.CallerWork) {
		return refusal.New(refusal.LeaseLost, "Order %s belongs to work %q, which has been leased. Lease that work and make the call in it, or have the order revoked.", order.ID, order.Work)
	}
	return nil
}

// claimed returns the order whose token a claim presents, whoever presents it.
func claimed(s *State, actor Actor, c Claim) (projections.Credential, *projections.Order, error) {
	agent, err := Authorize(s, actor, ToAct)
	if err != nil {
		return agent, nil, err
	}
	if order := s.Order(c.Order); order != nil && order.Claim.Hash == events.Hash([]byte(c.Token)) {
		if agent.Name == order.Agent || c.Outdated == nil || !c.Outdated(order.Claim) {
			return agent, order, nil
		}
	}
	order, err := Find(s, agent, c.Order)
	switch {
	case err != nil:
	case !order.RunByCaller():
		err = refusal.New(refusal.NotEligible, "Order %s has a destination, so the service sends it. Wait for its outcome, and do not run it yourself.", order.ID)
	default:
		err = refusal.New(refusal.Forbidden, "That is not the claim token of order %s. Give the one from the answer to proposing it.", order.ID)
	}
	return agent, nil, err
}

// mismatch says how a claim differs from its order.
func mismatch(order *projections.Order, agent string, c Claim) string {
	switch {
	case agent != order.Agent:
		return "another agent's name"
	case c.Work != order.Work:
		return "other work"
	case c.Tool != order.Tool:
		return "another tool"
	case !state.Trimmed(order) && !sameArguments(order, c):
		return "other arguments"
	}
	return ""
}

func sameArguments(order *projections.Order, c Claim) bool {
	if order.Private.IsZero() {
		return c.Arguments == order.Arguments
	}
	var approved, presented map[string]events.JSON
	if json.Unmarshal([]byte(order.Arguments), &approved) != nil || json.Unmarshal([]byte(c.Arguments), &presented) != nil {
		return false
	}
	for _, name := range order.Private.Names {
		if !events.StandsFor(approved[name], c.Hash(presented[name])) {
			return false
		}
		presented[name] = approved[name]
	}
	return maps.Equal(approved, presented)
}

// claimAgain lets the winner recover a lost reply, and refuses all else.
func claimAgain(s *State, order *projections.Order, attempt string) error {
	switch {
	case !wonBy(order, attempt):
		return refusal.New(refusal.AlreadyClaimed, "Order %s has been claimed, and is %s. Do not run it again.", order.ID, order.Status)
	case order.Status != events.StatusSending || !s.Now.Before(order.Admission.LeaseEndsAt):
		return refusal.New(refusal.AlreadyClaimed, "The claim of order %s is over. Do not run it now; report what came of it, if you have not.", order.ID)
	case order.Revoked || cancelled(s, order):
		return refusal.New(refusal.NotEligible, "Order %s was revoked after it was claimed. If it has not run, do not run it, and report it as REJECTED.", order.ID)
	}
	return nil
}

func wonBy(order *projections.Order, attempt string) bool {
	return order.Admission.Attempt == events.Hash([]byte(attempt))
}

func claimable(s *State, order *projections.Order) error {
	switch order.Status {
	case events.StatusApproved:
		return admissible(s, order)
	case events.StatusDraft:
		return refusal.New(refusal.NotEligible, "Order %s has not been approved yet. Wait for it, and then claim it.", order.ID)
	case events.StatusSending, events.StatusUnknown, events.StatusConfirmed, events.StatusRejected, events.StatusDeclined, events.StatusExpired, events.StatusRevoked:
	}
	return notEligible(order, "claimed")
}

// Claimable reports whether an order with a given hold could be claimed now. A claim fetches what is unread.
func Claimable(order *projections.Order, hold Hold) bool {
	return order.Status == events.StatusApproved && order.RunByCaller() && (hold.Code == "" || hold.Code == HoldRecordUnread)
}
