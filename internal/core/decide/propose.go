package decide

import (
	"cmp"
	"errors"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/projections"
)

// Propose turns an intent into an order, and returns its id. There are no
// events when the intent repeats one whose order stands, but for a new idempotency key.
func Propose(s *State, actor Actor, intent Intent) (string, []events.Event, error) {
	agent, err := Authorize(s, actor, ToAct)
	if err != nil {
		return "", nil, err
	}
	if err := holdsLease(s, agent.Name, intent.Work, intent.Generation); err != nil {
		return "", nil, err
	}
	keyed, err := requested(s, intent)
	if err != nil {
		return "", nil, err
	}
	draft := intent.draft(agent.ID)
	draft.Ignored, draft.Definition = s.Rules.Ignored(intent.Intent), intent.defined(s)
	if keyed != nil {
		return join(s, draft, intent, keyed)
	}
	id, list, err := findOrMake(s, draft, intent)
	if err != nil {
		return "", nil, err
	}
	return id, withKey(list, id, intent), nil
}

func findOrMake(s *State, draft events.Proposed, intent Intent) (string, []events.Event, error) {
	earlier := newestOf(intent.forms(&draft), s.Repeated)
	if earlier == nil && intent.Attach && !s.Work(intent.Agent, intent.Work).Cancelled {
		if joined := attached(s, draft, intent); joined != nil {
			return join(s, draft, intent, joined)
		}
	}
	return repeatOrMake(s, draft, intent, earlier)
}

// join gives an intent an order of any work, or that order at a new price.
func join(s *State, draft events.Proposed, intent Intent, joined *projections.Order) (string, []events.Event, error) {
	if !mayReplace(s, joined, &draft) || s.Work(intent.Agent, intent.Work).Cancelled {
		return joined.ID, nil, nil
	}
	draft.Work, draft.Call = joined.Work, joined.Call
	return repeatOrMake(s, draft, intent, joined)
}

// repeatOrMake gives the earlier order, if there is one and it stands.
func repeatOrMake(s *State, draft events.Proposed, intent Intent, earlier *projections.Order) (string, []events.Event, error) {
	if earlier != nil && !replaceable(s, earlier) {
		return earlier.ID, nil, nil
	}
	if err := workGoesOn(s, intent.Agent, intent.Work); err != nil {
		return "", nil, err
	}
	proposal, err := intent.preparedAfresh(s)
	if _, unread := errors.AsType[*UnreadError](err); unread && !intent.FetchFailed {
		return "", nil, err
	}
	if earlier != nil && (err != nil || stands(s, earlier, &draft, proposal)) {
		return earlier.ID, nil, nil //nolint:nilerr // a repeat gets its order, whose hold tells of the error
	}
	if err != nil {
		return "", nil, err
	}
	draft.Caller = callerIn(draft.Work, intent.Work, intent.Generation)
	return makeOrder(s, draft, intent, proposal, earlier)
}

// newestOf looks an intent up in each of its forms.
func newestOf(forms []state.IntentKey, find func(state.IntentKey) *projections.Order) (newest *projections.Order) {
	for i, form := range forms {
		found := find(form)
		// Every order with the same ignored arguments has one of the further forms, so those win a tie.
		if newest == nil || found != nil && (found.CreatedAt.After(newest.CreatedAt) || found.Supersedes == newest.ID || i > 1 && found.Ignored.Hash == newest.Ignored.Hash) {
			newest = found
		}
	}
	return newest
}

// replaceable reports whether a new price may still make a repeat supersede an order.
func replaceable(s *State, order *projections.Order) bool {
	return order.Status.Unsent() && !questionExpired(s, order) && !cancelled(s, order)
}

// makeOrder completes a draft from its prepared proposal. The order that it
// replaces, if any, and the holder of its key go in the same commit.
func makeOrder(s *State, draft events.Proposed, intent Intent, proposal *preparation, replaces *projections.Order) (string, []events.Event, error) {
	draft.Effect, draft.Digest, draft.Key, draft.Pinned = proposal.Effect, proposal.Digest, proposal.Key, proposal.Pinned
	draft.Labels, draft.Reads = proposal.Labels, s.liveAmong(proposal.records)
	replaced, err := displaced(s, &draft, replaces)
	if err != nil {
		return "", nil, err
	}
	draft.Claim = claimFor(draft, intent, replaced)
	if len(replaced) > 0 {
		draft.Supersedes = replaced[0].ID
	} else if s.OpenCount(draft.Agent) >= s.MaxOpen {
		return "", nil, refusal.New(refusal.TooMany, "%s has %d open orders, which is the limit (--max-open). Wait for some to close, or cancel work.", draft.Agent, s.MaxOpen)
	}
	if err := roomInMemory(s, draft.Agent, len(draft.Intent)+len(draft.Arguments)+len(draft.Pinned), replaced); err != nil {
		return "", nil, err
	}
	if err := roomForDefinition(s, &draft); err != nil {
		return "", nil, err
	}
	if draft.Order, err = events.OrderID(s.Name, draft); err != nil {
		return "", nil, err
	}
	if s.Order(draft.Order) != nil {
		// Under an earlier policy, other arguments prepared to this very effect.
		return draft.Order, nil, nil
	}
	draft.Description = proposal.description
	draft.QuestionExpiresAt = s.Now.Add(s.Rules.QuestionTTL)
	var list []events.Event
	for _, old := range replaced {
		list = append(list, supersede(old, draft)...)
	}
	s.remember(&draft, proposal.judgement)
	verdict := decideNewOrder(s, &draft, intent, proposal, replaced)
	return draft.Order, append(list, verdict.record(s, draft)...), nil
}

// roomInMemory bounds an agent's open orders by their size, since all are held
// in memory. An order that is no larger than the one that it replaces always fits.
func roomInMemory(s *State, agent string, size int, replaced []*projections.Order) error {
	const usualKiB, leastKiB = 4, 32 << 10
	for _, old := range replaced {
		size -= len(old.Intent) + len(old.Arguments) + len(old.Pinned)
	}
	if held := (s.OpenBytes(agent) + size) >> 10; size <= 0 || held < leastKiB || held/usualKiB < s.MaxOpen {
		return nil
	}
	return refusal.New(refusal.TooMany, "The open orders of %s hold %d MiB, which is the limit (--max-open raises it). Wait for some to close, or cancel work.", agent, s.OpenBytes(agent)>>20)
}

// claimFor keeps the token of the order that is replaced, so that the run which
// waits on that one can claim this.
func claimFor(draft events.Proposed, intent Intent, replaced []*projections.Order) events.ClaimToken {
	switch {
	case !draft.RunByCaller():
		return events.ClaimToken{}
	case len(replaced) > 0:
		return cmp.Or(replaced[0].Claim, intent.Claim)
	}
	return intent.Claim
}

// displaced lists the orders that a draft supersedes.
func displaced(s *State, draft *events.Proposed, replaces *projections.Order) ([]*projections.Order, error) {
	var list []*projections.Order
	if replaces != nil {
		list = append(list, replaces)
	}
	if draft.Key == "" {
		return list, nil
	}
	switch holder := s.KeyHolder(draft); {
	case holder == nil || holder == replaces:
	case holder.Status.Unsent():
		list = append(list, holder)
	case holder.Status.InFlight() || holder.Status == events.StatusConfirmed:
		return nil, alreadyBought(holder)
	}
	return list, nil
}

func alreadyBought(holder *projections.Order) error {
	advice := "Wait for its outcome; another purchase needs other work."
	if holder.Status == events.StatusConfirmed {
		advice = "Another purchase needs other work."
	}
	refused := refusal.New(refusal.EffectUnresolved, "Order %s has the same work, tool and key, and is %s, so it cannot be revised. %s", holder.ID, holder.Status, advice)
	refused.Order = holder.ID
	return refused
}

func supersede(old *projections.Order, draft events.Proposed) []events.Event {
	reason := "Superseded by order " + draft.Order + "."
	if draft.Editor != "" {
		reason = draft.Editor + " edited it. Order " + draft.Order + " takes its place."
		if old.ID != draft.Supersedes {
			reason = draft.Editor + " edited another order to have the same key. Order " + draft.Order + " takes the place of both."
		}
	}
	return append(revoke(old, draft.Editor, reason), events.Superseded{Order: old.ID, Replacement: draft.Order})
}
