package broker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
)

const (
	// Every server answers this with its JetStream settings, but only to the
	// system account and to accounts that import the service from it.
	settingsSubject = "$SYS.REQ.SERVER.PING.JSZ"
	settingsTimeout = time.Second
)

// WarnUnlessSynced logs a warning unless every JetStream server behind nc says
// that it syncs each write before it acknowledges it.
func WarnUnlessSynced(ctx context.Context, nc *nats.Conn, log *slog.Logger) {
	if err := checkSynced(ctx, nc); err != nil {
		log.WarnContext(ctx, "ACKNOWLEDGED WRITES MAY BE LOST IN A POWER CUT: set jetstream { sync_interval: always } on every NATS server",
			"reason", err.Error())
	}
}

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

func checkSynced(ctx context.Context, nc *nats.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, settingsTimeout)
	defer cancel()
	answers, err := nc.SubscribeSync(nc.NewInbox())
	if err != nil {
		return err
	}
	defer func() { _ = answers.Unsubscribe() }()
	if err := nc.PublishRequest(settingsSubject, answers.Subject, nil); err != nil {
		return err
	}
	return countSynced(ctx, answers)
}

func countSynced(ctx context.Context, answers *nats.Subscription) error {
	for synced, servers := 0, 1; synced < servers; {
		settings, err := nextSettings(ctx, answers)
		switch {
		case err != nil && synced > 0:
			return fmt.Errorf("only %d of %d servers gave their settings", synced, servers)
		case err != nil:
			return errors.New("the broker does not show this account its settings; to let it, import the service " + settingsSubject + " from the system account")
		case settings.Data.Disabled:
			continue
		case !settings.Data.Config.SyncAlways:
			return fmt.Errorf("server %s does not sync every write", settings.Server.Name)
		}
		synced, servers = synced+1, max(servers, settings.Data.Cluster.Size)
	}
	return nil
}

func nextSettings(ctx context.Context, answers *nats.Subscription) (settings serverSettings, err error) {
	answer, err := answers.NextMsgWithContext(ctx)
	if err == nil {
		err = json.Unmarshal(answer.Data, &settings)
	}
	return settings, err
}
