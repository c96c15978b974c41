// Launch runs a local cluster of three brokers until it is interrupted, and
// prints how to use it. Run it with `make cluster`.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/countersign-ledger/countersign/internal/dev/cluster"
	"github.com/countersign-ledger/countersign/internal/store/broker"
)

const startTimeout = time.Minute

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: launch NATS-SERVER DIR")
		os.Exit(2)
	}
	if err := run(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(program, dir string) error {
	unlock, err := broker.Lock(dir)
	if err != nil {
		return err
	}
	defer func() { _ = unlock() }()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	brokers, err := cluster.Plan()
	if err != nil {
		return err
	}
	defer brokers.Kill()
	starting, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if err := brokers.Start(starting, program, dir); err != nil {
		return err
	}
	explain(brokers, dir)
	<-ctx.Done()
	return nil
}

func explain(brokers cluster.Cluster, dir string) {
	fmt.Print("Three brokers are up on loopback, with no password.\n\n")
	for _, b := range brokers {
		fmt.Printf("  %s  process %d  %s\n", b.Name, b.PID(), b.Log)
	}
	fmt.Print("\nIn another terminal, in this directory:\n\n")
	key := filepath.Join(dir, "signing.key")
	if _, err := os.Stat(key); err != nil {
		fmt.Println("  bin/countersign key new", key)
	}
	fmt.Printf("  bin/countersign serve --data %s --key %s --replicas 3 \\\n    --nats %s\n", filepath.Join(dir, "server"), key, brokers.URLs())
	fmt.Printf("\nKill any one broker, and the server carries on. Ctrl-C stops all three and keeps their data in %s.\n", dir)
}
