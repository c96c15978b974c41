package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/server"
)

const tokenIDLength = 16

func tokenCommand() *cobra.Command {
	return parent("token", "Make, list and revoke credentials",
		tokenCreateCommand(), tokenListCommand(), tokenRevokeCommand(), tokenRecoverCommand())
}

func tokenCreateCommand() *cobra.Command {
	var request client.TokenRequest
	var ttl duration
	command := &cobra.Command{
		Use: "create NAME {--role ROLE | --identity PROVIDER:SUBJECT | --replaces ID}", Short: "Make a token, and print it once",
		Long: `Make a token for an agent or a person. Standard output gets the token alone.
To approve, a person must also be named in the policy's operators.

A token that has expired or been replaced can make no request, but what it
proposed or approved stands. If it may have leaked, revoke it.`,
		Example: `  BUYER=$(countersign token create buyer --role agent --ttl 90d)`,
		Args:    takes("NAME"),
	}
	command.Flags().StringVar((*string)(&request.Role), "role", "", "its `ROLE`: agent, operator, auditor, feed or admin")
	command.Flags().Var(&ttl, "ttl", "how long it lasts, as in 90d (default: for ever, or as long as the token it replaces)")
	command.Flags().StringVar(&request.Replaces, "replaces", "", "end the token with this `ID`, and take its role")
	command.Flags().StringVar(&request.Identity, "identity", "", "make a person's outside identity, `PROVIDER:SUBJECT`, which has no secret")
	telegram := command.Flags().String("telegram", "", "the same as --identity telegram:`ID`")
	return calling(command, func(s *session, args []string) (err error) {
		request.Name, request.TTL = args[0], ttl.String()
		if command.Flag("telegram").Changed {
			if request.Telegram, err = strconv.ParseInt(*telegram, 10, 64); err != nil || request.Telegram <= 0 {
				return usagef("--telegram is one person's numeric id, such as 123456789, and not a @name or a group's id")
			}
		}
		if command.Flag("identity").Changed && request.Identity == "" {
			return usagef("--identity is empty; give PROVIDER:SUBJECT, such as slack:U123")
		}
		if command.Flag("replaces").Changed {
			old, err := s.findToken(request.Replaces)
			if err != nil {
				return err
			}
			request.Replaces, request.Role = old.ID, cmp.Or(request.Role, old.Role)
		}
		if request.Identity != "" || request.Telegram != 0 {
			request.Role = cmp.Or(request.Role, events.Operator)
		}
		if request.Role == "" {
			return usagef("--role is missing: %s", command.UseLine())
		}
		return s.createToken(request)
	})
}

func (s *session) createToken(request client.TokenRequest) error {
	token, err := s.api.CreateToken(s.ctx, request)
	if err != nil {
		return err
	}
	defer s.warnOf(token)
	terms := ""
	if !token.ExpiresAt.IsZero() {
		terms = " It ends at " + moment(token.ExpiresAt) + "."
	}
	if request.Replaces != "" {
		terms += " Token " + request.Replaces + " has ended, and its orders stand."
	}
	if token.Identity != "" {
		return s.print(token, line("%s now acts as %s, by %s token %s. It has no secret.%s", token.Identity, token.Name, token.Role, token.ID, terms))
	}
	s.remark(line("Made %s token %s for %s. Keep its secret, which is shown only now.%s", token.Role, token.ID, token.Name, terms))
	return s.print(token, line("%s", token.Token))
}

// warnOf passes on the service's warning, which is the same for every token that has one.
func (s *session) warnOf(tokens ...client.Token) {
	if i := slices.IndexFunc(tokens, func(token client.Token) bool { return token.Warning != "" }); i >= 0 {
		s.remark(line("%s", tokens[i].Warning))
	}
}

func tokenListCommand() *cobra.Command {
	return calling(&cobra.Command{Use: "list", Short: "List tokens, without their secrets", Args: takes()}, func(s *session, _ []string) error {
		return s.printTokens(s.api.Tokens(s.ctx))
	})
}

func (s *session) printTokens(list client.TokenList, err error) error {
	if err != nil {
		return err
	}
	defer s.warnOf(list.Tokens...)
	return s.print(list, tokenList(list.Tokens...))
}

func tokenList(tokens ...client.Token) text {
	rows := [][]string{{"ID", "NAME", "ROLE", "MADE", "BY", "ENDS", "IDENTITY"}}
	for _, token := range tokens {
		rows = append(rows, []string{token.ID, token.Name, string(token.Role), moment(token.CreatedAt), cmp.Or(token.CreatedBy, "(signing key)"), ending(token), cmp.Or(token.Identity, "-")})
	}
	return aligned(rows)
}

func ending(token client.Token) string {
	switch {
	case !token.RevokedAt.IsZero():
		return "revoked " + moment(token.RevokedAt)
	case token.ReplacedBy != "":
		return "replaced " + moment(token.ReplacedAt)
	case token.Ended:
		return "expired " + moment(token.ExpiresAt)
	}
	return cmp.Or(moment(token.ExpiresAt), "never")
}

func tokenRevokeCommand() *cobra.Command {
	command := &cobra.Command{Use: "revoke {ID | --name NAME}", Short: "End one token, or all of one name's", Args: takes("[ID]")}
	name := command.Flags().String("name", "", "end every token of the agent or person with this `NAME`")
	return calling(command, func(s *session, args []string) error {
		switch {
		case (*name == "") == (len(args) == 0):
			return usagef("give either a token's ID or --name")
		case *name != "":
			if err := s.confirmLastAdmin(func(token client.Token) bool { return token.Name == *name }); err != nil {
				return err
			}
			return s.printTokens(s.api.RevokeTokens(s.ctx, *name))
		}
		chosen, err := s.findToken(args[0])
		if err == nil {
			err = s.confirmLastAdmin(func(token client.Token) bool { return token.ID == chosen.ID })
		}
		if err != nil {
			return err
		}
		token, err := s.api.RevokeToken(s.ctx, chosen.ID)
		if err != nil {
			return err
		}
		defer s.warnOf(token)
		return s.print(token, tokenList(token))
	})
}

// confirmLastAdmin asks, on a terminal, before a revocation that would leave no admin. It
// does not count on an invitation, or on a passkey, which may end with the token.
func (s *session) confirmLastAdmin(revoked func(client.Token) bool) error {
	if !onTerminal() {
		return nil
	}
	list, _ := s.api.Tokens(s.ctx) // a list that cannot be had must not hold up a revocation
	admins := slices.DeleteFunc(list.Tokens, func(token client.Token) bool {
		provider, _, _ := strings.Cut(token.Identity, ":")
		return token.Role != events.Admin || token.Ended || provider == events.InvitationProvider || provider == events.PasskeyProvider
	})
	if len(admins) == 0 || len(slices.DeleteFunc(admins, revoked)) > 0 ||
		s.confirm(line("That is the last admin's token. Afterwards only `countersign token recover`, with the signing key, can make one."), line("Revoke it?")) {
		return nil
	}
	return refusal.New(codeNotApproved, "Nothing was revoked. Make another admin's token first.")
}

// findToken finds the one token whose id has a prefix. A secret given by mistake is
// neither repeated nor put into a URL.
func (s *session) findToken(prefix string) (client.Token, error) {
	prefix = strings.ToLower(prefix)
	if !hexDigits.MatchString(prefix) || len(prefix) > tokenIDLength {
		return client.Token{}, usagef("ID is a token's id, or its first digits, and not its secret; `countersign token list` shows them")
	}
	list, err := s.api.Tokens(s.ctx)
	if err != nil {
		return client.Token{}, err
	}
	var ids []string
	var found client.Token
	for _, token := range list.Tokens {
		if strings.HasPrefix(token.ID, prefix) {
			ids, found = append(ids, token.ID), token
		}
	}
	_, err = only("token", prefix, ids, "token list")
	return found, err
}

func tokenRecoverCommand() *cobra.Command {
	var config server.Config
	command := &cobra.Command{
		Use: "recover {--data DIR | --nats URL --key FILE}", Short: "Make an admin token on the authority of the signing key",
		Long: `Make an admin token on the authority of the signing key, and print it. The log
records it, and other tokens stay as they are. With --data, stop the server first.`,
		Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if config.NATS == "" && config.Data == "" || config.NATS != "" && config.KeyFile == "" {
				return usagef("give --data DIR, or --nats URL and --key FILE")
			}
			config.Log = warnings(cmd)
			token, err := server.RecoverAdmin(cmd.Context(), config)
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), token)
			return err
		},
	}
	command.Flags().StringVar(&config.Data, "data", "", "the stopped server's data `DIR`")
	command.Flags().StringVar(&config.Admin, "admin", defaultAdmin, "the `NAME` on the new token")
	command.Flags().StringVar(&config.Account, "account", "", "the `NAME` of the token's account (default \"default\")")
	writerFlags(command, &config)
	return command
}
