package supplier

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"
)

const (
	requestTimeout  = 30 * time.Second // to read a request, and to answer it after any stall
	idleTimeout     = 2 * time.Minute  // outlasts Go's client, which then closes first
	shutdownTimeout = 3 * time.Second  // for requests in hand; the rest are cut off
)

const usage = `Usage: supplier --database FILE [flags]

Serves POST and GET /orders/{id} from a SQLite file.

  --database FILE    the SQLite file, created if missing
  --listen ADDRESS   default 127.0.0.1:9000; port 0 picks a free one
  --ready FILE       holds the base URL while the supplier is listening

Faults:
  --lose-reply       store each order, then drop the connection
  --stall DURATION   wait this long, such as 5s, before storing and answering
  --reject           reject new orders
  --wrong-receipt    answer with a receipt for another proposal
  --no-lookup        answer lookups with 503
`

type options struct {
	database, listen, ready string
	faults                  Faults
}

// Main runs the supplier command until ctx ends. The arguments leave out the
// program's name. It returns the exit code: 0, 1 for a failure or 2 for usage.
func Main(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	opts, err := parseOptions(args)
	if errors.Is(err, flag.ErrHelp) {
		_, _ = io.WriteString(stdout, usage)
		return 0
	}
	if err != nil {
		_, _ = fmt.Fprintf(stderr, "supplier: %v\n\n%s", err, usage)
		return 2
	}
	if err := run(ctx, opts, stdout); err != nil {
		_, _ = fmt.Fprintf(stderr, "supplier: %v\n", err)
		return 1
	}
	return 0
}

func parseOptions(args []string) (options, error) {
	var opts options
	flags := flag.NewFlagSet("supplier", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&opts.database, "database", "", "")
	flags.StringVar(&opts.listen, "listen", "127.0.0.1:9000", "")
	flags.StringVar(&opts.ready, "ready", "", "")
	flags.BoolVar(&opts.faults.LoseReply, "lose-reply", false, "")
	flags.DurationVar(&opts.faults.Stall, "stall", 0, "")
	flags.BoolVar(&opts.faults.Reject, "reject", false, "")
	flags.BoolVar(&opts.faults.WrongReceipt, "wrong-receipt", false, "")
	flags.BoolVar(&opts.faults.NoLookup, "no-lookup", false, "")
	if err := flags.Parse(args); err != nil {
		return opts, err
	}
	if flags.NArg() > 0 {
		return opts, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	return opts, opts.validate()
}

func (o options) validate() error {
	if o.database == "" {
		return errors.New("--database is required")
	}
	if o.faults.Stall < 0 {
		return errors.New("--stall must not be negative")
	}
	if _, _, err := net.SplitHostPort(o.listen); err != nil {
		return fmt.Errorf("--listen must be HOST:PORT, not %q", o.listen)
	}
	return nil
}

func run(ctx context.Context, opts options, stdout io.Writer) (err error) {
	listener, err := net.Listen("tcp", opts.listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer listener.Close()
	s, err := Open(opts.database)
	if err != nil {
		return fmt.Errorf("%w; give --database a new or a supplier's file in a writable folder", err)
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	s.SetFaults(opts.faults)

	baseURL := "http://" + listener.Addr().String()
	if opts.ready != "" {
		if err := writeAtomically(opts.ready, baseURL+"\n"); err != nil {
			return fmt.Errorf("write the --ready file: %w", err)
		}
		defer os.Remove(opts.ready)
	}
	_, _ = fmt.Fprintf(stdout, "The supplier is listening on %s\n", baseURL)
	return s.serve(ctx, listener)
}

func (s *Supplier) serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler:      s,
		ReadTimeout:  requestTimeout,
		WriteTimeout: 2*requestTimeout + s.faults.Load().Stall, // its clock starts before the body is read
		IdleTimeout:  idleTimeout,
	}
	defer server.Close()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.endStalls()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	_ = server.Shutdown(grace) // a caller too slow to finish is no failure of the supplier
	return nil
}

func writeAtomically(path, text string) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".ready-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(text)
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
