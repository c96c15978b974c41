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
var ErrTicketVoid = refusal.New(refusal.Unauthenticated, "This sign-in has expired or was already used. Sign in again, with a token or with `countersign login`.")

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
