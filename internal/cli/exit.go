package cli

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/agent/clientflags"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/text/safetext"
)

const (
	exitOK     = 0
	exitFailed = 1
	exitUsage  = 2
)

// The codes that only the command line gives.
const (
	codeFailed       refusal.Code = "failed"
	codeInvalidFile  refusal.Code = "invalid_file"
	codeNotApproved  refusal.Code = "not_approved"
	codeNotConfirmed refusal.Code = "not_confirmed"
)

// usageError is a command line that makes no sense. Nothing was done.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// blame makes an error, if there is one, the fault of a file.
func blame(path string, err error) error {
	if err == nil {
		return nil
	}
	return refusal.New(codeInvalidFile, "%s: %v.", path, err)
}

// failure is an error of a command that was understood. Every other error,
// cobra's included, is one of usage.
type failure struct{ error }

func execute(root *cobra.Command) int {
	root.SilenceErrors, root.SilenceUsage = true, true
	classifyErrors(root)
	command, err := root.ExecuteC()
	if err == nil {
		return exitOK
	}
	if failed, ok := errors.AsType[failure](err); ok {
		report(root.ErrOrStderr(), failed.error)
		return exitFailed
	}
	root.PrintErrf("usage: %s\nSee '%s --help'.\n", safetext.Text(err.Error()), command.CommandPath())
	return exitUsage
}

func classifyErrors(command *cobra.Command) {
	if command.HasSubCommands() && !command.Runnable() {
		requireSubcommand(command)
	}
	if run := command.RunE; run != nil {
		command.RunE = func(cmd *cobra.Command, args []string) error {
			err := run(cmd, args)
			if err == nil || errors.As(err, new(usageError)) {
				return err
			}
			return failure{err}
		}
	}
	for _, child := range command.Commands() {
		classifyErrors(child)
	}
}

func requireSubcommand(command *cobra.Command) {
	command.Args, command.SuggestionsMinimumDistance = cobra.ArbitraryArgs, 2
	// An unknown command is a better complaint than its flags.
	command.FParseErrWhitelist.UnknownFlags = true
	// Without this, cobra reads the command in "--json orders" as the flag's value.
	command.Flags().Bool("json", false, "")
	command.Flags().Lookup("json").Hidden = true
	command.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			cmd.PrintErrln(cmd.UsageString())
			return usagef("name a command")
		}
		if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
			return usagef("there is no command %q; did you mean %s?", args[0], strings.Join(near, " or "))
		}
		return usagef("there is no command %q", args[0])
	}
}

// takes checks the number of arguments. Names in brackets are optional.
func takes(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) > 0 && len(names) == 0:
			return usagef("%s takes no arguments", cmd.Name())
		case len(args) > len(names):
			return usagef("%s takes only %s; put quotes around a value that has spaces", cmd.Name(), strings.Join(names, " "))
		case len(args) < len(names) && !strings.HasPrefix(names[len(args)], "["):
			return usagef("%s is missing: %s", names[len(args)], cmd.UseLine())
		}
		return nil
	}
}

// needs refuses a command line on which any of some flags is missing or empty.
func needs(names ...string) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error {
		for _, name := range names {
			if cmd.Flag(name).Value.String() == "" {
				return usagef("--%s is missing: %s", name, cmd.UseLine())
			}
		}
		return nil
	}
}

// notEmpty refuses any of some flags that is given empty, as from an unset variable.
func notEmpty(command *cobra.Command, names ...string) error {
	for _, name := range names {
		if flag := command.Flag(name); flag.Changed && flag.Value.String() == "" {
			return usagef("--%s is empty", name)
		}
	}
	return nil
}

// report prints "code: detail". Only a policy's faults, which come one to a
// line and quote nothing but the caller's own file, keep their line breaks.
func report(stderr io.Writer, err error) {
	code, detail := explain(err)
	show := safetext.Text
	if code == refusal.InvalidPolicy {
		show = safetext.Lines
	}
	_, _ = fmt.Fprintf(stderr, "%s: %s\n", safetext.Text(string(code)), show(detail))
}

func explain(err error) (code refusal.Code, detail string) {
	if problem, ok := errors.AsType[*client.Problem](err); ok {
		return refusal.Code(problem.Code), problem.Detail
	}
	if refused, ok := errors.AsType[*refusal.Error](err); ok {
		return refused.Code, refused.Detail
	}
	request, ok := errors.AsType[*url.Error](err)
	if !ok || request.Op == "parse" {
		return codeFailed, err.Error()
	}
	if network, ok := errors.AsType[*net.OpError](err); ok && network.Op == "dial" {
		return refusal.Unavailable, fmt.Sprintf("The server cannot be reached (%v). Start it with `countersign serve`, or check --url and %s.", network, clientflags.URLVariable)
	}
	return refusal.Unavailable, fmt.Sprintf("No answer came (%v). A change may have landed: look, or repeat the same command.", request)
}
