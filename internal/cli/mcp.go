package cli

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"unicode"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/countersign-ledger/countersign/internal/agent/clientflags"
	"github.com/countersign-ledger/countersign/internal/agent/mcpgateway"
)

var (
	headerFromVariable = regexp.MustCompile(`^([A-Za-z0-9_-]+)=([A-Za-z_][A-Za-z0-9_]*)$`)
	toolPrefix         = regexp.MustCompile(`^[A-Za-z0-9_.-]*$`)
)

type mcpFlags struct {
	config   mcpgateway.Config
	upstream string
	headers  []string
	listen   string
}

func mcpCommand() *cobra.Command {
	var f mcpFlags
	command := &cobra.Command{
		Use: "mcp {-- COMMAND... | --upstream URL}", Short: "Guard an MCP server's tools",
		Long: `Stand between an MCP client and an MCP server. Every tool call is proposed and
claimed before the server sees it, and all else passes through. It takes an
agent's token, which the server never gets.`,
		Example: `  countersign mcp -- npx -y @modelcontextprotocol/server-filesystem ./notes
  countersign mcp --upstream https://crm.example/mcp --header-env Authorization=CRM_AUTH`,
		RunE: f.run,
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.upstream, "upstream", "", "the `URL` of a server that speaks streamable HTTP")
	flags.StringArrayVar(&f.headers, "header-env", nil, "send --upstream a header whose value is in the environment, as `HEADER=VARIABLE`")
	flags.StringVar(&f.listen, "listen", "", "serve streamable HTTP at a loopback `ADDRESS`, in place of stdio, to clients that present the agent's token")
	flags.StringVar(&f.config.Work, "work", "", "the `NAME` of the work (default: one for each session)")
	flags.StringVar(&f.config.Prefix, "prefix", "", "put `TEXT` before each tool's name in the policy and in orders")
	flags.DurationVar(&f.config.Wait, "wait", mcpgateway.DefaultWait, "answer \"pending\" after this `DURATION` without approval")
	clientflags.AddFlags(command.Flags())
	return command
}

func (f *mcpFlags) run(cmd *cobra.Command, argv []string) (err error) {
	if err := f.check(cmd, argv); err != nil {
		return err
	}
	f.config.Log = warnings(cmd)
	if f.config.Upstream, err = f.chooseUpstream(cmd, argv); err != nil {
		return err
	}
	if f.config.API, err = connect(cmd); err != nil {
		return err
	}
	defer f.config.API.Close()
	f.config.Token = clientflags.Token(cmd.Flags())
	// Uncaught, writing to a client that has left would end the process before it reports.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := untilSignal(cmd.Context())
	defer stop()
	return f.serve(ctx, cmd, mcpgateway.New(f.config))
}

func (f *mcpFlags) check(cmd *cobra.Command, argv []string) error {
	switch {
	case (len(argv) == 0) == (f.upstream == ""):
		return usagef("name one server: its command after --, or its URL with --upstream")
	case len(argv) > 0 && cmd.ArgsLenAtDash() != 0:
		return usagef("put -- before the server's command")
	case len(argv) > 0 && len(f.headers) > 0:
		return usagef("--header-env is for --upstream; a command reads the environment itself")
	case f.config.Wait < 0:
		return usagef("--wait is negative; give a duration such as 45s, or 0")
	case !toolPrefix.MatchString(f.config.Prefix):
		return usagef("--prefix may hold only letters, digits, _, . and -")
	case f.listen != "":
		if err := mcpgateway.CheckListen(f.listen); err != nil {
			return usageError{err}
		}
	}
	return nil
}

func (f *mcpFlags) chooseUpstream(cmd *cobra.Command, argv []string) (mcpgateway.Upstream, error) {
	if len(argv) > 0 {
		environment := slices.DeleteFunc(os.Environ(), func(entry string) bool {
			return strings.HasPrefix(strings.ToUpper(entry), clientflags.TokenVariable+"=")
		})
		return mcpgateway.Command(argv, environment, cmd.ErrOrStderr()), nil
	}
	if u, err := url.Parse(f.upstream); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return nil, usagef("--upstream must be a URL such as https://crm.example/mcp")
	}
	header, err := headerFromEnvironment(f.headers)
	return mcpgateway.Remote(f.upstream, header, f.config.Log), err
}

// headerFromEnvironment quotes no pair in an error, since a mistaken one may hold the secret.
func headerFromEnvironment(pairs []string) (http.Header, error) {
	header := http.Header{}
	for _, pair := range pairs {
		match := headerFromVariable.FindStringSubmatch(pair)
		if match == nil || match[2] == clientflags.TokenVariable {
			return nil, usagef("--header-env takes a header and the name of a variable other than %s, such as Authorization=CRM_AUTH", clientflags.TokenVariable)
		}
		value := strings.TrimSpace(os.Getenv(match[2]))
		if value == "" || strings.ContainsFunc(value, unicode.IsControl) {
			return nil, usagef("the variable for the header %s is empty or has a control character; set it to the header's whole value", match[1])
		}
		header.Add(match[1], value)
	}
	return header, nil
}

func (f *mcpFlags) serve(ctx context.Context, cmd *cobra.Command, g *mcpgateway.Gateway) error {
	if err := g.CheckToken(ctx); err != nil {
		return err
	}
	if f.listen == "" {
		return g.Serve(ctx, &mcp.StdioTransport{})
	}
	listener, err := net.Listen("tcp", f.listen)
	if err != nil {
		return err
	}
	cmd.PrintErrf("Serving MCP at http://%s%s\n", listener.Addr(), mcpgateway.Path)
	return g.ServeListener(ctx, listener)
}
