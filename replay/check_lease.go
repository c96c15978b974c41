package replay

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/countersign-ledger/countersign/events"
)

const longestLease = 24 * time.Hour

// checkLeases follows who holds each piece of work, and wants that holder behind
// each proposal and claim. Format 1 does not say which generation acted.
func (a *audit) checkLeases(event events.Event) error {
	if a.format == 1 {
		return nil
	}
	switch e := event.(type) {
	case events.WorkLeased:
		return cmp.Or(a.requireRole(e.Agent, events.Agent), a.checkLease(e))
	case events.Proposed:
		return a.checkCaller(&e, e.Caller, e.Editor == "" && !isImported(&e))
	case events.Admitted:
		return a.checkCaller(a.Order(e.Order).Proposed, e.Caller, e.Attempt != "")
	}
	return nil
}

func (a *audit) checkLease(e events.WorkLeased) error {
	was := a.Work(e.Agent, e.Work)
	switch held := a.now.Before(was.LeaseEndsAt); {
	case was.Cancelled:
		return errors.New("the work was cancelled")
	case !a.now.Before(e.ExpiresAt) || e.ExpiresAt.Sub(a.now) > longestLease:
		return fmt.Errorf("it ends at %s, which is not within the day that follows", stamp(e.ExpiresAt))
	case held && (e.Worker != was.Worker || e.Generation != was.Generation):
		return fmt.Errorf("%q holds the work as generation %d until %s", was.Worker, was.Generation, stamp(was.LeaseEndsAt))
	case !held && e.Generation != was.Generation+1:
		return fmt.Errorf("generation %d follows generation %d", e.Generation, was.Generation)
	}
	return nil
}

func (a *audit) checkCaller(order *events.Proposed, caller events.Caller, byAgent bool) error {
	own := a.Work(order.Agent, cmp.Or(caller.CallerWork, order.Work))
	switch {
	case !byAgent && caller != events.Caller{}:
		return errors.New("it names a lease, and is no agent's own act")
	case !byAgent:
		return nil
	case caller.Generation != own.Generation:
		return fmt.Errorf("it comes from generation %d, and the work is at generation %d", caller.Generation, own.Generation)
	case own.Generation > 0 && !a.now.Before(own.LeaseEndsAt):
		return fmt.Errorf("the lease of its work ended at %s", stamp(own.LeaseEndsAt))
	case caller.CallerWork != "" && own.Cancelled:
		return errors.New("it comes from work that was cancelled")
	case caller.CallerWork != "" && a.Work(order.Agent, order.Work).Generation > 0:
		return errors.New("it comes from other work, and the order's has been leased")
	}
	return nil
}
