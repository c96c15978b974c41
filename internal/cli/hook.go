package cli

import (
	"cmp"
	"debug/buildinfo"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/agent/clientflags"
	"github.com/countersign-ledger/countersign/internal/agent/hook"
)

func hookCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "hook", Short: "Put a coding agent's tool calls behind approvals",
		Long: `Claude Code, Codex, Gemini CLI or Copilot CLI runs this before and after each tool
call, with the call on standard input. It exits 2, which denies the call, unless the
call is approved and claimed. It takes only an agent's token. To install it, run:
countersign hook --for HOST --print-settings`,
	}
	flags := hook.AddFlags(command.Flags())
	settings := command.Flags().Bool("print-settings", false, "print the lines for the host's settings")
	run := func(cmd *cobra.Command, fault error) error {
		if !*settings {
			flags.Exit(fault)
		}
		if err := cmp.Or(fault, flags.Check()); err != nil {
			return usageError{err}
		}
		return printHookSettings(cmd, flags)
	}
	command.SetFlagErrorFunc(run)
	command.RunE = func(cmd *cobra.Command, args []string) error { return run(cmd, takes()(cmd, args)) }
	return command
}

func printHookSettings(cmd *cobra.Command, flags *hook.Flags) error {
	if cmd.Flag("token").Changed {
		return usagef("settings are often shared, so they hold no token; leave out --token, and set %s before starting the coding agent", clientflags.TokenVariable)
	}
	url := clientflags.URL(cmd.Flags())
	if _, err := client.New(url, "unused"); err != nil {
		return usageError{err}
	}
	program, err := os.Executable()
	if err != nil {
		return err
	}
	settings, err := flags.Settings(hookLine(program), url)
	if err == nil {
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n", settings)
	}
	return err
}

// hookLine prefers countersign-hook, which starts sooner, if one of this very version is beside the program.
func hookLine(program string) []string {
	small := filepath.Join(filepath.Dir(program), "countersign-hook")
	theirs, err := buildinfo.ReadFile(small)
	if ours, known := debug.ReadBuildInfo(); err == nil && known && theirs.Main == ours.Main {
		return []string{small}
	}
	return []string{program, "hook"}
}
