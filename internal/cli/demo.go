package cli

import (
	"syscall"

	"github.com/spf13/cobra"

	"github.com/countersign-ledger/countersign/internal/agent/clientflags"
	"github.com/countersign-ledger/countersign/internal/tools/demo"
)

func demoCommand() *cobra.Command {
	var options demo.Options
	command := &cobra.Command{
		Use: "demo", Short: "Run an example shop and its supplier",
		Long: `Run an example shop in a temporary directory, with its supplier as a second
process. It stays up and prints what to type next. With --auto it plays a
walkthrough by itself, and checks each step against the supplier's database.`,
		Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := checkListen(options.Listen); err != nil {
				return err
			}
			// A closed terminal or pipe must not leave the temporary directory behind.
			ctx, stop := untilSignal(cmd.Context(), syscall.SIGHUP, syscall.SIGPIPE)
			defer stop()
			options.Stdout, options.Log = cmd.OutOrStdout(), warnings(cmd)
			return demo.Run(ctx, options)
		},
	}
	command.Flags().BoolVar(&options.Auto, "auto", false, "play the walkthrough, check it and exit")
	command.Flags().StringVar(&options.Listen, "listen", "", "the API's `ADDRESS` (default "+clientflags.DefaultAddress+", or a free port if that is taken or with --auto)")
	return command
}

func demoSupplierCommand() *cobra.Command {
	return &cobra.Command{
		Use: demo.SupplierCommand, Hidden: true, DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			return demo.ServeSupplier(cmd.Context(), args, cmd.InOrStdin(), cmd.ErrOrStderr())
		},
	}
}
