package cli

import (
	"fmt"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/countersign-ledger/countersign/internal/tools/bench"
)

func benchCommand() *cobra.Command {
	var options bench.Options
	var asJSON bool
	command := &cobra.Command{
		Use: "bench", Short: "Measure orders a second on this machine or your cluster",
		Long: `Take whole orders through a server of its own, with every write synced, and
through the same four steps in SQLite. Then verify the log and the totals.

With --nats, use an empty NATS account. A broker that already has a log is
refused, and the benchmark deletes its own streams.`,
		Example: "  countersign bench --modes process,sqlite --callers 1,256 --runs 5",
		Args:    takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := options.Check(); err != nil {
				return usageError{err}
			}
			// A closed terminal or pipe must not leave files or streams behind.
			ctx, stop := untilSignal(cmd.Context(), syscall.SIGHUP, syscall.SIGPIPE)
			defer stop()
			options.Progress, options.Log = cmd.ErrOrStderr(), warnings(cmd)
			result, err := bench.Run(ctx, options)
			if err != nil {
				return err
			}
			return printBench(cmd, result, asJSON)
		},
	}
	benchFlags(command, &options)
	command.Flags().BoolVar(&asJSON, "json", false, "print the medians and every run as JSON")
	return command
}

func benchFlags(command *cobra.Command, options *bench.Options) {
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringSliceVar(&options.Modes, "modes", bench.Modes(), "the `LIST` of what to measure")
	flags.IntSliceVar(&options.Callers, "callers", []int{1, 64, 256}, "the `LIST` of how many call at once")
	flags.DurationVar(&options.Duration, "duration", 2*time.Second, "the `TIME` for each mode and number of callers")
	flags.IntVar(&options.Runs, "runs", 1, "report the medians of `N` runs")
	flags.IntVar(&options.Accounts, "accounts", 1, "spread the callers over `N` accounts")
	flags.StringVar(&options.Dir, "dir", "", "a `DIR` on the disk to measure (default: the temporary directory, which may be in memory)")
	flags.StringVar(&options.NATS, "nats", "", "the `URL` of a NATS server with JetStream, in place of the embedded broker")
	flags.IntVar(&options.Replicas, "replicas", 1, "keep `N` copies of the log, with --nats")
	flags.StringVar(&options.CPUProfile, "cpuprofile", "", "write a CPU profile of the first run to `FILE`")
}

func printBench(cmd *cobra.Command, result bench.Report, asJSON bool) error {
	if !asJSON {
		_, err := fmt.Fprint(cmd.OutOrStdout(), result)
		return err
	}
	return json.MarshalEncode(jsontext.NewEncoder(cmd.OutOrStdout(), jsontext.WithIndent("  ")), result)
}
