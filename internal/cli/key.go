package cli

import (
	"encoding/base64"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/countersign-ledger/countersign/internal/server"
)

func keyCommand() *cobra.Command {
	return parent("key", "Make or replace the signing key", keyNewCommand(), keyRotateCommand())
}

func keyNewCommand() *cobra.Command {
	return &cobra.Command{
		Use: "new FILE", Short: "Write a new signing key to FILE, and print its public key", Args: takes("FILE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			public, err := server.NewKey(args[0])
			if err != nil {
				return err
			}
			cmd.PrintErr(line("Wrote the signing key to %s. Keep it secret and backed up: only it can add to the log. Its public key is:", args[0]))
			_, err = fmt.Fprintln(cmd.OutOrStdout(), public)
			return err
		},
	}
}

func keyRotateCommand() *cobra.Command {
	var config server.Config
	command := &cobra.Command{
		Use: "rotate {--data DIR | --nats URL --key FILE}", Short: "Replace the signing key of every account, and print the new public key",
		Long: `Replace the signing key of every account, and print the new public key. Stop the
service first. The key file is rewritten in place. Open orders and tokens go on
working, and everyone signs in again. If it is interrupted, run it again.`,
		Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if config.NATS == "" && config.Data == "" || config.NATS != "" && config.KeyFile == "" {
				return usagef("give --data DIR, or --nats URL and --key FILE")
			}
			config.Log = warnings(cmd)
			done, err := server.RotateKey(cmd.Context(), config)
			if err != nil {
				return err
			}
			if done.Resumed {
				cmd.PrintErr(line("Finished an interrupted rotation, with the key that it had made. Run this again if you want another."))
			}
			cmd.PrintErr(line("The new signing key is in %s. Back that file up, and give it to each server and executor.", done.KeyFile) +
				line("If the old key was stolen, check `countersign token list` for tokens made with it. The new public key is:"))
			_, err = fmt.Fprintln(cmd.OutOrStdout(), base64.StdEncoding.EncodeToString(done.PublicKey))
			return errors.Join(append(done.Left, err)...)
		},
	}
	command.Flags().StringVar(&config.Data, "data", "", "the stopped server's data `DIR`")
	writerFlags(command, &config)
	return command
}
