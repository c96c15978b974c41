package cli

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

const (
	longestPoll = 25 * time.Second       // within the idle limit of common proxies
	pollEvery   = 200 * time.Millisecond // at most, should the server answer early
)

func proposeCommand() *cobra.Command {
	var intent client.Intent
	command := &cobra.Command{
		Use: "propose TOOL ARGUMENTS --work WORK", Short: "Ask for an effect",
		Long: `Ask for an effect. ARGUMENTS is a JSON object, @FILE, or - for standard input.
Repeating the command returns the same order, and buys nothing more.`,
		Example: `  countersign propose order_stock '{"sku":"SKU-VANILLA","quantity":6}' --work monday`,
		Args:    takes("TOOL", "ARGUMENTS"), PreRunE: needs("work"),
	}
	flags := command.Flags()
	flags.StringVar(&intent.Work, "work", "", "the agent's run, thread or assignment, by any `NAME`")
	flags.StringVar(&intent.Call, "call", "", "a `NAME` that tells two deliberate, identical intents apart")
	flags.StringVar(&intent.Note, "note", "", "`TEXT` for operators, who are shown it as untrusted")
	flags.Int64Var(&intent.Generation, "generation", 0, "the lease's generation `N`, if the work is leased")
	wait := waitFlag(command)
	return calling(command, func(s *session, args []string) (err error) {
		intent.Tool = args[0]
		if intent.Arguments, err = s.readJSON("ARGUMENTS", args[1], refusal.InvalidArguments); err != nil {
			return err
		}
		order, err := s.api.Propose(s.ctx, intent)
		if err != nil {
			return err
		}
		return s.printAfter(order, time.Duration(*wait))
	})
}

func ordersCommand() *cobra.Command {
	var filter client.OrderFilter
	command := &cobra.Command{Use: "orders", Short: "List orders, newest first", Args: takes()}
	flags := command.Flags()
	flags.StringVar(&filter.Status, "status", "", "only this `STATUS`, or several, as in draft,approved")
	flags.StringVar(&filter.Agent, "agent", "", "only the agent with this `NAME`")
	flags.StringVar(&filter.Work, "work", "", "only the work with this `NAME`")
	flags.StringVar(&filter.Tool, "tool", "", "only the tool with this `NAME`")
	flags.StringVar(&filter.Label, "label", "", "only those with this label, as `NAME:VALUE`")
	flags.StringVar(&filter.Since, "since", "", "only those proposed from this day or `TIME` on")
	flags.StringVar(&filter.Until, "until", "", "only those proposed up to the end of this day, or before this `TIME`")
	flags.BoolVar(&filter.Settled, "settled", false, "only those with an outcome, dated by when they settled")
	flags.BoolVar(&filter.Flagged, "flagged", false, "only those that an operator marked as wrong")
	flags.StringVar(&filter.Mandate, "mandate", "", "only those under the mandate with this `ID`, or under a part of it")
	flags.StringVar(&filter.Search, "search", "", "only those with each word of this `TEXT` in the description, id, agent, work, tool, reference or arguments")
	pageFlags(command, &filter.Limit, &filter.Cursor)
	return calling(command, func(s *session, _ []string) (err error) {
		if flags.Changed("mandate") {
			if filter.Mandate, err = s.mandateID(filter.Mandate); err != nil {
				return err
			}
		}
		filter.Status = strings.ToUpper(filter.Status)
		page, err := s.api.Orders(s.ctx, filter)
		if err != nil {
			return err
		}
		defer s.remarkIfObserving()
		return s.print(page, orderList(page, screenOf(s.stdout), time.Now()))
	})
}

func pageFlags(command *cobra.Command, limit *int, cursor *string) {
	command.Flags().IntVar(limit, "limit", 0, "list at most `N`")
	command.Flags().StringVar(cursor, "cursor", "", "go on from the `CURSOR` that the last page gave")
}

func showCommand() *cobra.Command {
	command := &cobra.Command{Use: "show ID", Short: "Show an order, with its digest and any hold", Args: takes("ID")}
	wait := waitFlag(command)
	return onOrder(command, func(s *session, id string, _ []string) error {
		order, err := s.api.Order(s.ctx, id)
		if err != nil {
			return err
		}
		return s.printAfter(order, time.Duration(*wait))
	})
}

// printAfter prints an order once it is closed or the wait is over. After a
// wait, only a confirmed order is a success, so that a script can go on from it.
func (s *session) printAfter(order client.Order, wait time.Duration) error {
	order, err := s.await(order, time.Now().Add(wait))
	if err := printed(s, orderDetails)(order, err); err != nil || wait == 0 || order.Status == events.StatusConfirmed {
		return err
	}
	if order.Status.Open() {
		return refusal.New(codeNotConfirmed, "The order is still %s after %s. To wait longer, run `countersign show %s --wait 10m`.", order.Status, wait, shortID(order.ID))
	}
	if next := order.SupersededBy; next != "" {
		return refusal.New(codeNotConfirmed, "The order was replaced by order %s. To wait for that one, run `countersign show %s --wait %s`.", next, shortID(next), wait)
	}
	return refusal.New(codeNotConfirmed, "The order is closed as %s.", order.Status)
}

func (s *session) await(order client.Order, deadline time.Time) (_ client.Order, err error) {
	pace := time.Tick(pollEvery)
	for order.Status.Open() && time.Now().Before(deadline) {
		if order, err = s.api.Wait(s.ctx, order.ID, min(time.Until(deadline), longestPoll)); err != nil {
			return order, err
		}
		if order.Status.Open() {
			<-pace
		}
	}
	return order, nil
}

// duration is a flag that reads what the policy file and the API read.
type duration time.Duration

func waitFlag(command *cobra.Command) *duration {
	wait := new(duration)
	command.Flags().Var(wait, "wait", "wait up to this long, as in 30s, and exit 1 unless the order is then CONFIRMED")
	return wait
}

func (d *duration) Set(text string) error {
	parsed, err := policy.ParseDuration(text)
	*d = duration(parsed)
	return err
}

func (d *duration) String() string {
	if *d == 0 {
		return ""
	}
	return time.Duration(*d).String()
}

func (*duration) Type() string { return "DURATION" }
