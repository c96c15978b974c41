package decide

import (
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/projections"
)

// Ticket stands in for a credential for a while: a sign-in link, or a browser's
// session. The service has checked that it issued it.
type Ticket struct {
	Actor     Actor
	Nonce     string
	ExpiresAt time.Time
	// IssuedAt is zero if the ticket does not say.
	IssuedAt time.Time
}

// ErrTicketVoid answers a ticket that is forged, expired or spent, without saying which.
var ErrTicketVoid = refusal.New(refusal.Unauthenticated, "This sign-in has expired or was already used. Sign in again, or make a new link.")

// CheckTicket returns the credential of a ticket that is still good. No agent's or
// feed's ever is, and none outlives a restore, which forgets who signed out.
func CheckTicket(s *State, t Ticket) (projections.Credential, error) {
	if s.TicketSpent(t.Nonce) || t.IssuedAt.Before(s.Restores.Last) || !s.Now.Before(t.ExpiresAt) || !s.Credential(string(t.Actor)).UsableAt(s.Now) {
		return projections.Credential{}, ErrTicketVoid
	}
	return Authorize(s, t.Actor, ToSignIn)
}

// UseTicket ends a ticket. It is in the log, so that it holds on every server.
func UseTicket(s *State, t Ticket) ([]events.Event, error) {
	credential, err := CheckTicket(s, t)
	return one(events.TicketSpent{Nonce: t.Nonce, Credential: credential.ID}), err
}

// LinkLife is how long a sign-in link works. Its ticket expires when the session that it starts does.
const LinkLife = 10 * time.Minute

// CheckLink is [CheckTicket] for a sign-in link.
func CheckLink(s *State, t Ticket) (projections.Credential, error) {
	if !s.Now.Before(t.IssuedAt.Add(LinkLife)) {
		return projections.Credential{}, ErrTicketVoid
	}
	return CheckTicket(s, t)
}

// UseLink spends a sign-in link. The browser that spent it may ask again, since a
// second click drops the answer to the first. An empty browser is one that cannot be told from others.
func UseLink(s *State, t Ticket, browser string) ([]events.Event, error) {
	if s.TicketSpentBy(t.Nonce, browser) && s.Now.Before(t.IssuedAt.Add(LinkLife)) {
		return nil, nil
	}
	credential, err := CheckLink(s, t)
	return one(events.TicketSpent{Nonce: t.Nonce, Credential: credential.ID, Browser: browser}), err
}
