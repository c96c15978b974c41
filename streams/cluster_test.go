package streams_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/store/broker"
	"github.com/countersign-ledger/countersign/streams"
)

func startCluster(t *testing.T) (servers []*server.Server) {
	t.Helper()
	// A server in a cluster must be given a route, so the first gets one to itself.
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	seed := listener.Addr().(*net.TCPAddr)
	for i, port := range []int{seed.Port, server.RANDOM_PORT, server.RANDOM_PORT} {
		servers = append(servers, startServer(t, &server.Options{
			ServerName: fmt.Sprint("node", i),
			Cluster:    server.ClusterOpts{Name: "test", Host: "127.0.0.1", Port: port},
			Routes:     server.RoutesFromStr("nats://" + seed.String()),
		}))
	}
	require.Eventually(t, func() bool {
		return slices.ContainsFunc(servers, func(s *server.Server) bool { return len(s.JetStreamClusterPeers()) == 3 })
	}, patience, poll)
	return servers
}

func join(t *testing.T, s *server.Server) (log *streams.Log, nc *nats.Conn) {
	t.Helper()
	nc, err := broker.Connect(s.ClientURL(), slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(nc.Close)
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		log, err = streams.Create(within(t, 2*time.Second), nc, account, 3)
		assert.NoError(c, err)
	}, patience, poll)
	return log, nc
}

// compete tries for every place up to through, and returns those it was told it won.
func compete(ctx context.Context, log *streams.Log, name string, through uint64) (won []events.Message, err error) {
	for sequence := uint64(1); sequence <= through; sequence++ {
		m := message(sequence, name)
		if err := put(ctx, log, m); err == nil {
			won = append(won, m)
		} else if !errors.Is(err, streams.ErrConflict) {
			return won, err
		}
	}
	return won, nil
}

func TestOnAClusterEachPlaceHasOneWinnerThroughAChangeOfLeader(t *testing.T) {
	t.Parallel()
	const places, writers = 120, 6
	servers, ctx := startCluster(t), within(t, 2*patience)
	log, nc := join(t, servers[0])
	logs := make([]*streams.Log, writers)
	for i := range logs {
		logs[i], _ = join(t, servers[i%len(servers)])
	}

	var group errgroup.Group
	won := make([][]events.Message, writers)
	for i := range logs {
		group.Go(func() (err error) {
			won[i], err = compete(ctx, logs[i], fmt.Sprint("writer", i), places)
			return err
		})
	}
	var followed []events.Message
	for m, err := range log.Follow(ctx, 0) {
		require.NoError(t, err)
		if followed = append(followed, m); len(followed) == places {
			break
		}
		if len(followed) == places/4 {
			answer, err := nc.RequestWithContext(ctx, "$JS.API.STREAM.LEADER.STEPDOWN."+stream, nil)
			require.NoError(t, err)
			require.True(t, strings.Contains(string(answer.Data), `"success":true`), string(answer.Data))
		}
	}
	require.NoError(t, group.Wait())
	require.Len(t, followed, places)
	assert.ElementsMatch(t, followed, slices.Concat(won...))

	require.NoError(t, put(ctx, log, followed[0]), "a cluster calls this a duplicate")
	assert.Equal(t, followed, contents(t, log))
}

// A deposed leader refuses, and finds no message, even if its successor stored it.
func TestOnAClusterOnlyAnotherMessageInThePlaceProvesAConflict(t *testing.T) {
	t.Parallel()
	log, _ := join(t, startCluster(t)[0])
	require.NoError(t, put(within(t, patience), log, message(1, "first")))
	require.ErrorIs(t, put(within(t, patience), log, message(1, "late")), streams.ErrConflict)
	assert.ErrorIs(t, put(within(t, time.Second), log, message(3, "early")), streams.ErrUnknown)
}
