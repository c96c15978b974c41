package state

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/projections"
)

type access struct {
	byID         map[string]projections.Credential
	idByHash     map[string]string
	spentTickets map[string]struct{}
}

func newAccess() access {
	return access{byID: map[string]projections.Credential{}, idByHash: map[string]string{}, spentTickets: map[string]struct{}{}}
}

// Credential returns the credential with an id, or the zero Credential.
func (a *Account) Credential(id string) projections.Credential { return a.access.byID[id] }

// CredentialByHash returns the credential of the token with that SHA-256, or
// the zero Credential.
func (a *Account) CredentialByHash(hash string) projections.Credential {
	return a.access.byID[a.access.idByHash[hash]]
}

// Credentials lists all credentials, revoked ones too, oldest first.
func (a *Account) Credentials() []projections.Credential {
	return slices.SortedFunc(maps.Values(a.access.byID), func(x, y projections.Credential) int {
		return cmp.Or(x.CreatedAt.Compare(y.CreatedAt), cmp.Compare(x.ID, y.ID))
	})
}

func (a *Account) issueToken(e events.TokenIssued, at time.Time) {
	put(&a.journal, a.access.byID, e.ID, projections.Credential{}.Next(e, at))
	put(&a.journal, a.access.idByHash, e.Hash, e.ID)
	if old, found := a.access.byID[e.Replaces]; found {
		put(&a.journal, a.access.byID, old.ID, old.Next(e, at))
	}
}

func (a *Account) revokeToken(e events.TokenRevoked, at time.Time) error {
	credential, found := a.access.byID[e.ID]
	if !found {
		return fmt.Errorf("token %s was never issued", e.ID)
	}
	put(&a.journal, a.access.byID, e.ID, credential.Next(e, at))
	return nil
}

// HasAgent reports whether an agent's credential was ever issued in a name.
func (a *Account) HasAgent(name string) bool {
	for _, credential := range a.access.byID {
		if credential.Name == name && credential.Role == events.Agent {
			return true
		}
	}
	return false
}

// HasLiveAgent reports whether an agent has a credential that is not revoked.
func (a *Account) HasLiveAgent(name string) bool {
	for _, credential := range a.access.byID {
		if credential.Name == name && credential.Role == events.Agent && credential.Live() {
			return true
		}
	}
	return false
}

// CredentialByIdentity returns the credential that an outside identity can use at a time, or the zero Credential.
func (a *Account) CredentialByIdentity(identity events.Identity, at time.Time) projections.Credential {
	for _, credential := range a.access.byID {
		if identity != (events.Identity{}) && credential.Identity == identity && credential.UsableAt(at) {
			return credential
		}
	}
	return projections.Credential{}
}

// TicketSpent reports whether a sign-in link or session has been ended.
func (a *Account) TicketSpent(nonce string) bool {
	_, spent := a.access.spentTickets[nonce]
	return spent
}

// TicketSpentBy reports whether a sign-in link was used by a certain browser.
func (a *Account) TicketSpentBy(nonce, browser string) bool {
	return a.TicketSpent(nonce + " " + browser)
}

func (a *Account) spendTicket(e events.TicketSpent) {
	put(&a.journal, a.access.spentTickets, e.Nonce, struct{}{})
	if e.Browser != "" {
		put(&a.journal, a.access.spentTickets, e.Nonce+" "+e.Browser, struct{}{})
	}
}

// HasAgents reports whether any agent's credential was ever issued.
func (a *Account) HasAgents() bool {
	for _, credential := range a.access.byID {
		if credential.Role == events.Agent {
			return true
		}
	}
	return false
}
