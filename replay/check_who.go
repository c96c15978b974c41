package replay

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/projections"
)

// checkWho wants whoever an event names to have had the right to it. It covers
// the events that lend no authority, which format 1 takes as written.
func (a *audit) checkWho(event events.Event) error {
	if a.format == 1 {
		return nil
	}
	switch e := event.(type) {
	case events.Paused:
		return a.requireOperator(e.By)
	case events.TokenRevoked:
		if e.By == "" && a.restores.count > 0 {
			return nil // a server repeats a revocation that the backup lacked
		}
		return a.requireRole(e.By, events.Admin)
	case events.AccountCreated:
		return a.requireRole(e.By, events.Admin)
	case events.TicketSpent:
		return a.checkSignedIn(e.Credential)
	case events.WorkCancelled:
		return a.checkCanceller(e)
	case events.Declined:
		return a.checkDenial(e)
	case events.Revoked:
		return a.checkRevoker(a.Order(e.Order), e)
	}
	return nil
}

func (a *audit) checkSignedIn(id string) error {
	if credential := a.Credential(id); !a.mayAct(credential) || credential.Role == events.Agent || credential.Role == events.Feed {
		return fmt.Errorf("%q is not a live credential that may sign in", id)
	}
	return nil
}

func (a *audit) checkCanceller(e events.WorkCancelled) error {
	if e.By == e.Agent && a.requireRole(e.By, events.Agent) == nil {
		return nil
	}
	return a.requireOperator(e.By)
}

func (a *audit) checkDenial(e events.Declined) error {
	made, _ := a.previous.(events.Proposed)
	if e.By == "" && (made.Order != e.Order || made.Ruling.Effect != policy.Deny || made.Ruling.Rule != e.Rule) {
		return errors.New("it names no person, and no rule that denied the order as it was made")
	}
	return nil
}

func (a *audit) checkRevoker(order *projections.Order, e events.Revoked) error {
	switch work := a.Work(order.Agent, order.Work); {
	case e.Withdrawn && (e.By != order.Agent || e.Burned):
		return fmt.Errorf("only its agent, %q, withdraws it", order.Agent)
	case e.Withdrawn:
		return a.requireRole(e.By, events.Agent)
	case e.Burned && (e.By != "" || order.Claim.Hash == ""):
		return errors.New("only the service burns an order, and only one that has a claim token")
	case e.By == "" && !order.Status.Unsent() && !a.revokesItself(order, e):
		return errors.New("it names nobody, and the service had no cause to revoke the order")
	case e.By == "" || work.Cancelled && work.CancelledBy == e.By:
		return nil
	}
	return a.requireOperator(e.By)
}

// revokesItself reports whether the service has a cause to revoke an order,
// short of replacing it.
func (a *audit) revokesItself(order *projections.Order, e events.Revoked) bool {
	lapsed := func(approval projections.Approval) bool { return a.unexpired(approval.Approved) != nil }
	released := a.rules.ReleaseExpired && order.Status == events.StatusApproved && slices.ContainsFunc(order.Approvals, lapsed)
	accepted := cmp.Or(a.KeyHolder(order.Proposed), order).Status == events.StatusConfirmed
	return e.Burned || released || accepted
}

// owesReplacement reports whether only a replacement can explain a revocation.
func (a *audit) owesReplacement(order *projections.Order, event events.OrderEvent) bool {
	e, revoked := event.(events.Revoked)
	return revoked && a.format > 1 && e.By == "" && !a.revokesItself(order, e)
}
