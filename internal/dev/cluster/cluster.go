// Package cluster runs three nats-server processes on loopback, with JetStream
// synced on every write. It serves `make cluster` and the chaos tests, and is
// no part of the product's programs.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// Size is how many brokers a cluster has.
const Size = 3

// Broker is one nats-server.
type Broker struct {
	Process
	Name string
	// Clients, Routes and Monitor are the addresses on which it listens.
	Clients, Routes, Monitor string
	// Peers are the addresses at which it dials the others.
	Peers []string
	// Advertised is where it tells the others to dial it, beside their Peers.
	Advertised string
}

// Cluster is the brokers, running or not.
type Cluster [Size]*Broker

// Plan chooses addresses, with each broker dialling the others directly.
func Plan() (c Cluster, err error) {
	for i := range c {
		b := &Broker{Name: fmt.Sprint("broker-", i+1)}
		for _, address := range []*string{&b.Clients, &b.Routes, &b.Monitor} {
			if *address, err = FreeAddress(); err != nil {
				return c, err
			}
		}
		b.Advertised = b.Routes
		for _, other := range c[:i] {
			b.Peers, other.Peers = append(b.Peers, other.Routes), append(other.Peers, b.Routes)
		}
		c[i] = b
	}
	return c, nil
}

// Start runs program, a nats-server, for each broker, with its files in dir.
// It returns once all are healthy. The caller calls Kill, even after an error.
func (c Cluster) Start(ctx context.Context, program, dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for _, b := range c {
		base := filepath.Join(dir, b.Name)
		b.Command, b.Log = []string{program, "--config", base + ".conf"}, base+".log"
		if err := os.WriteFile(base+".conf", b.config(base), 0o600); err != nil {
			return err
		}
		if err := b.Start(); err != nil {
			return err
		}
	}
	for _, b := range c {
		if err := b.awaitHealth(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Kill ends every broker, and keeps their stores.
func (c Cluster) Kill() {
	for _, b := range c {
		b.Kill()
	}
}

// URLs is the value for --nats.
func (c Cluster) URLs() string {
	var urls []string
	for _, b := range c {
		urls = append(urls, "nats://"+b.Clients)
	}
	return strings.Join(urls, ",")
}

// The system account lets clients check the sync setting. It has no user.
const configFormat = `server_name: %q
listen: %q
http: %q
jetstream { store_dir: %q, sync_interval: always }
cluster { name: countersign, listen: %q, advertise: %q, no_advertise: true, routes: ["nats://%s"] }
system_account: SYS
no_auth_user: local
accounts {
  SYS { exports: [{service: "$SYS.REQ.SERVER.PING.JSZ", response_type: stream}] }
  COUNTERSIGN {
    jetstream: enabled
    imports: [{service: {account: SYS, subject: "$SYS.REQ.SERVER.PING.JSZ"}}]
    users: [{user: local}]
  }
}
`

func (b *Broker) config(store string) []byte {
	return fmt.Appendf(nil, configFormat, b.Name, b.Clients, b.Monitor, store, b.Routes, b.Advertised, strings.Join(b.Peers, `", "nats://`))
}

func (b *Broker) awaitHealth(ctx context.Context) error {
	for !b.healthy(ctx) {
		if !b.Running() {
			return fmt.Errorf("%s ended; see %s", b.Name, b.Log)
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
			return fmt.Errorf("%s did not become healthy; see %s: %w", b.Name, b.Log, ctx.Err())
		}
	}
	return nil
}

func (b *Broker) healthy(ctx context.Context) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+b.Monitor+"/healthz", nil)
	if err != nil {
		return false
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

// These ports lie below those that the system hands out, so that nothing takes
// one by chance while its process is down.
const firstPort, portCount = 20_000, 10_000

var (
	portOffset = rand.N[int64](portCount)
	portsTried atomic.Int64
)

// FreeAddress returns an unused loopback address, and never the same one twice.
func FreeAddress() (string, error) {
	for tried := portsTried.Add(1); tried <= portCount; tried = portsTried.Add(1) {
		address := "127.0.0.1:" + strconv.FormatInt(firstPort+(portOffset+tried)%portCount, 10)
		if listener, err := net.Listen("tcp", address); err == nil {
			return address, listener.Close()
		}
	}
	return "", errors.New("no loopback port is free")
}
