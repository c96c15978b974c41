package acceptance_test

import (
	"context"
	"database/sql"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite" // registers the driver

	"github.com/countersign-ledger/countersign/internal/tools/demo"
	"github.com/countersign-ledger/countersign/internal/tools/supplier"
	"github.com/countersign-ledger/countersign/projections"
	"github.com/countersign-ledger/countersign/streams"
	"github.com/countersign-ledger/countersign/testharness"
)

func TestTheWalkthroughHoldsAcrossSeparateProcesses(t *testing.T) {
	t.Parallel()
	dir, nats := t.TempDir(), testharness.StartBroker(t)
	key, data, views, database := filepath.Join(dir, "key"), filepath.Join(dir, "server"), filepath.Join(dir, "projector"), filepath.Join(dir, "supplier.db")
	publicKey := newKey(t, key)

	// The workers come first, and must wait for the server to make the log.
	workers := []*process{
		start(t, "executor", "--nats", nats.URL(), "--key", key, "--data", t.TempDir()),
		start(t, "executor", "--nats", nats.URL(), "--key", key, "--data", t.TempDir()),
		start(t, "projector", "--nats", nats.URL(), "--public-key", publicKey, "--data", views),
	}
	awaitAll(workers, "there is no log yet")
	serve := func() *process {
		return start(t, "countersign", "serve", "--no-executor", "--nats", nats.URL(), "--key", key, "--data", data, "--listen", anyPort)
	}
	server := serve()
	stage := demo.Stage{
		URL: server.awaitURL(), AdminToken: adminToken(t, data),
		SupplierURL: start(t, "supplier", "--database", database, "--listen", anyPort).awaitURL(), SupplierDatabase: database,
		Restart: func(context.Context) (string, error) {
			server.stop()
			server = serve()
			return server.awaitURL(), nil
		},
	}
	awaitAll(workers, "is following the log")

	var story strings.Builder
	require.NoError(t, demo.Play(t.Context(), stage, &story), "%s", &story)

	log, err := streams.Open(t.Context(), nats.Connect(t), account)
	require.NoError(t, err)
	replayed := rebuild(t, log)
	assert.Equal(t, projections.Totals{Spent: 1750}, replayed.Account.Totals)
	checkViews(t, filepath.Join(views, "views", account+".db"), replayed.Chain.Sequence)
	for _, p := range append(workers, server) {
		p.stop()
	}
	bought := checkSupplier(t, database)
	assert.Equal(t, 1, replayed.Account.Orders[bought].Attempts, "only one executor was admitted")
}

func newKey(t *testing.T, file string) (publicKey string) {
	t.Helper()
	p := start(t, "countersign", "key", "new", file)
	require.Zero(t, p.exitCode())
	return p.awaitOutput(`(?m)^(\S{43}=)$`)
}

func awaitAll(processes []*process, pattern string) {
	for _, p := range processes {
		p.awaitOutput(pattern)
	}
}

// checkSupplier returns the id of the one order that it expects.
func checkSupplier(t *testing.T, database string) string {
	t.Helper()
	orders, err := supplier.ReadOrders(database)
	require.NoError(t, err)
	require.Len(t, orders, 1)
	assert.Equal(t, "ACCEPTED", orders[0].Status)
	assert.Equal(t, 1, orders[0].Requests)
	assert.JSONEq(t, `{"sku":"SKU-VANILLA","quantity":7,"unit_cost_cents":250,"supplier":"lucy-local","currency":"USD"}`, string(orders[0].Body))
	return orders[0].ID
}

// checkViews reads the projector's file as any SQLite client would.
func checkViews(t *testing.T, file string, sequence uint64) {
	t.Helper()
	db, err := sql.Open("sqlite", "file:"+file+"?mode=ro&_pragma=busy_timeout(5000)")
	require.NoError(t, err)
	defer db.Close()
	query := func(statement string, args ...any) (text string) {
		require.NoError(t, db.QueryRowContext(t.Context(), statement, args...).Scan(&text))
		return text
	}
	await(t, "the projector has caught up", func() bool { return query(`SELECT sequence >= ? FROM budget`, sequence) == "1" })
	assert.Equal(t, "USD ceiling 2500 reserved 0 spent 1750",
		query(`SELECT format('%s ceiling %d reserved %d spent %d', currency, ceiling, reserved, spent) FROM budget`))
	assert.Equal(t, "REVOKED 1500, CONFIRMED 1750, REVOKED 1100",
		query(`SELECT group_concat(status || ' ' || amount, ', ' ORDER BY position) FROM orders`))
}
