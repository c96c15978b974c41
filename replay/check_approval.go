package replay

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/projections"
)

const longestApproval = 24 * time.Hour

func (a *audit) checkApproval(order *projections.Order, e events.Approved, imported bool) error {
	switch {
	case e.Digest != order.Digest:
		return fmt.Errorf("it names the digest %s, which is not the order's", e.Digest)
	case imported != (e.Basis == events.BasisUnknown):
		return errors.New("an import's own approval has the basis UNKNOWN, and no other has")
	case e.Mandate != "" && e.Basis != events.BasisMandate:
		return errors.New("it names a mandate, and its basis is not MANDATE")
	case e.Would != "" && e.Basis != events.BasisObserved:
		return errors.New("it says what the rules would do, and its basis is not OBSERVED")
	case imported:
		return a.checkSignedApproval(e)
	case !a.now.Before(e.ExpiresAt) || e.ExpiresAt.Sub(a.now) > longestApproval:
		return fmt.Errorf("it expires at %s, which is not within the day that follows", stamp(e.ExpiresAt))
	case order.Status == events.StatusDraft && !a.now.Before(order.QuestionExpiresAt):
		return fmt.Errorf("the draft expired at %s", stamp(order.QuestionExpiresAt))
	case e.AgentRevoked && a.Credential(order.Credential).Live():
		return errors.New("it says that the proposing credential was revoked, and it was not")
	}
	return cmp.Or(a.notRevoked(order), a.checkPolicyVersion(e.Policy), a.checkApprover(order, e), a.checkSignedApproval(e))
}

func (a *audit) checkApprover(order *projections.Order, e events.Approved) error {
	switch e.Basis {
	case events.BasisAutomatic:
		return a.checkAutomaticApproval(order, e)
	case events.BasisMandate:
		return a.checkMandateApproval(order, e)
	case events.BasisObserved:
		return a.checkObservedApproval(order, e)
	case events.BasisOperator:
		return a.checkPerson(e)
	case events.BasisUnknown: // only an import has it, and that names no approver
	}
	return fmt.Errorf("%q is not a basis", e.Basis)
}

// checkPerson says whether an approval's giver may give one now.
func (a *audit) checkPerson(e events.Approved) error {
	if credential := a.Credential(e.Credential); credential.Live() && !a.mayAct(credential) {
		return fmt.Errorf("the credential of %q had expired or been replaced", e.By)
	}
	return a.entitled(e)
}

// entitled says whether an approval's giver is still an operator, whose credential has not been revoked.
func (a *audit) entitled(e events.Approved) error {
	credential := a.Credential(e.Credential)
	switch {
	case !slices.Contains(a.Policy.Limits.Operators, e.By):
		return fmt.Errorf("%q is not among the operators of policy %d", e.By, a.Policy.Version)
	case credential.Name != e.By || credential.Role != events.Operator && credential.Role != events.Admin:
		return fmt.Errorf("%q is not a credential with which %q may approve", e.Credential, e.By)
	case !credential.Live():
		return fmt.Errorf("the credential of %q was revoked at %s", e.By, stamp(credential.RevokedAt))
	}
	return nil
}

// checkOperators wants enough people for each need, whose approvals still count.
func (a *audit) checkOperators(order *projections.Order, needs []events.Need) error {
	var current []events.Approved
	var lapsed error
	for _, approval := range order.Approvals {
		if approval.Basis != events.BasisOperator {
			continue
		}
		if err := cmp.Or(a.entitled(approval.Approved), a.unexpired(approval.Approved)); err != nil {
			lapsed = err
		} else {
			current = append(current, approval.Approved)
		}
	}
	err := cmp.Or(checkSignatures(needs, current), a.checkVouchedFor(order, current), a.checkRenewed(current...))
	if err != nil && lapsed != nil {
		return fmt.Errorf("%w: %w", err, lapsed)
	}
	return err
}

func checkNeeds(needs []events.Need, current []events.Approved) error {
	if len(current) == 0 {
		return errors.New("no approval stands")
	}
	for _, need := range needs {
		given := 0
		for _, approval := range current {
			if len(need.From) == 0 || slices.Contains(need.From, approval.By) {
				given++
			}
		}
		if given < need.Approvers {
			return fmt.Errorf("the rule %s has %d of the %d approvals that it needs", need.Rule, given, need.Approvers)
		}
	}
	return nil
}

// checkVouchedFor wants the proposer's credential live, or an approval given
// since it was revoked. An import, and an edit of one, never had a credential.
func (a *audit) checkVouchedFor(order *projections.Order, current []events.Approved) error {
	knowing := func(e events.Approved) bool { return e.AgentRevoked }
	if order.Credential == "" || a.Credential(order.Credential).Live() || slices.ContainsFunc(current, knowing) {
		return nil
	}
	return errors.New("the credential that proposed it was revoked, and no approval given since then stands")
}

func (a *audit) unexpired(e events.Approved) error {
	if !a.now.Before(e.ExpiresAt) {
		return fmt.Errorf("the approval by %s expired at %s", cmp.Or(e.By, "the rules"), stamp(e.ExpiresAt))
	}
	return nil
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }
