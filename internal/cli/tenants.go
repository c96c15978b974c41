package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/countersign-ledger/countersign/client"
)

func accountCommand() *cobra.Command {
	return parent("account", "Make and list accounts", accountCreateCommand(), accountListCommand())
}

func accountCreateCommand() *cobra.Command {
	var request client.AccountRequest
	command := &cobra.Command{
		Use: "create NAME", Short: "Make an account, and print its first token once",
		Long: `Make an account with its own log, policy, currency, tokens and secrets. Only an
admin of the account default may. Standard output gets the new admin's token alone.`,
		Example: `  KIOSK=$(countersign account create kiosk --policy kiosk.yaml)`,
		Args:    takes("NAME"),
	}
	command.Flags().StringVar(&request.Admin, "admin", defaultAdmin, "the `NAME` on its first token")
	command.Flags().String("policy", "", "its policy `FILE` (default: a starter that asks about everything)")
	return calling(command, func(s *session, args []string) (err error) {
		request.Name = args[0]
		if request.Policy, err = s.flaggedPolicy(command); err != nil {
			return err
		}
		account, err := s.api.CreateAccount(s.ctx, request)
		if err != nil {
			return err
		}
		s.remark(line("Made the account %s. Keep its admin's token, which is shown only now.", account.Name))
		return s.print(account, line("%s", account.Token))
	})
}

func accountListCommand() *cobra.Command {
	return reading("list", "List accounts", (*client.Client).Accounts, func(list client.AccountList) text {
		rows := [][]string{{"NAME", "MADE"}}
		for _, account := range list.Accounts {
			rows = append(rows, []string{account.Name, cmp.Or(moment(account.CreatedAt), "-")})
		}
		return aligned(rows)
	})
}
