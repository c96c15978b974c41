package broker

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/countersign-ledger/countersign/streams"
)

const (
	probeEvery = time.Second
	// probesToMove is few enough that a move onto the wrong server, during an
	// election, can be put right soon after it.
	probesToMove = 3
	// probedAccount is one that every service has.
	probedAccount = "default"
)

// followLeader moves nc to another server whenever its own cannot reach the log's
// leader, until nc is closed. A server that is cut off from its cluster still
// answers pings, so the connection would otherwise stay with it for ever.
func followLeader(nc *nats.Conn, log *slog.Logger) {
	ticker := time.NewTicker(probeEvery)
	defer ticker.Stop()
	for failures := 0; !nc.IsClosed(); <-ticker.C {
		if len(nc.Servers()) < 2 || !nc.IsConnected() || reachesLeader(nc) {
			failures = 0
		} else if failures++; failures == probesToMove {
			failures = 0
			log.Warn("this broker cannot reach the log's leader; trying another", "address", nc.ConnectedAddr())
			_ = nc.ForceReconnect() // it fails only on a closed connection
		}
	}
}

// reachesLeader is false only for a failure that another server may not have.
func reachesLeader(nc *nats.Conn) bool {
	ctx, cancel := context.WithTimeout(context.Background(), probeEvery)
	defer cancel()
	log, err := streams.Open(ctx, nc, probedAccount)
	if err == nil {
		_, err = log.Last(ctx)
	}
	return !errors.Is(err, streams.ErrUnavailable)
}
