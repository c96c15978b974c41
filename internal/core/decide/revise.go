package decide

import (
	"cmp"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/projections"
)

// Revision is an operator's edit of the proposal that they saw.
type Revision struct {
	Order, Digest string
	// Intent has the order's agent and tool, and the new arguments.
	Intent Intent
	// Shown, if set, is the only status in which the order is edited. The edit
	// then revokes no other order than the one that Revokes names.
	Shown   events.Status
	Revokes string
}

// Revise replaces an unsent order with a new proposal, which meets every check
// and rule again and waits for an approval of its own. It returns the new id.
func Revise(s *State, actor Actor, c Revision) (string, []events.Event, error) {
	person, old, err := decidable(s, actor, c.Order)
	if err != nil {
		return "", nil, err
	}
	if err := sameDigest(old, c.Digest); err != nil {
		return "", nil, err
	}
	draft := c.Intent.draft(old.Credential)
	draft.Work, draft.Call, draft.Note, draft.Editor = old.Work, old.Call, old.Note, person.Name
	draft.Ignored, draft.Definition = s.Rules.Ignored(c.Intent.Intent), old.Definition
	if made := s.Repeated(state.IntentKeyOf(&draft)); made != nil && made.ID == old.SupersededBy && made.Editor == person.Name {
		return made.ID, nil, nil // this very edit, asked for again
	}
	if err := cmp.Or(revisable(s, old), sameStatus(old, c.Shown, "edit")); err != nil {
		return "", nil, err
	}
	proposal, err := c.Intent.preparedAfresh(s)
	if err != nil {
		return "", nil, err
	}
	id, list, err := makeOrder(s, draft, c.Intent, proposal, old)
	for _, event := range list {
		if other, ok := event.(events.Superseded); ok && c.Shown != "" && other.Order != old.ID && other.Order != c.Revokes {
			return "", nil, wouldRevoke(s, s.Order(other.Order))
		}
	}
	return id, list, err
}

// FieldRevokes is the field of the refusal of an edit that would revoke another order, which the refusal names.
const FieldRevokes = "revokes"

func wouldRevoke(s *State, other *projections.Order) error {
	refused := refusal.New(refusal.NotEligible, "This edit would also revoke another order of the same work, which is %s: %s, for %s. Nothing was changed.", other.Status, other.Description, s.money(other.Amount))
	refused.Order = other.ID
	return refused.In(FieldRevokes)
}

func revisable(s *State, order *projections.Order) error {
	switch {
	case order.Status.InFlight() || order.Status == events.StatusConfirmed:
		refused := refusal.New(refusal.EffectUnresolved, "Order %s is %s, so it is too late to edit it. Revoke it to bar a resend, or adjust its cost once it is confirmed.", order.ID, order.Status)
		refused.Order = order.ID
		return refused
	case !order.Status.Unsent():
		return notEligible(order, "edited")
	}
	return approvable(s, order)
}
