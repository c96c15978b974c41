package bench

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/countersign-ledger/countersign/internal/server"
	"github.com/countersign-ledger/countersign/internal/store/broker"
)

const (
	streamPrefix = "COUNTERSIGN_"
	// askPatience bounds a question that the broker's permissions may leave unanswered.
	askPatience = 10 * time.Second
	emptyAdvice = "give --nats a user of an empty NATS account, who may list, create and delete its streams"
)

// borrowBroker arranges for the run's streams to be deleted. A server always
// uses the account "default", so it refuses a broker that any server has used.
func (r *run) borrowBroker(ctx context.Context, keyFile string) error {
	conn, err := broker.Connect(r.NATS, r.Log)
	if err != nil {
		return err
	}
	r.onClose(func() error { conn.Close(); return nil })
	js, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	if err := checkUnused(ctx, js); err != nil {
		return err
	}
	r.onClose(func() error { return r.deleteStreams(context.WithoutCancel(ctx), js) })
	_, err = server.NewKey(keyFile)
	return err
}

func checkUnused(ctx context.Context, js jetstream.JetStream) error {
	ctx, cancel := context.WithTimeout(ctx, askPatience)
	defer cancel()
	found, err := countersignStreams(ctx, js)
	if err != nil {
		return fmt.Errorf("the broker's streams cannot be listed (%w); %s", err, emptyAdvice)
	}
	if len(found) > 0 {
		return fmt.Errorf("the broker already has the stream %s, and the benchmark touches no existing account; %s", found[0], emptyAdvice)
	}
	if err := js.DeleteStream(ctx, "BENCH_"+rand.Text()); !errors.Is(err, jetstream.ErrStreamNotFound) {
		return fmt.Errorf("the benchmark could not delete its streams afterwards (%w); %s", err, emptyAdvice)
	}
	return nil
}

func countersignStreams(ctx context.Context, js jetstream.JetStream) (names []string, err error) {
	list := js.StreamNames(ctx)
	for name := range list.Name() {
		if strings.HasPrefix(strings.TrimPrefix(name, "KV_"), streamPrefix) {
			names = append(names, name)
		}
	}
	return names, list.Err()
}

// deleteStreams deletes nothing unless this run opened the default account,
// as its token shows: another server may have come first.
func (r *run) deleteStreams(ctx context.Context, js jetstream.JetStream) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	names, err := countersignStreams(ctx, js)
	if err != nil {
		return fmt.Errorf("the benchmark's streams are left on the broker; delete those named %s*: %w", streamPrefix, err)
	}
	_, notOpened := os.Stat(adminTokenFile(r.dir))
	for _, name := range names {
		if notOpened != nil || !r.names(name) {
			err = errors.Join(err, fmt.Errorf("the stream %s is left on the broker, since it may be another server's", name))
		} else if failed := js.DeleteStream(ctx, name); failed != nil {
			err = errors.Join(err, fmt.Errorf("the stream %s is left on the broker; delete it: %w", name, failed))
		}
	}
	return err
}

// names reports whether a stream is of one of the run's accounts.
func (r *run) names(stream string) bool {
	for i := range r.Accounts {
		if strings.HasSuffix(stream, "_"+accountName(i)) {
			return true
		}
	}
	return false
}
