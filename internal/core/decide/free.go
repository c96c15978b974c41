package decide

import (
	"cmp"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/state"
)

// Free is the most that some orders can still cost without passing a limit.
type Free struct {
	// Bounded is false if no limit counts all of those orders.
	Bounded bool
	Amount  events.Amount
	// Under names the budget that leaves no more. It is empty for the ceiling.
	Under string
}

// FreeOverall goes by the ceiling, and by each budget that counts all of the account's spending.
func FreeOverall(s *State) Free { return FreeWithin(s, events.Budget{Per: "account"}, state.Subject{}) }

// FreeWithin is for the orders that a budget counts for one subject. It goes by that budget
// and by every other limit that counts them all. A budget whose count is used up leaves nothing.
func FreeWithin(s *State, budget events.Budget, subject state.Subject) (free Free) {
	if ceiling := s.Policy.Limits.Ceiling; ceiling > 0 {
		free = Free{Bounded: true, Amount: max(0, ceiling-s.Totals.Used())}
	}
	agents, tools := narrowed(budget.Agents, subject.Agent), narrowed(budget.Tools, subject.Tool)
	for _, other := range s.Tallies() {
		theirs, known := subjectIn(other.Budget, budget, subject)
		if !known {
			continue
		}
		use := other.Totals(theirs, s.Now)
		left := max(0, other.Limit-use.Used())
		if other.Count > 0 && use.Count >= other.Count {
			left = 0
		} else if other.CountOnly {
			continue
		}
		own := other.Name == budget.Name
		if tighter := !free.Bounded || left < free.Amount || own && left == free.Amount; tighter && (own || s.Rules.CountsAll(other.Budget, agents, tools)) {
			free = Free{Bounded: true, Amount: left, Under: other.Name}
		}
	}
	return free
}

// narrowed is the one name, if there is one, or else the globs.
func narrowed(globs events.Globs, name string) events.Globs {
	if name == "" || policy.IsGlob(name) {
		return globs
	}
	return events.Globs{name}
}

// subjectIn says whose limit in another budget those orders count against, if that is the same for all of them.
func subjectIn(other, budget events.Budget, subject state.Subject) (theirs state.Subject, known bool) {
	switch other.Per {
	case "account":
		return state.Subject{}, true
	case budget.Per:
		return subject, true
	case "agent":
		theirs.Agent = cmp.Or(subject.Agent, OnlyName(budget.Agents))
	case "tool":
		theirs.Tool = OnlyName(budget.Tools)
	}
	return theirs, theirs != state.Subject{}
}

// OnlyName is the name that some globs match, if they plainly match no other.
func OnlyName(globs events.Globs) string {
	if len(globs) == 1 && !policy.IsGlob(globs[0]) {
		return globs[0]
	}
	return ""
}
