package service

import (
	"context"
	"iter"
	"time"

	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
)

const (
	// A budget's fullest are found among its first so many subjects.
	maxSubjectsRead = 200_000
	// usesAtOnce is how many are read in one turn of the loop, which a pause would wait for.
	usesAtOnce = 4000
)

// uses is some subjects of a budget, and what each has used.
type uses = iter.Seq2[state.Subject, state.Use]

// firstUses reads so many subjects at most.
func firstUses(tally state.Tally, now time.Time, most int) uses {
	return func(yield func(state.Subject, state.Use) bool) {
		left := most
		for subject, use := range tally.Uses(now) {
			if left--; !yield(subject, use) || left == 0 {
				return
			}
		}
	}
}

// shareOfTurn is how many subjects of each budget can be read in one turn.
func shareOfTurn(s *decide.State) int { return usesAtOnce / max(1, len(s.Tallies())) }

// largeTallies lists the budgets that have more subjects than their share of a turn.
func largeTallies(s *decide.State) (large []state.Tally) {
	for _, tally := range s.Tallies() {
		if tally.Subjects() > shareOfTurn(s) {
			large = append(large, tally)
		}
	}
	return large
}

// inLoop runs a step in the commit loop, and waits for it.
type inLoop func(step func()) error

func loopOf(ctx context.Context, l *ledger.Ledger) inLoop {
	return func(step func()) error {
		_, err := l.Read(ctx, func(*decide.State) error {
			step()
			return nil
		})
		return err
	}
}

// scan gives look all the uses of a budget that are ever read. It runs look in
// the loop, a turn at a time, and ends the uses early if it fails.
func (run inLoop) scan(tally state.Tally, now time.Time, look func(uses)) (err error) {
	next, stop := iter.Pull(func(pause func(struct{}) bool) {
		look(func(yield func(state.Subject, state.Use) bool) {
			read := 0
			for subject, use := range firstUses(tally, now, maxSubjectsRead) {
				if read++; !yield(subject, use) || read%usesAtOnce == 0 && !pause(struct{}{}) {
					return
				}
			}
		})
	})
	defer stop()
	for more := true; more && err == nil; {
		err = run(func() { _, more = next() })
	}
	return err
}
