package decide

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/eventtext"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/projections"
)

// NextOfMandate says what the agent that asked for a mandate does next. With [NextDone] it is ACTIVE.
func NextOfMandate(m *state.Mandate) Next {
	switch m.Status {
	case events.MandateStatusDraft:
		return NextWait
	case events.MandateStatusActive:
		return NextDone
	case events.MandateStatusRevoked:
		return either(m.SupersededBy != "", NextFollow, NextStop)
	case events.MandateStatusDeclined, events.MandateStatusFinished, events.MandateStatusExpired:
	}
	return NextStop
}

// MandateOptionsOf works out a reader's [Options] for a mandate as it stands now, which they may see.
func MandateOptionsOf(s *State, reader projections.Credential, m *state.Mandate) (options Options) {
	agent, decides, draft := reader.Role == events.Agent, Decides(s, reader), m.Status == events.MandateStatusDraft
	offer := func(may bool, action, effect, detail string) {
		if may {
			options.May = append(options.May, Choice{action, effect, detail})
		}
	}
	if draft && !agent {
		if options.Wants = WantOthers; decides {
			options.Wants = WantApprove
		}
	}
	openRoot := decides && m.Status.Open() && m.Parent == ""
	most := eventtext.Money(BoundsOf([]*state.Mandate{m}).Most, m.Currency)
	if m.Total == 0 {
		most = counted(int64(m.Count), "order")
	}
	offer(openRoot && draft, "approve", EffectAuthorizes,
		"If you approve, orders within these terms go with nobody asked, up to "+most+" in all. One whose rule needs other approvers waits until they have approved the mandate too.")
	offer(openRoot && !draft && !approvedBy(s, m, reader.Name), "approve", EffectCounts, "Your approval is added, and counts for each order under the mandate.")
	offer(openRoot && s.Rules.MayAnswerSigned(m.Terms) && !signedBy(s, m, reader.Name), "sign", either(draft, EffectAuthorizes, EffectCounts),
		"Some orders within these terms need signatures. The mandate covers those only once enough people have signed it with a passkey.")
	offer(openRoot && draft, "decline", "", "Declining closes the mandate, and the agent is told why.")
	offer(openRoot && draft, "revise", "", "An edit replaces the mandate with a new one, which needs an approval of its own.")
	offer(openRoot && !draft, "revise", "", "An edit revokes the mandate and its parts. The new one needs an approval of its own, and starts with nothing used.")
	offer(agent && draft, "revoke", "", "Revoking takes the question back.")
	offer((agent || decides) && !draft && revocable(m), "revoke", "", "Revoking ends the mandate and every part that was handed on. Their unsent orders are held.")
	offer(agent && reader.Name == m.Agent && m.Status == events.MandateStatusActive, "finish", "", "Once finished, the mandate and its parts cover no new order. Those that are approved go on.")
	return options
}

// WouldTake lists the waiting orders that a reader's approval of a mandate would
// let go. It tries the approval, so that it cannot differ from what approving does.
func WouldTake(s *State, reader projections.Credential, m *state.Mandate) (orders []*projections.Order) {
	if options := MandateOptionsOf(s, reader, m); options.offers("approve") || options.offers("sign") {
		list, _ := ApproveMandate(s, Actor(reader.ID), MandateApproval{Mandate: m.ID, Digest: m.Digest}) // a refusal takes none
		if options.offers("sign") {
			list = one(events.MandateApproved{Mandate: m.ID, Digest: m.Digest, By: reader.Name, Credential: reader.ID, Assertion: &events.Assertion{}})
		}
		list, _ = andThen(s, list, func() ([]events.Event, error) { return take(s, m.ID, supposeFetched) })
		taken := Taken(list)
		for _, id := range taken[:min(len(taken), MaxTakenAtOnce)] {
			orders = append(orders, s.Order(id))
		}
	}
	return orders
}

func (o Options) offers(action string) bool {
	return slices.ContainsFunc(o.May, func(c Choice) bool { return c.Action == action })
}

// TryMandate shows look the draft that an operator's terms would make, before
// their approval. It leaves the state as it found it.
func TryMandate(s *State, actor Actor, stated StatedTerms, look func(*state.Mandate)) error {
	if _, err := operator(s, actor); err != nil {
		return err
	}
	id, list, err := ProposeMandate(s, actor, stated)
	if err != nil {
		return err
	}
	if s.Mandate(id) != nil {
		list = nil
	}
	_, err = andThen(s, list[:min(1, len(list))], func() ([]events.Event, error) {
		look(s.Mandate(id))
		return nil, nil
	})
	return err
}

// SuggestMandate gives terms that would take a waiting order and a few more like
// it: of the same agent, work and tool, and costing no more. Their call is the order's
// id, or they could be those of an open mandate that has no room left.
func SuggestMandate(s *State, actor Actor, id string) (StatedTerms, error) {
	const orders, life = 5, events.Milliseconds(24 * time.Hour / time.Millisecond)
	_, order, err := decidable(s, actor, id)
	if err != nil {
		return StatedTerms{}, err
	}
	offer := s.Policy.Limits.Mandates
	terms := events.Terms{
		Agent: order.Agent, Work: order.Work, Tools: events.Globs{literalGlob.Replace(order.Tool)}, Currency: order.Currency,
		Total: max(order.Amount, min(orders*order.Amount, offer.UpTo)), Each: order.Amount, Count: orders, TTL: min(life, offer.TTL), Call: order.ID,
	}
	verdict := takeable(s, order)
	if cmp.Or(checkOffered(s, terms), checkHolder(s, order.Agent)) != nil || verdict == nil || !s.Rules.ReachLike(&terms, order.Proposed, verdict.Commands) {
		return StatedTerms{}, refusal.New(refusal.NotEligible, "No mandate can take order %s. Decide on it by itself.", order.ID)
	}
	return StatedAs(terms), nil
}

// literalGlob makes the glob that matches only one name.
var literalGlob = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)
