package notify

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/countersign-ledger/countersign/internal/concurrent"
)

const (
	storePatience = 3 * time.Second
	markerLife    = time.Minute // of what a removed key leaves behind
	leaseKey      = "lease"
	// A holder that cannot renew has stopped within renewEvery and storePatience,
	// well before the others take the lease for abandoned.
	renewEvery, leaseLasts = time.Second, 8 * time.Second
)

// store is a bucket of small JSON values, outside the log.
type store struct {
	kv jetstream.KeyValue
	// history begins the keys of what was told, and is new after each restore. A
	// bucket outlives its log, and the positions in it may be past the restored end.
	history string
}

func openStore(ctx context.Context, conn *nats.Conn, bucket string, replicas int) (*store, error) {
	ctx, cancel := context.WithTimeout(ctx, storePatience)
	defer cancel()
	js, err := jetstream.New(conn)
	if err != nil {
		return nil, err
	}
	kv, err := js.KeyValue(ctx, bucket)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		kv, err = js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: bucket, Replicas: replicas, LimitMarkerTTL: markerLife})
	}
	if err != nil {
		return nil, fmt.Errorf("open the bucket %s, which needs the permissions in docs/guides/nats.md: %w", bucket, err)
	}
	return &store{kv: kv}, nil
}

// get returns the revision, or 0 if there is no such key.
func (s *store) get(ctx context.Context, key string, value any) (uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, storePatience)
	defer cancel()
	entry, err := s.kv.Get(ctx, key)
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	return entry.Revision(), json.Unmarshal(entry.Value(), value)
}

// keys lists those that begin with a prefix, which ends in a dot.
func (s *store) keys(ctx context.Context, prefix string) (keys []string, _ error) {
	ctx, cancel := context.WithTimeout(ctx, storePatience)
	defer cancel()
	lister, err := s.kv.ListKeysFiltered(ctx, prefix+"*")
	if err != nil {
		return nil, err
	}
	for key := range lister.Keys() {
		keys = append(keys, key)
	}
	return keys, ctx.Err()
}

// put outlasts ctx, so that a shutdown does not forget what was just sent.
func (s *store) put(ctx context.Context, key string, value any) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storePatience)
	defer cancel()
	data, err := json.Marshal(value)
	if err == nil {
		_, err = s.kv.Put(ctx, key, data)
	}
	return err
}

// swap writes only if the key is still at a revision that get returned.
func (s *store) swap(ctx context.Context, key, text string, revision uint64) (uint64, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storePatience)
	defer cancel()
	data, err := json.Marshal(text)
	if err != nil {
		return 0, err
	}
	if revision == 0 {
		return s.kv.Create(ctx, key, data)
	}
	return s.kv.Update(ctx, key, data, revision)
}

// remove outlasts ctx, as put does.
func (s *store) remove(ctx context.Context, key string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storePatience)
	defer cancel()
	return s.kv.Purge(ctx, key, jetstream.PurgeTTL(markerLife))
}

const held, free = "held", "free"

// withLease waits for the lease, and runs a job until that returns or the lease is lost.
func (s *store) withLease(ctx context.Context, job func(context.Context)) error {
	revision, err := s.acquire(ctx)
	if err != nil {
		return err
	}
	leased, end := context.WithCancel(ctx)
	defer end()
	stop := concurrent.Spawn(leased, func(ctx context.Context) { job(ctx); end() })
	for err == nil && concurrent.Sleep(leased, renewEvery) {
		revision, err = s.swap(ctx, leaseKey, held, revision)
	}
	stop()
	if err != nil {
		return fmt.Errorf("renew the lease: %w", err)
	}
	_, _ = s.swap(ctx, leaseKey, free, revision) // failing that, it runs out
	return nil
}

// acquire times how long the lease goes unrenewed, and so compares no two clocks.
func (s *store) acquire(ctx context.Context) (uint64, error) {
	var seen uint64
	var seenAt time.Time
	for {
		var state string
		revision, err := s.get(ctx, leaseKey, &state)
		if err != nil {
			return 0, err
		}
		if revision != seen {
			seen, seenAt = revision, time.Now()
		}
		if state != held || time.Since(seenAt) > leaseLasts {
			if revision, err = s.swap(ctx, leaseKey, held, revision); !errors.Is(err, jetstream.ErrKeyExists) {
				return revision, err
			}
		}
		if !concurrent.Sleep(ctx, renewEvery) {
			return 0, ctx.Err()
		}
	}
}
