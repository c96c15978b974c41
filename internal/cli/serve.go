package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/countersign-ledger/countersign/internal/agent/clientflags"
	"github.com/countersign-ledger/countersign/internal/send/reach"
	"github.com/countersign-ledger/countersign/internal/server"
)

const defaultAdmin = "admin"

func serveCommand() *cobra.Command {
	var config server.Config
	command := &cobra.Command{
		Use: "serve --data DIR", Short: "Run the API, the inbox, the executor and the projector",
		Long: `Run the API, the inbox, the executor and the projector, on a broker embedded in
DIR or on the NATS server at --nats. The first start installs the policy and
writes the first token to DIR/admin.token. On a terminal, it also prints a link
that signs you in.`,
		Example: "  countersign serve --data ./data --policy policy.yaml",
		Args:    takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			config.OIDCSecret = strings.TrimSpace(os.Getenv("COUNTERSIGN_OIDC_SECRET"))
			if err := cmp.Or(config.Check(), checkListen(config.Listen),
				checkAddress("--nats-listen", config.NATSListen, "127.0.0.1:4222")); err != nil {
				return usageError{err}
			}
			return runService(cmd, config, func(ctx context.Context, config server.Config) error {
				return serve(ctx, config, cmd.OutOrStdout())
			})
		},
	}
	serveFlags(command, &config)
	return command
}

func checkListen(address string) error {
	return checkAddress("--listen", address, clientflags.DefaultAddress)
}

func checkAddress(flag, address, example string) error {
	if _, _, err := net.SplitHostPort(address); err != nil && address != "" {
		return usagef("%s is %q; give a host and a port, such as %s", flag, address, example)
	}
	return nil
}

func serveFlags(command *cobra.Command, config *server.Config) {
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&config.Data, "data", "", "the `DIR` for the log, the key and the views")
	flags.StringVar(&config.Listen, "listen", clientflags.DefaultAddress, "the API's `ADDRESS`; port 0 picks a free one")
	flags.StringVar(&config.PolicyFile, "policy", "", "the policy `FILE` for the first start (default: a starter that asks about everything)")
	flags.StringVar(&config.Admin, "admin", defaultAdmin, "the `NAME` on the first token")
	flags.StringVar(&config.PublicURL, "public-url", "", "the `URL` that links begin with, if not the API's address")
	flags.StringVar(&config.OIDCIssuer, "oidc-issuer", "", "let people sign in through the OpenID Connect provider at this `URL`")
	flags.StringVar(&config.OIDCClient, "oidc-client", "", "this service's client `ID` there; its secret is COUNTERSIGN_OIDC_SECRET")
	flags.StringVar(&config.TLSCert, "tls-cert", "", "serve HTTPS with the certificate chain in this PEM `FILE`")
	flags.StringVar(&config.TLSKey, "tls-key", "", "the PEM `FILE` of the certificate's private key")
	flags.BoolVar(&config.Unencrypted, "unencrypted", false, "listen beyond loopback without TLS, behind an HTTPS proxy or on a private network")
	flags.StringVar(&config.NATSListen, "nats-listen", "", "open the embedded broker to agents at `ADDRESS`")
	writerFlags(command, config)
	flags.IntVar(&config.Replicas, "replicas", 1, "keep `N` copies of a new log, with --nats")
	flags.BoolVar(&config.NoExecutor, "no-executor", false, "leave sending to separate executors")
	reachFlag(command, &config.TenantsReach)
	flags.IntVar(&config.MaxOpen, "max-open", server.DefaultMaxOpen, "allow `N` open orders an agent")
	flags.Float64Var(&config.Rate, "rate", server.DefaultRate, "allow `N` requests a second for a token; 0 for no limit")
}

func brokerFlags(command *cobra.Command, config *server.Config) {
	command.Flags().StringVar(&config.NATS, "nats", "", "the `URL` of a NATS server with JetStream that holds the log")
	command.Flags().StringVar(&config.KeyFile, "key", "", "the signing key's `FILE`, from 'countersign key new'")
}

func reachFlag(command *cobra.Command, hosts *reach.Hosts) {
	command.Flags().Var(hosts, "tenants-reach", "let accounts other than default call this loopback or private `HOST`; may be repeated")
}

// writerFlags is brokerFlags for a process whose writes are acknowledged to others.
func writerFlags(command *cobra.Command, config *server.Config) {
	brokerFlags(command, config)
	command.Flags().BoolVar(&config.BrokerSyncs, "broker-syncs", false, "vouch that the broker at --nats syncs every write, where it cannot be shown to")
}

func serve(ctx context.Context, config server.Config, stdout io.Writer) error {
	running, err := server.Start(ctx, config)
	if err != nil {
		return err
	}
	config.Log.Info("the inbox is open; sign in with a token, or with the link from `countersign login`", "url", running.InboxURL())
	if err = cmp.Or(announce(stdout, running), offerFirstLink(ctx, stdout, running)); err == nil {
		select {
		case <-ctx.Done():
		case err = <-running.Failed():
		}
	}
	return cmp.Or(err, running.Close())
}

func announce(stdout io.Writer, running *server.Server) error {
	_, err := fmt.Fprintln(stdout, "listening on", running.URL())
	if err == nil && running.NATSURL() != "" {
		_, err = fmt.Fprintln(stdout, "nats listening on", running.NATSURL())
	}
	return err
}

// offerFirstLink prints to a terminal only, since a file or a pipe may be a log that others read.
func offerFirstLink(ctx context.Context, stdout io.Writer, running *server.Server) error {
	if file, ok := stdout.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return nil
	}
	link, err := running.FirstLink(ctx)
	if link != "" {
		_, err = fmt.Fprintf(stdout, "\nTo begin, open this link within 10 minutes. It signs you in as the admin, once.\n\n  %s\n\n", link)
	}
	return err
}

// runService runs something that logs to standard error, and for which being
// stopped by a signal is success.
func runService(cmd *cobra.Command, config server.Config, run func(context.Context, server.Config) error) error {
	ctx, stop := untilSignal(cmd.Context())
	defer stop()
	config.Log = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
	if err := run(ctx, config); ctx.Err() == nil || !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

func warnings(cmd *cobra.Command) *slog.Logger {
	return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelWarn}))
}
