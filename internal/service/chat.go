package service

import (
	"context"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
)

// FromProvider finds who an outside identity is in an account. It must be the
// sender's, as its provider itself gave it.
func (s *Service) FromProvider(ctx context.Context, account string, identity events.Identity) (*Caller, error) {
	t, err := s.tenant(ctx, account)
	if err != nil {
		return nil, err
	}
	caller := &Caller{service: s, tenant: t, life: context.Background()}
	// The message may be a revocation, and a chat's messages are taken one at a time.
	ctx = ledger.WithSender(ctx, ledger.Sender{Priority: ledger.Stopping})
	return caller, t.lookUp(ctx, func(state *decide.State) error {
		if caller.credential = state.CredentialByIdentity(identity, state.Now); caller.credential.ID == "" {
			return decide.ErrUnauthenticated
		}
		return nil
	})
}

// ApproveByMessage is [Caller.Approve] for a chat message, which may arrive
// late or twice. The approval's time runs from writtenAt, unless that is zero.
func (c *Caller) ApproveByMessage(ctx context.Context, id, digest, message string, writtenAt time.Time) (*client.Order, error) {
	return c.change(ctx, id, command(c, decide.Approve, decide.Approval{Order: id, Digest: digest, Message: message, WrittenAt: writtenAt}))
}
