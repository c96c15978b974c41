package replay

import (
	"errors"
	"fmt"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/projections"
)

// mayAct says whether a credential can be behind something that happens now.
// What it did earlier is judged only by whether it has been revoked.
func (a *audit) mayAct(c projections.Credential) bool {
	if c.Identity.Provider == events.InvitationProvider {
		return false
	}
	expired := !c.ExpiresAt.IsZero() && !c.ExpiresAt.After(a.now)
	return c.Live() && c.ReplacedBy == "" && !expired
}

// checkTerms covers a new credential's expiry, its identity and the one that it replaces.
func (a *audit) checkTerms(e events.TokenIssued) error {
	old, holder := a.Credential(e.Replaces), a.Credential(a.holderOf[e.OutsideIdentity()])
	switch {
	case a.format == 1:
	case e.Telegram != 0:
		return errors.New("only format 1 has the field telegram")
	case !e.ExpiresAt.IsZero() && !e.ExpiresAt.After(a.now):
		return errors.New("it has expired as it is made")
	case e.Replaces != "" && (!old.Live() || old.ReplacedBy != "" || old.Name != e.Name || old.Role != e.Role):
		return fmt.Errorf("%q is not a credential of the same name and role that is neither revoked nor replaced", e.Replaces)
	case e.Identity == events.Identity{}:
	case e.Identity.Provider == "" || e.Identity.Subject == "":
		return errors.New("its identity lacks a provider or a subject")
	case a.mayAct(holder) && holder.ID != e.Replaces:
		return fmt.Errorf("the identity %q already belongs to %q", e.Identity, holder.Name)
	}
	if identity := e.OutsideIdentity(); identity != (events.Identity{}) {
		a.holderOf[identity] = e.ID
	}
	return nil
}
