// Package cli is the command line of the countersign, executor and projector
// programs. It turns flags into calls and answers into text, and holds no rule.
// Whatever it shows of a server's answer goes through package visible.
package cli

import (
	"context"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
)

func init() { cobra.EnableCommandSorting = false }

// Countersign runs the countersign program and returns its exit code.
func Countersign() int {
	root := &cobra.Command{
		Use:   "countersign",
		Short: "Approvals and budgets for what AI agents do",
		Long: `An agent proposes an effect, a person or a rule approves it, and Countersign
sends it once, and only while that approval stands.

To see it work, run: countersign demo --auto`,
	}
	addGroup(root, "Run the service", demoCommand(), serveCommand(), keyCommand(), backupCommand(), restoreCommand(), benchCommand())
	addGroup(root, "Act as an agent", proposeCommand(), leaseCommand(), cancelCommand(), mcpCommand(), proxyCommand(), hookCommand())
	addGroup(root, "Read and decide", ordersCommand(), showCommand(), approveCommand(), declineCommand(),
		reviseCommand(), revokeCommand(), resolveCommand(), adjustCommand(), flagCommand(), mandateCommand(), trustCommand(), budgetCommand(), pauseCommand(), resumeCommand(),
		watchCommand(), alarmsCommand(), loginCommand())
	addGroup(root, "Manage the account", policyCommand(), changeCommand(), recordsCommand(), importCommand(), tokenCommand(), accountCommand())
	addGroup(root, "Check the record", auditCommand(), calibrateCommand())
	root.Version = release
	root.AddCommand(versionCommand(), demoSupplierCommand())
	root.SetHelpCommand(helpCommand())
	root.InitDefaultCompletionCmd()
	// A command with subcommands runs only to complain, which is no way to use it.
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(), "{{if .Runnable}}", "{{if not .HasSubCommands}}", 1))
	return execute(root)
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}

func parent(name, short string, commands ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{Use: name, Short: short}
	command.AddCommand(commands...)
	return command
}

// helpCommand differs from cobra's own in failing on an unknown topic.
func helpCommand() *cobra.Command {
	return &cobra.Command{
		Use: "help [COMMAND]", Short: "Explain a command",
		RunE: func(cmd *cobra.Command, args []string) error {
			topic, rest, err := cmd.Root().Find(args)
			if err != nil || len(rest) > 0 {
				return usagef("there is no command %q", strings.Join(args, " "))
			}
			topic.InitDefaultHelpFlag()
			return topic.Help()
		},
	}
}

// untilSignal returns a context that SIGINT or SIGTERM ends. A second signal
// ends the process at once.
func untilSignal(ctx context.Context, more ...os.Signal) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, append(more, os.Interrupt, syscall.SIGTERM)...)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
