package decide

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/internal/core/stats"
	"github.com/countersign-ledger/countersign/projections"
)

// The fold must keep as many judgements as any rule may look at.
const _ = uint(state.MaxJudgements - policy.MaxWindow)

// A Draw says whether the order with some number, among those of an agent and
// tool that an earned rule would approve, is in the share that a person checks.
type Draw func(number int, share float64) bool

// KeyedDraw depends on a secret of the account's, and on nothing that the agent chooses.
func KeyedDraw(seal func(purpose, text string) string, agent, tool string) Draw {
	return func(number int, share float64) bool {
		sum := sha256.Sum256([]byte(seal("spot-check", fmt.Sprintf("%q %q %d", agent, tool, number))))
		return float64(binary.BigEndian.Uint32(sum[:])) < share*(1<<32)
	}
}

// Supposing is the Draw for an order that is not really made.
func Supposing(drawn bool) Draw {
	return func(_ int, share float64) bool { return share >= 1 || drawn && share > 0 }
}

// earn lets the first earned rule that a record covers decide, where no other
// rule has. If none is covered, the verdict's message says how far off the first is.
func earn(s *State, verdict policy.Verdict, record state.Trust, amount events.Amount) (policy.Verdict, *policy.Earned) {
	if verdict.Rule != "" || len(verdict.Earnable) == 0 {
		return verdict, nil
	}
	for _, terms := range verdict.Earnable {
		if wrong, trials := record.Last(terms.Window); terms.Covers(amount, wrong, trials) {
			verdict.Effect, verdict.Rule, verdict.Matched = policy.Allow, terms.Rule, []string{terms.Rule}
			return verdict, terms
		}
	}
	verdict.Message = notEarned(s, verdict.Earnable[0], record, amount)
	return verdict, verdict.Earnable[0]
}

func notEarned(s *State, terms *policy.Earned, record state.Trust, amount events.Amount) string {
	if terms.Stake(amount) == 0 {
		return fmt.Sprintf("The rule %s has no loss, so it cannot be earned for a call that costs nothing.", terms.Rule)
	}
	wrong, trials := record.Last(terms.Window)
	return fmt.Sprintf("The rule %s is not earned for %s: with %d wrong of %d judged, the error rate may be as high as %.1f%%.",
		terms.Rule, s.money(terms.Stake(amount)), wrong, trials, 100*stats.UpperBound(wrong, trials))
}

// earnedNow is today's verdict on an approved order, by today's record.
func (r *recheck) earnedNow() policy.Verdict {
	if len(r.verdict.Earnable) == 0 {
		return *r.verdict
	}
	verdict, _ := earn(r.State, *r.verdict, r.Trust(r.order.Agent, r.order.Tool), r.order.Amount)
	return verdict
}

// applyEarned holds a draft against its agent's track record, and notes that in the
// draft. The terms are nil unless an earned rule bears on it.
func applyEarned(s *State, draft *events.Proposed, verdict policy.Verdict, replaced []*projections.Order) (_ policy.Verdict, terms *policy.Earned, record state.Trust) {
	if len(verdict.Earnable) == 0 || draft.Editor != "" {
		return verdict, nil, record
	}
	record = trustOnceReplaced(s, draft, replaced)
	if verdict, terms = earn(s, verdict, record, draft.Amount); terms != nil {
		draft.Earned.Rule = terms.Rule
		draft.Earned.Wrong, draft.Earned.Trials = record.Last(terms.Window)
	}
	return verdict, terms, record
}

// drawSpotCheck may still give a reason to ask about a draft that an earned rule would approve.
func drawSpotCheck(s *State, draft *events.Proposed, terms *policy.Earned, record state.Trust, intent Intent, replaced []*projections.Order) []Reason {
	if check := AwaitedSpotCheck(s, record); check != nil && !slices.Contains(replaced, check) {
		return []Reason{{Kind: SpotCheckUnanswered, Rule: terms.Rule, Other: check}}
	}
	draft.Earned.Draw = record.Draws + 1
	owed := record.SpotCheck != "" || unanswered(newestOf(intent.forms(draft), s.LastSpotCheck), record)
	if draft.Earned.SpotCheck = owed || intent.Draw == nil || intent.Draw(draft.Earned.Draw, terms.SpotCheck); draft.Earned.SpotCheck {
		return []Reason{{Kind: SpotCheck, Rule: terms.Rule}}
	}
	return nil
}

// unanswered reports whether an earlier spot check of the same intent went
// unapproved, so that proposing it again is no second draw.
func unanswered(check *projections.Order, record state.Trust) bool {
	return check != nil && check.Basis != events.BasisOperator && !check.CreatedAt.Before(record.ResetAt)
}

// trustOnceReplaced counts a spot check that the draft itself withdraws.
func trustOnceReplaced(s *State, draft *events.Proposed, replaced []*projections.Order) state.Trust {
	record := s.Trust(draft.Agent, draft.Tool)
	i := slices.IndexFunc(replaced, func(o *projections.Order) bool { return o.ID == record.SpotCheck })
	if i < 0 {
		return record
	}
	defer s.Undo(s.Mark())
	if err := s.Apply(s.Now, supersede(replaced[i], *draft)...); err != nil {
		return record // the commit, which has the same events, fails likewise
	}
	return s.Trust(draft.Agent, draft.Tool)
}

// AwaitedSpotCheck returns a record's spot check if a person can still answer it, or nil.
func AwaitedSpotCheck(s *State, record state.Trust) *projections.Order {
	if check := s.Order(record.SpotCheck); check != nil && check.Status == events.StatusDraft && replaceable(s, check) {
		return check
	}
	return nil
}
