package server

import (
	"context"
	"net/http"
	"os"

	"github.com/countersign-ledger/countersign/internal/send/reach"
	"github.com/countersign-ledger/countersign/internal/send/secrets"
	"github.com/countersign-ledger/countersign/internal/transport/notify"
)

// startNotifications serves the notify entries of every account, now or later.
// Call it once the accounts have started, so that it stops before they do.
func (s *Server) startNotifications() error {
	start := func(_ context.Context, n *node, account string) error {
		confined := http.DefaultTransport.(*http.Transport).Clone()
		n.TenantsReach.Confine(confined, account)
		n.spawn(notify.New(notify.Config{
			Service: s.service, Account: account, Conn: n.conn, Replicas: n.Replicas, Shared: n.NATS != "",
			Secrets:   func(of string) notify.Secrets { return secrets.New(n.secretsDir(), of).Begin() },
			Transport: confined, OutOfReach: reach.ErrRefused, Log: n.Log.With("account", account),
			TelegramURL: os.Getenv("TELEGRAM_API_URL"), SlackURL: os.Getenv("SLACK_API_URL"),
		}).Run)
		return nil
	}
	accounts := s.node.newRoster(start)
	accounts.add(defaultAccount)
	return accounts.followLedger(context.Background(), s.ledger)
}
