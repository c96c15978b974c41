package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

const digestLength = 64

func approveCommand() *cobra.Command {
	var ttl duration
	var comment string
	command := &cobra.Command{
		Use: "approve ID [DIGEST]", Short: "Approve an order, exactly as you saw it",
		Long: `Approve an order and reserve its amount. DIGEST names the exact effect that you
saw: copy all of it from "countersign show ID". On a terminal you can leave it
out, to be shown the proposal and asked.`,
		Args: cobra.MatchAll(takes("ID", "[DIGEST]"), digestFrom("show")),
	}
	command.Flags().Var(&ttl, "ttl", "how long the approval lasts, a day at most (default: the policy's approval_ttl)")
	command.Flags().StringVar(&comment, "comment", "", "a `TEXT` for the agent, which changes nothing of what is sent")
	return onOrder(command, func(s *session, id string, args []string) (err error) {
		approval := client.ApproveRequest{TTL: ttl.String(), Comment: comment}
		if len(args) == 2 {
			approval.Digest = strings.ToLower(args[1])
		} else if approval.Digest, err = s.ask(id); err != nil {
			return err
		}
		return printed(s, approvalDetails)(s.api.Approve(s.ctx, id, approval))
	})
}

// approvalDetails says so when an approval was not the last that an order needs.
func approvalDetails(order client.Order) text {
	if order.Wants != "others" {
		return orderDetails(order)
	}
	return orderDetails(order) + "\n" + line("Your approval is recorded, but more approvers are needed. Until they approve, nothing is sent.")
}

// digestFrom checks a DIGEST, which a command such as show gives.
func digestFrom(shower string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) == 1 && !onTerminal():
			return usagef("DIGEST is missing, and there is no terminal to ask on; copy it from `countersign %s %s`", shower, args[0])
		case len(args) > 1 && (len(args[1]) != digestLength || !hexDigits.MatchString(strings.ToLower(args[1]))):
			return usagef("DIGEST must be whole, all %d hex digits; copy it from `countersign %s %s`", digestLength, shower, args[0])
		}
		return nil
	}
}

// ask shows an order and, on a yes, returns the digest that was shown.
func (s *session) ask(id string) (digest string, err error) {
	order, err := s.api.Order(s.ctx, id)
	if err != nil {
		return "", err
	}
	if !order.Status.Open() {
		return "", refusal.New(refusal.NotEligible, "The order is closed as %s, so there is nothing to approve. See `countersign show %s`.", order.Status, shortID(id))
	}
	if order.May.Find("sign") != nil {
		s.remark(orderDetails(order))
		return "", refusal.New(refusal.Forbidden, "This order needs an approval that is signed with a passkey. Sign it at %s", order.URL)
	}
	if order.May.Find("approve") == nil {
		s.remark(orderDetails(order))
		return "", refusal.New(refusal.NotEligible, "You cannot approve this order as it stands. Its hold, or why it waits, is above.")
	}
	if !s.confirm(orderDetails(order), line("Approve this for %s?", money(order.Amount, order.Currency))) {
		return "", refusal.New(codeNotApproved, "Nothing was changed. To refuse a draft for good, run `countersign decline %s`.", shortID(id))
	}
	return order.Digest, nil
}

func onTerminal() bool { return term.IsTerminal(int(os.Stdin.Fd())) }

// confirm shows something and asks about it. Only a yes to what could be shown counts.
func (s *session) confirm(shown, question text) bool {
	if _, err := fmt.Fprintf(s.stderr, "%s\n%s [y/N] ", shown, strings.TrimSuffix(string(question), "\n")); err != nil {
		return false
	}
	answer, err := bufio.NewReader(s.stdin).ReadString('\n')
	_, _ = fmt.Fprintln(s.stderr)
	answer = strings.ToLower(strings.TrimSpace(answer))
	return err == nil && (answer == "y" || answer == "yes")
}

func declineCommand() *cobra.Command {
	return withReason(&cobra.Command{Use: "decline ID", Short: "Refuse a draft"}, (*client.Client).Decline)
}

func revokeCommand() *cobra.Command {
	return withReason(&cobra.Command{
		Use: "revoke ID", Short: "Withdraw an order's authority",
		Long: `Withdraw an order's authority. An unsent order closes and releases its money.
One that was already admitted is not sent again, but keeps its reservation until
its outcome is known.`,
	}, (*client.Client).Revoke)
}

func withReason(command *cobra.Command, decide func(*client.Client, context.Context, string, client.ReasonRequest) (client.Order, error)) *cobra.Command {
	var request client.ReasonRequest
	command.Args = takes("ID")
	command.Flags().StringVar(&request.Reason, "reason", "", "`TEXT` that the agent is told")
	return onOrder(command, func(s *session, id string, _ []string) error {
		return printed(s, orderDetails)(decide(s.api, s.ctx, id, request))
	})
}
