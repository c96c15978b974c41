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
	// Telegram is set for a chat identity.
	Telegram  int64
	CreatedAt time.Time
	CreatedBy string
	// RevokedAt is zero while the credential is live.
	RevokedAt time.Time
}

// Live reports whether the credential exists and has not been revoked.
func (c Credential) Live() bool { return c.ID != "" && c.RevokedAt.IsZero() }

// Next returns the credential as one of its own events leaves it.
func (c Credential) Next(event events.Event, at time.Time) Credential {
	switch e := event.(type) {
	case events.TokenIssued:
		return Credential{ID: e.ID, Name: e.Name, Role: e.Role, Telegram: e.Telegram, CreatedAt: at, CreatedBy: e.By}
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
