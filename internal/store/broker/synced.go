package broker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/countersign-ledger/countersign/streams"
)

const (
	// Every server answers this with its JetStream settings, but only to the
	// system account and to accounts that import the service from it.
	settingsSubject = "$SYS.REQ.SERVER.PING.JSZ"
	settingsTimeout = 2 * time.Second
)

// RequireSynced fails unless the JetStream servers behind nc say that they sync
// each write before they acknowledge it, or say nothing and vouched is set. A failure
// that waiting may cure matches [streams.ErrUnavailable].
func RequireSynced(ctx context.Context, nc *nats.Conn, vouched bool, log *slog.Logger) error {
	switch err := checkSynced(ctx, nc, log); {
	case errors.Is(err, errNotSynced):
		return fmt.Errorf("%w, so a power cut could lose acknowledged writes; set jetstream { sync_interval: always } on every NATS server", err)
	case err != nil && !vouched:
		return fmt.Errorf("%w, so a power cut could lose acknowledged writes; set jetstream { sync_interval: always } on every NATS server, and show that as docs/operations/deploy.md says or vouch for it with --broker-syncs", err)
	}
	return nil
}

var errNotSynced = errors.New("does not sync every write")

type serverSettings struct {
	Server struct {
		Name string `json:"name"`
	} `json:"server"`
	Data struct {
		Disabled bool `json:"disabled"`
		Config   struct {
			SyncAlways bool `json:"sync_always"`
		} `json:"config"`
		Cluster struct {
			Size int `json:"cluster_size"`
		} `json:"meta_cluster"`
	} `json:"data"`
}

func checkSynced(ctx context.Context, nc *nats.Conn, log *slog.Logger) error {
	ctx, cancel := context.WithTimeout(ctx, settingsTimeout)
	defer cancel()
	answers, err := nc.SubscribeSync(nc.NewInbox())
	if err != nil {
		return err
	}
	defer func() { _ = answers.Unsubscribe() }()
	if err := nc.PublishRequest(settingsSubject, answers.Subject, nil); err != nil {
		return fmt.Errorf("%w: %w", streams.ErrUnavailable, err)
	}
	synced, servers, err := countSynced(ctx, answers)
	switch {
	case err == nil || errors.Is(err, errNotSynced):
		return err
	case errors.Is(err, nats.ErrNoResponders) || errors.Is(nc.LastError(), nats.ErrPermissionViolation):
		return errors.New("the broker does not show this user its settings, which takes the service " + settingsSubject + " of the system account")
	case 2*synced <= servers:
		return fmt.Errorf("%w: %d of its %d servers gave their settings", streams.ErrUnavailable, synced, servers)
	}
	// A process must be able to start while one broker is down.
	log.WarnContext(ctx, "not every NATS server gave its settings; those that did sync every write", "answered", synced, "servers", servers)
	return nil
}

func countSynced(ctx context.Context, answers *nats.Subscription) (synced, servers int, err error) {
	for servers = 1; synced < servers; {
		settings, err := nextSettings(ctx, answers)
		switch {
		case err != nil:
			return synced, servers, err
		case settings.Data.Disabled:
			continue
		case !settings.Data.Config.SyncAlways:
			return synced, servers, fmt.Errorf("the NATS server %s %w", settings.Server.Name, errNotSynced)
		}
		synced, servers = synced+1, max(servers, settings.Data.Cluster.Size)
	}
	return synced, servers, nil
}

func nextSettings(ctx context.Context, answers *nats.Subscription) (settings serverSettings, err error) {
	answer, err := answers.NextMsgWithContext(ctx)
	if err == nil {
		err = json.Unmarshal(answer.Data, &settings)
	}
	return settings, err
}
