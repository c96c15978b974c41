package decide

import (
	"cmp"
	"slices"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/projections"
)

// Removal is the credentials that a page listed as about to be revoked.
type Removal struct {
	IDs []string
	// AllOf is a name, if the page said that it would be left with none.
	AllOf string
}

// Removable reports whether revoking a credential would change anything that matters.
func Removable(s *State, c projections.Credential) bool {
	return c.Live() && (!IsInvitation(c) || c.UsableAt(s.Now))
}

// Remove revokes what a page listed, with the passkeys that it enrolled, unless that
// has stopped being what the page said. It never ends the actor's own credential,
// so an admin who can sign in remains.
func Remove(s *State, actor Actor, r Removal) (list []events.Event, err error) {
	admin, err := Authorize(s, actor, ToManage)
	if err != nil {
		return nil, err
	}
	var chosen []projections.Credential
	for _, id := range r.IDs {
		chosen = append(chosen, s.Credential(id))
	}
	listed := map[string]bool{}
	for _, c := range withPasskeys(s, slices.DeleteFunc(chosen, func(c projections.Credential) bool { return c.ID == "" })) {
		listed[c.ID] = true
	}
	if listed[admin.ID] {
		return nil, refusal.New(refusal.NotEligible, "You are signed in with that, so nothing was revoked: the account could be left with no admin. Sign in another way first, or ask another admin.")
	}
	for _, c := range s.Credentials() {
		switch {
		case listed[c.ID] && IsInvitation(c) && s.Credential(c.ReplacedBy).Live() && !listed[c.ReplacedBy]:
			return nil, refusal.New(refusal.Changed, "The invitation for %s has been accepted since this page was shown, so nothing was revoked. Revoke their access if they should not have it.", c.Name)
		case !Removable(s, c):
		case listed[c.ID]:
			list = append(list, events.TokenRevoked{ID: c.ID, By: admin.Name})
		case c.Name == r.AllOf:
			return nil, refusal.New(refusal.Changed, "%s has another way in since this page was shown, %s by %s, so nothing was revoked. Read the list again.", c.Name, c.ID, cmp.Or(c.CreatedBy, "the signing key"))
		}
	}
	return list, nil
}
