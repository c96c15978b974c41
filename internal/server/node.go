package server

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/concurrent"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/send/destination"
	"github.com/countersign-ledger/countersign/internal/send/executor"
	"github.com/countersign-ledger/countersign/internal/send/secrets"
	"github.com/countersign-ledger/countersign/internal/store/broker"
	"github.com/countersign-ledger/countersign/internal/store/fetcher"
	"github.com/countersign-ledger/countersign/internal/store/keyring"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
	"github.com/countersign-ledger/countersign/internal/store/projector"
	"github.com/countersign-ledger/countersign/internal/store/vault"
	"github.com/countersign-ledger/countersign/streams"
)

// node is what every process has: a connection to the broker, and things to
// stop in the reverse of the order in which they started.
type node struct {
	Config
	embedded *broker.Embedded // nil with an outside broker
	conn     *nats.Conn
	keys     keyring.SigningKeys
	// firstToken is set if this process opened the default account.
	firstToken string

	mu    sync.Mutex
	stops []func()
}

// newNode locks the data directory, if there is one, and reaches the broker.
func newNode(config Config) (_ *node, err error) {
	n := &node{Config: config.withDefaults()}
	defer n.closeIfFailed(&err)
	if n.Data != "" {
		unlock, err := broker.Lock(n.Data)
		if err != nil {
			return nil, err
		}
		n.onClose(func() { _ = unlock() }) // the lock ends with the process in any case
		if err := hideFromSearches(n.Data); err != nil {
			n.Log.Warn("a search of the data directory could print its secrets", "error", err)
		}
	}
	if err := n.embed(); err != nil {
		return nil, err
	}
	if n.conn, err = n.connect(broker.Unbuffered()); err != nil {
		return nil, err
	}
	n.onClose(n.conn.Close)
	return n, nil
}

// newSigningNode is newNode for a process that needs a key which exists already.
// It reads that first, so that a mistaken directory is not made.
func newSigningNode(config Config) (*node, error) {
	keys, err := readKeys(config.keyPath())
	if err != nil {
		return nil, err
	}
	n, err := newNode(config)
	if err == nil {
		n.keys = keys
	}
	return n, err
}

// part returns a node that shares the connection and the key, and is closed by itself.
func (n *node) part() *node { return &node{Config: n.Config, conn: n.conn, keys: n.keys} }

// connect takes options for the embedded broker.
func (n *node) connect(embedded ...nats.Option) (*nats.Conn, error) {
	if n.NATS != "" {
		return broker.Connect(n.NATS, n.Log)
	}
	return n.embedded.Connect(embedded...)
}

// requireSynced refuses an outside broker that could lose what it has acknowledged.
func (n *node) requireSynced(ctx context.Context) error {
	if n.NATS == "" {
		return nil
	}
	return broker.RequireSynced(ctx, n.conn, n.BrokerSyncs, n.Log)
}

func (n *node) embed() (err error) {
	if n.NATS != "" {
		return nil
	}
	tuneRuntime()
	if n.embedded, err = broker.Embed(filepath.Join(n.Data, "store"), n.NATSListen, n.Log); err == nil {
		n.onClose(n.embedded.Close)
	}
	return err
}

func (c Config) keyPath() string { return cmp.Or(c.KeyFile, filepath.Join(c.Data, "signing.key")) }

func (n *node) secretsDir() string {
	if n.Data == "" {
		return ""
	}
	return filepath.Join(n.Data, "secrets")
}

func (n *node) onClose(stop func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.stops = append(n.stops, stop)
}

// spawn runs a job until its turn to stop, and then waits for it.
func (n *node) spawn(job func(context.Context)) {
	n.onClose(concurrent.Spawn(context.Background(), job))
}

func (n *node) close() {
	n.mu.Lock()
	stops := n.stops
	n.stops = nil
	n.mu.Unlock()
	for _, stop := range slices.Backward(stops) {
		stop()
	}
}

func (n *node) closeIfFailed(err *error) {
	if *err != nil {
		n.close()
	}
}

// startLedger runs an account's commit loop, and keeps its head.
func (n *node) startLedger(ctx context.Context, account string, log *streams.Log) (*ledger.Ledger, error) {
	file, logger := n.headFile(account), n.Log.With("account", account)
	head, err := file.read()
	if err != nil {
		return nil, err
	}
	config := n.ledgerConfig(account, log, head)
	if n.Data != "" {
		config.Cache, config.SnapshotEvery = filepath.Join(n.Data, "cache", account), n.SnapshotEvery
	}
	if n.NATS == "" {
		config.CheckRoom = (&disk{dir: filepath.Join(n.Data, "store"), log: logger}).check
	}
	l, err := ledger.Start(ctx, config)
	if n.keysBehind(err) != nil {
		return nil, halfRotated{err}
	}
	if err != nil {
		return nil, file.explain(err, config.Cache)
	}
	n.onClose(l.Close)
	if head.Sequence == 0 {
		if err := n.doubtUnlessWhole(ctx, account, log, l); err != nil {
			return nil, err
		}
	}
	l.Watch(func(_ *decide.State, list []events.Event) { raiseAlarms(logger, list) })
	n.spawn(file.follow(l, logger).run)
	return l, nil
}

func (n *node) ledgerConfig(account string, log *streams.Log, head ledger.Head) ledger.Config {
	return ledger.Config{
		Account: account, Log: log, Key: n.keys.Current(), Shared: n.NATS != "", Head: head,
		MaxOpen: n.MaxOpen, Now: n.Now, Logger: n.Log.With("account", account),
	}
}

func raiseAlarms(logger *slog.Logger, list []events.Event) {
	for _, event := range list {
		if e, ok := event.(events.Contradicted); ok && !e.Again {
			logger.Error("ALARM: an outcome contradicts the settled one", "order", e.Order, "stood", e.Stood, "reported", e.Status)
		}
	}
}

// startUpkeep runs what closes overdue orders, and what erases the private
// values of closed ones. Start it before the executor, so that it stops after.
func (n *node) startUpkeep(account string, l *ledger.Ledger, keys *keyring.Keyring) *vault.Vault {
	private := vault.New(n.conn, account, keys, n.Replicas)
	n.spawn(func(ctx context.Context) { private.Run(ctx, l, n.Log.With("account", account)) })
	n.spawn(func(ctx context.Context) { executor.Sweep(ctx, l) })
	return private
}

func (n *node) newSender(account string) *destination.Sender {
	sender := destination.NewSender(account, secrets.New(n.secretsDir(), account), n.TenantsReach)
	n.onClose(sender.Close)
	return sender
}

func (n *node) startExecutor(account string, l *ledger.Ledger, sender *destination.Sender, private *vault.Vault) {
	n.spawn(func(ctx context.Context) {
		executor.Run(ctx, executor.Config{Ledger: l, Sender: sender, Fetcher: fetcher.New(l, sender), Vault: private, Results: private, Logger: n.Log.With("account", account)})
	})
}

func (n *node) openViews(account string, log *streams.Log, key ed25519.PublicKey) (*projector.Views, error) {
	views, err := projector.Open(n.viewsPath(account), log, account, key, n.Log.With("account", account))
	if err != nil {
		return nil, err
	}
	n.onClose(func() { _ = views.Close() }) // views are a cache
	return views, nil
}

// startViews keeps an account's views in the background, from its loop if it has one here.
func (n *node) startViews(account string, log *streams.Log, key ed25519.PublicKey, l *ledger.Ledger) (*projector.Views, error) {
	views, err := n.openViews(account, log, key)
	if err != nil {
		return nil, err
	}
	if l != nil {
		l.Relay(views.Relay())
	}
	n.spawn(func(ctx context.Context) {
		if err := views.Run(ctx); err != nil {
			n.Log.Error("the views have stopped, so orders cannot be listed", "account", account, "error", err)
		}
	})
	return views, nil
}
