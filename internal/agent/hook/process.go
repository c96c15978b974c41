package hook

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/agent/clientflags"
)

const maxWait = 24 * time.Hour

// Flags is the hook's command line.
type Flags struct {
	set            *pflag.FlagSet
	host           string
	wait           time.Duration
	replacePrompts bool
}

// AddFlags adds the flags that a run takes.
func AddFlags(set *pflag.FlagSet) *Flags {
	f := &Flags{set: set}
	clientflags.AddFlags(set)
	set.StringVar(&f.host, "for", claudeHost.name, "the `HOST` that runs the hook: "+hostNames)
	set.DurationVar(&f.wait, "wait", DefaultWait, "how long a call waits for a person before it is denied as pending")
	set.BoolVar(&f.replacePrompts, "replace-prompts", false, "skip the host's own prompt also for a call that a rule approved")
	return f
}

// Check refuses flags that make no sense.
func (f *Flags) Check() error {
	host, err := hostNamed(f.host)
	switch {
	case err != nil:
		return err
	case f.wait < 0 || f.wait > maxWait:
		return errors.New("--wait must be from 0s to 24h")
	case f.replacePrompts && !host.skipsPrompts:
		return errors.New("this hook cannot skip " + host.title + "'s own prompts; leave out --replace-prompts, and turn them off in its settings if you want to")
	}
	return nil
}

func (f *Flags) connect() (*client.Client, error) {
	if err := f.Check(); err != nil {
		return nil, err
	}
	token := clientflags.Token(f.set)
	if token == "" {
		return nil, errors.New("there is no token; set " + clientflags.TokenVariable + " to an agent's token before starting the coding agent")
	}
	return client.New(clientflags.URL(f.set), token)
}

// Main is the whole of a program that is only the hook.
func Main(args []string) {
	set := pflag.NewFlagSet("countersign-hook", pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	flags := AddFlags(set)
	var fault error
	if set.Parse(args) != nil || set.NArg() > 0 {
		fault = errors.New("countersign-hook cannot take this command line; get its settings from `countersign hook --print-settings`")
	}
	flags.Exit(fault)
}

// Exit handles the event on standard input, given any fault in the command line.
// It ends the process itself, since a host may read the usual exit code of a
// failure, or death by any signal, as leave to run the tool.
func (f *Flags) Exit(fault error) {
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	_ = stop // a second signal must be caught too
	h := &Hook{Fault: fault, For: f.host, Wait: f.wait, ReplacePrompts: f.replacePrompts, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	if fault == nil {
		h.Client, h.Fault = f.connect()
	}
	os.Exit(h.Run(ctx))
}
