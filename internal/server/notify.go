package server

import (
	"context"
	"os"

	"github.com/countersign-ledger/countersign/internal/transport/notify"
)

// startNotifications serves the notify entries of every account, now or later.
// Call it once the accounts have started, so that it stops before they do.
func (s *Server) startNotifications() error {
	first, err := s.service.Feed(context.Background(), defaultAccount)
	if err != nil {
		return err
	}
	start := func(_ context.Context, n *node, account string) error {
		n.spawn(notify.New(notify.Config{
			Service: s.service, Account: account, Conn: n.conn, Replicas: n.Replicas, Shared: n.NATS != "",
			SecretsDir: n.secretsDir(), TenantsReach: n.TenantsReach, TelegramURL: os.Getenv("TELEGRAM_API_URL"), Log: n.Log.With("account", account),
		}).Run)
		return nil
	}
	accounts := s.node.newRoster(start)
	accounts.add(defaultAccount)
	return accounts.followLedger(context.Background(), first.Ledger())
}
