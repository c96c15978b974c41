package service

import (
	"context"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
)

// FromTelegram finds who a Telegram user is in an account. The id must be the
// sender's, as Telegram itself gave it.
func (s *Service) FromTelegram(ctx context.Context, account string, user int64) (*Caller, error) {
	t, err := s.tenant(ctx, account)
	if err != nil {
		return nil, err
	}
	caller := &Caller{service: s, tenant: t}
	// The message may be a revocation, and a chat's messages are taken one at a time.
	ctx = ledger.WithSender(ctx, ledger.Sender{Priority: ledger.Stopping})
	return caller, t.lookUp(ctx, func(state *decide.State) error {
		if caller.credential = state.TelegramCredential(user); !caller.credential.Live() {
			return decide.ErrUnauthenticated
		}
		return nil
	})
}

// ApproveByMessage is [Caller.Approve] for a chat message, which may arrive
// late or twice. The approval's time runs from writtenAt, unless that is zero.
func (c *Caller) ApproveByMessage(ctx context.Context, id, digest, message string, writtenAt time.Time) (client.Order, error) {
	return c.change(ctx, id, command(c, decide.Approve, decide.Approval{Order: id, Digest: digest, Message: message, WrittenAt: writtenAt}))
}
