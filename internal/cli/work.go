package cli

import (
	"github.com/spf13/cobra"

	"github.com/countersign-ledger/countersign/client"
)

func leaseCommand() *cobra.Command {
	var request client.LeaseRequest
	var ttl duration
	command := &cobra.Command{
		Use: "lease WORK --worker NAME", Short: "Take or renew the lease of some work",
		Long: `Take or renew the lease of some work. From then on, only a proposal that gives
the current --generation is taken in that work.`,
		Args: takes("WORK"), PreRunE: needs("worker"),
	}
	flags := command.Flags()
	flags.StringVar(&request.Worker, "worker", "", "this worker's `NAME`")
	flags.Var(&ttl, "ttl", "how long the lease lasts, a day at most (default 1m)")
	flags.Int64Var(&request.Generation, "generation", 0, "renew generation `N`, instead of taking the lease")
	return calling(command, func(s *session, args []string) error {
		request.TTL = ttl.String()
		return printed(s, func(lease client.Lease) text {
			return line("%s holds %s until %s. Propose with --generation %d.", request.Worker, args[0], moment(lease.ExpiresAt), lease.Generation)
		})(s.api.Lease(s.ctx, args[0], request))
	})
}

func cancelCommand() *cobra.Command {
	var request client.CancelRequest
	command := &cobra.Command{Use: "cancel WORK", Short: "End some work for good, and revoke its orders", Args: takes("WORK")}
	flags := command.Flags()
	flags.StringVar(&request.Agent, "agent", "", "the `NAME` of the work's agent, which an operator must give")
	flags.StringVar(&request.Worker, "worker", "", "refuse unless the worker with this `NAME` had the lease last")
	flags.Int64Var(&request.Generation, "generation", 0, "refuse unless `N` is the lease's latest generation")
	return calling(command, func(s *session, args []string) error {
		cancelled, err := s.api.Cancel(s.ctx, args[0], request)
		if err != nil {
			return err
		}
		said := line("Cancelled %s's work %s. Nothing more of it will be sent.", cancelled.Agent, cancelled.Work)
		if cancelled.Stopped > 0 {
			said += line("Unsent orders stopped: %d.", cancelled.Stopped)
		} else if cancelled.InFlight == 0 {
			said += line("It had no open orders. If you expected some, check its name with `countersign orders`.")
		}
		if cancelled.InFlight > 0 {
			said += line("Already admitted: %d. These keep their reservations until their outcome is known.", cancelled.InFlight)
		}
		return s.print(cancelled, said)
	})
}
