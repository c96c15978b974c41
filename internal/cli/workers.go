package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/countersign-ledger/countersign/internal/server"
)

// Executor runs the executor program and returns its exit code.
func Executor() int {
	var config server.Config
	command := &cobra.Command{
		Use: "executor --nats URL --key FILE --data DIR", Short: "Follow the log, and admit and send approved orders",
		Args: takes(), PreRunE: needs("nats", "key", "data"),
		RunE: func(cmd *cobra.Command, _ []string) error { return runService(cmd, config, server.RunExecutor) },
	}
	writerFlags(command, &config)
	reachFlag(command, &config.TenantsReach)
	command.Flags().StringVar(&config.Data, "data", "", "a `DIR` of its own, in which to note how far the log has reached")
	return executeAlone(command)
}

// Projector runs the projector program and returns its exit code.
func Projector() int {
	var config server.Config
	var publicKey string
	command := &cobra.Command{
		Use: "projector --nats URL --data DIR {--public-key KEY | --key FILE}", Short: "Follow the log, and keep SQLite views of it",
		Args: takes(), PreRunE: needs("nats", "data"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if (publicKey == "") == (config.KeyFile == "") {
				return usagef("give either --public-key KEY or --key FILE")
			}
			return runService(cmd, config, func(ctx context.Context, config server.Config) error {
				return server.RunProjector(ctx, config, publicKey)
			})
		},
	}
	brokerFlags(command, &config)
	command.Flags().StringVar(&config.Data, "data", "", "the `DIR` in which to keep views/ACCOUNT.db")
	command.Flags().StringVar(&publicKey, "public-key", "", "the public `KEY` that 'countersign key new' printed")
	return executeAlone(command)
}

func executeAlone(command *cobra.Command) int {
	command.CompletionOptions.DisableDefaultCmd = true
	command.DisableFlagsInUseLine = true
	return execute(command)
}
