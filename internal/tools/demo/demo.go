// Package demo runs the shop example for real: the service in a temporary
// directory, and its supplier as a second process. It either plays a
// walkthrough and checks it, or stays up to be tried.
package demo

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/countersign-ledger/countersign/internal/agent/clientflags"
	"github.com/countersign-ledger/countersign/internal/server"
)

const anyPort = "127.0.0.1:0"

// Options says how to run the demo.
type Options struct {
	// Auto plays the walkthrough and returns, instead of staying up.
	Auto bool
	// Listen is the API's address. By default a demo that stays up takes the
	// usual one if it is free.
	Listen string
	Stdout io.Writer
	Log    *slog.Logger
}

// Run runs the demo, and leaves no file or process behind. The running program
// must hand the subcommand [SupplierCommand] to [ServeSupplier].
func Run(ctx context.Context, options Options) (err error) {
	dir, err := os.MkdirTemp("", "countersign-demo-")
	if err != nil {
		return fmt.Errorf("%w; set TMPDIR to a folder that can be written", err)
	}
	defer func() { err = cmp.Or(err, os.RemoveAll(dir)) }()
	supplier, err := StartSupplier(ctx, dir)
	if err != nil {
		return err
	}
	defer supplier.Stop()
	service := &service{config: server.Config{Data: filepath.Join(dir, "data"), Listen: options.address(), Log: options.Log}}
	defer func() { err = cmp.Or(err, service.stop()) }()
	stage, err := service.stage(ctx, supplier)
	if err != nil {
		return err
	}
	if options.Auto {
		return Play(ctx, stage, options.Stdout)
	}
	return stayUp(ctx, stage, service.running.Failed(), options.Stdout)
}

func (o Options) address() string {
	if o.Listen != "" || o.Auto {
		return cmp.Or(o.Listen, anyPort)
	}
	return ifFree(clientflags.DefaultAddress)
}

func ifFree(address string) string {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return anyPort
	}
	_ = listener.Close()
	return address
}

// service is the demo's own server, which can be stopped and started again.
type service struct {
	config  server.Config
	running *server.Server
}

func (s *service) stage(ctx context.Context, supplier *Supplier) (Stage, error) {
	url, err := s.restart(ctx)
	if err != nil {
		return Stage{}, err
	}
	token, err := os.ReadFile(filepath.Join(s.config.Data, "admin.token"))
	return Stage{
		URL: url, AdminToken: strings.TrimSpace(string(token)),
		SupplierURL: supplier.URL, SupplierDatabase: supplier.Database, Restart: s.restart,
	}, err
}

func (s *service) restart(ctx context.Context) (url string, err error) {
	if err := s.stop(); err != nil {
		return "", err
	}
	if s.running, err = server.Start(ctx, s.config); err != nil {
		return "", err
	}
	return s.running.URL(), nil
}

func (s *service) stop() error {
	running := s.running
	if s.running = nil; running == nil {
		return nil
	}
	return running.Close()
}
