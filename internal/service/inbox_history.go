package service

import (
	"context"
	"fmt"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/eventtext"
	"github.com/countersign-ledger/countersign/projections"
)

const (
	// historyPatience is short, since a decision must not wait for views that are being rebuilt.
	historyPatience = 2 * time.Second
	// An order that is retried for days shows only so many commits at each end.
	historyEnds = 25
	stepOmitted = "omitted"
)

// Step is one event of an order. The Type "omitted" stands for steps that are
// not shown. Sentence holds other people's text, unescaped.
type Step struct {
	At             time.Time
	Type, Sentence string
}

// history tells an order's events, oldest first.
func (c *Caller) history(ctx context.Context, sequence uint64, order *projections.Order) []Step {
	ctx, cancel := context.WithTimeout(ctx, historyPatience)
	defer cancel()
	commits, err := c.tenant.Views.Commits(ctx, sequence, order.ID)
	var steps []Step
	for i := 0; i < len(commits) && err == nil; i++ {
		if skipped := len(commits) - 2*historyEnds; i == historyEnds && skipped > 0 {
			steps = append(steps, Step{steps[len(steps)-1].At, stepOmitted, fmt.Sprintf("Left out here: %d more of the log's commits.", skipped)})
			i += skipped
		}
		steps, err = c.appendSteps(ctx, steps, commits[i], order)
	}
	if err != nil {
		steps = append(steps, Step{c.tenant.Ledger.Now(), stepOmitted, "Some of the history cannot be read just now. Try again in a moment."})
	}
	return steps
}

func (c *Caller) appendSteps(ctx context.Context, steps []Step, sequence uint64, order *projections.Order) ([]Step, error) {
	commit, err := c.tenant.commitAt(ctx, sequence)
	if err != nil {
		return steps, err
	}
	for _, event := range commit.Events {
		if proposed, ok := event.(events.Proposed); ok && proposed.OrderID() == order.ID {
			proposed.Description = c.tenant.rules.Load().Title(&proposed)
			event = proposed
		}
		if e, ok := event.(events.OrderEvent); ok && e.OrderID() == order.ID {
			steps = append(steps, Step{At: commit.Time, Type: e.Type(), Sentence: eventtext.Tell(e, order.Currency)})
		}
	}
	return steps, nil
}
