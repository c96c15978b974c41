package service

import (
	"context"
	"time"

	"github.com/countersign-ledger/countersign/internal/concurrent"
	"github.com/countersign-ledger/countersign/projections"
)

// recheckExpiryEvery bounds how late an expiry is noticed when the clock jumps, or the machine sleeps.
const recheckExpiryEvery = time.Second

// onExpiry calls end once a credential has expired, which no event announces, unless ctx ends first.
func (t *tenant) onExpiry(ctx context.Context, credential projections.Credential, end func()) {
	if credential.ExpiresAt.IsZero() {
		return
	}
	go func() {
		for now := t.Ledger.Now(); now.Before(credential.ExpiresAt); now = t.Ledger.Now() {
			if !concurrent.Sleep(ctx, min(credential.ExpiresAt.Sub(now), recheckExpiryEvery)) {
				return
			}
		}
		end()
	}()
}

// ended reports whether the credential of a token's caller can no longer be used.
func (c *Caller) ended() bool {
	if !c.credential.ExpiresAt.IsZero() && !c.credential.UsableAt(c.tenant.Ledger.Now()) {
		c.tenant.forget(c.credential.ID)
	}
	return c.life.Err() != nil
}
