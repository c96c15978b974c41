package projections

import (
	"time"

	"github.com/countersign-ledger/countersign/events"
)

// Credential is a token, as far as the log knows it.
type Credential struct {
	ID   string
	Name string
	Role events.Role
	// Identity is set if an outside provider vouches for the holder, and Telegram too if that is Telegram.
	Identity  events.Identity
	Telegram  int64
	CreatedAt time.Time
	CreatedBy string
	// Passkey is nil unless it is one.
	Passkey *events.Passkey
	// ExpiresAt is zero if the credential never expires.
	ExpiresAt time.Time
	// ReplacedBy is the id of the credential that took its place, at ReplacedAt.
	ReplacedBy string
	ReplacedAt time.Time
	// RevokedAt is zero while the credential is live.
	RevokedAt time.Time
}

// Live reports whether the credential exists and has not been revoked, so that
// what it proposed and approved stands. A new request needs [Credential.UsableAt].
func (c Credential) Live() bool { return c.ID != "" && c.RevokedAt.IsZero() }

// UsableAt reports whether the credential is live, not replaced, and not expired at a time.
func (c Credential) UsableAt(at time.Time) bool {
	return c.Live() && c.ReplacedBy == "" && (c.ExpiresAt.IsZero() || at.Before(c.ExpiresAt))
}

// Next returns the credential as one of its own events, or the one that replaces it, leaves it.
func (c Credential) Next(event events.Event, at time.Time) Credential {
	switch e := event.(type) {
	case events.TokenIssued:
		if c.ID != "" && c.ID == e.Replaces {
			c.ReplacedBy, c.ReplacedAt = e.ID, at
			return c
		}
		identity := e.OutsideIdentity()
		return Credential{ID: e.ID, Name: e.Name, Role: e.Role, Identity: identity, Telegram: identity.TelegramUser(), Passkey: e.Passkey, CreatedAt: at, CreatedBy: e.By, ExpiresAt: e.ExpiresAt}
	case events.TokenRevoked:
		c.RevokedAt = at
	}
	return c
}

// Work is the standing of one agent's run, thread or assignment.
type Work struct {
	// Generation is 0 for work that was never leased.
	Generation  int64
	Worker      string
	LeaseEndsAt time.Time
	Cancelled   bool
	CancelledBy string
}

// Next returns the standing as one of the work's own events leaves it.
func (w Work) Next(event events.Event) Work {
	switch e := event.(type) {
	case events.WorkLeased:
		w.Generation, w.Worker, w.LeaseEndsAt = e.Generation, e.Worker, e.ExpiresAt
	case events.WorkCancelled:
		w.Cancelled, w.CancelledBy = true, e.By
	}
	return w
}
