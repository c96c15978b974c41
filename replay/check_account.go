package replay

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/countersign-ledger/countersign/events"
)

// checkAccountEvent covers the events that could lend an order authority.
func (a *audit) checkAccountEvent(event events.Event) error {
	switch e := event.(type) {
	case events.Opened:
		if a.previous != nil || a.rules != nil {
			return errors.New("the account is already open")
		}
	case events.PolicySet:
		return cmp.Or(a.install(e), a.counter.setBudgets(e.Limits.Budgets))
	case events.TokenIssued:
		return a.issue(e)
	case events.RecordSet:
		return a.checkWrite(e.Kind, e.By)
	case events.RecordDeleted:
		return a.checkWrite(e.Kind, e.By)
	case events.RecordFetched:
		return a.checkFetch(e)
	case events.RecordForgotten:
		delete(a.live.latest, events.RecordKey(e.Kind, e.Name))
	case events.TrustReset:
		return a.resetRecord(e)
	case events.WorkCancelled:
		a.trackCancellation(e)
	case events.Restored:
		a.noteRestore()
		a.live.noteRestore()
	case events.Reconciled:
		return a.reconcile(e)
	case events.AlarmAcknowledged:
		if a.requireRole(e.By, events.Admin) != nil {
			return a.requireOperator(e.By)
		}
	case events.Resumed:
		return a.requireOperator(e.By)
	}
	return nil
}

// checkWrite refuses a kind with a slash, under which the fold keeps the values that operators have accepted.
func (a *audit) checkWrite(kind, by string) error {
	if strings.Contains(kind, "/") {
		return fmt.Errorf("%q is not a kind of record", kind)
	}
	return a.requireRole(by, events.Feed, events.Admin)
}

func (a *audit) issue(e events.TokenIssued) error {
	if e.ID == "" || a.Credential(e.ID).ID != "" {
		return fmt.Errorf("%q is not a new id for a credential", e.ID)
	}
	if e.By != "" && e.Passkey == nil {
		if err := a.requireRole(e.By, events.Admin); err != nil {
			return err
		}
	}
	a.credentialsOf[e.Name] = append(a.credentialsOf[e.Name], e.ID)
	return cmp.Or(a.checkTerms(e), a.enrol(e))
}

func (a *audit) requireOperator(name string) error {
	if !slices.Contains(a.Policy.Limits.Operators, name) {
		return fmt.Errorf("%q is not among the operators of policy %d", name, a.Policy.Version)
	}
	return a.requireRole(name, events.Operator, events.Admin)
}

func (a *audit) requireRole(name string, roles ...events.Role) error {
	for _, id := range slices.Backward(a.credentialsOf[name]) {
		if credential := a.Credential(id); a.mayAct(credential) && slices.Contains(roles, credential.Role) {
			return nil
		}
	}
	return fmt.Errorf("%q has no live credential with the right to do that", name)
}
