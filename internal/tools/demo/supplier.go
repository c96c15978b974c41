package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/internal/tools/supplier"
)

// SupplierCommand is the subcommand with which the demo runs its own program
// again, as the supplier.
const SupplierCommand = "demo-supplier"

const (
	patience  = 20 * time.Second // for what takes milliseconds, unless the machine is very busy
	pollEvery = 20 * time.Millisecond
)

// ServeSupplier is the supplier's process. It ends when its standard input
// does, which the system sees to however the demo dies.
func ServeSupplier(ctx context.Context, args []string, stdin io.Reader, stderr io.Writer) error {
	signal.Ignore(os.Interrupt) // Ctrl-C reaches both processes, and the service should stop first
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		_, _ = io.Copy(io.Discard, stdin)
		cancel()
	}()
	if code := supplier.Main(ctx, args, io.Discard, stderr); code != 0 {
		return fmt.Errorf("the supplier ended with code %d", code)
	}
	return nil
}

// Supplier is a supplier in a process of its own.
type Supplier struct {
	URL, Database string
	process       *os.Process
	lifeline      io.Closer
	ended         chan struct{}
}

// StartSupplier runs this program again as a supplier that keeps its files in dir.
func StartSupplier(ctx context.Context, dir string) (*Supplier, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("find this program, to run it as the supplier: %w", err)
	}
	ready := filepath.Join(dir, "supplier.URL")
	p := &Supplier{Database: filepath.Join(dir, "supplier.db"), ended: make(chan struct{})}
	if err := p.start(exec.Command(program, SupplierCommand, "--database", p.Database, "--listen", anyPort, "--ready", ready)); err != nil {
		return nil, fmt.Errorf("start the supplier: %w", err)
	}
	if p.URL, err = p.await(ctx, ready); err != nil {
		p.Stop()
		return nil, err
	}
	return p, nil
}

func (p *Supplier) start(command *exec.Cmd) (err error) {
	command.Stderr = os.Stderr
	if p.lifeline, err = command.StdinPipe(); err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return err
	}
	p.process = command.Process
	go func() {
		_ = command.Wait() // it has said on standard error whatever went wrong
		close(p.ended)
	}()
	return nil
}

func (p *Supplier) await(ctx context.Context, ready string) (url string, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		if content, err := os.ReadFile(ready); err == nil {
			return strings.TrimSpace(string(content)), nil
		}
		select {
		case <-p.ended:
			return "", errors.New("the supplier ended before it was ready")
		case <-ctx.Done():
			return "", fmt.Errorf("the supplier did not become ready: %w", ctx.Err())
		case <-time.After(pollEvery):
		}
	}
}

// Stop ends the process.
func (p *Supplier) Stop() {
	_ = p.lifeline.Close()
	select {
	case <-p.ended:
	case <-time.After(patience):
		_ = p.process.Kill()
		<-p.ended
	}
}
