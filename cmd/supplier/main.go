// Supplier runs a simulated supplier that keeps its orders in its own SQLite
// file and can be told to misbehave. Run it with --help for the flags.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/countersign-ledger/countersign/internal/tools/supplier"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	code := supplier.Main(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}
