package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/countersign-ledger/countersign/client"
)

func flagCommand() *cobra.Command {
	return withReason(&cobra.Command{
		Use: "flag ID", Short: "Count an order as wrong in its agent's track record",
		Long: `Count an order as wrong in its agent's track record, even one that was approved
automatically or long ago. The order itself goes on: to stop it, revoke it.`,
	}, (*client.Client).Flag)
}

func trustCommand() *cobra.Command {
	command := reading("trust", "Show each agent's track record, and what it has earned", (*client.Client).Trust, trustList)
	command.Example = "  countersign trust\n  countersign trust reset buyer order_stock"
	reset := &cobra.Command{Use: "reset AGENT TOOL", Short: "Start a track record afresh, as when the model changes", Args: takes("AGENT", "TOOL")}
	command.AddCommand(calling(reset, func(s *session, args []string) error {
		return printed(s, trustList)(s.api.ResetTrust(s.ctx, client.TrustResetRequest{Agent: args[0], Tool: args[1]}))
	}))
	return command
}

func trustList(list client.TrustList) text {
	if len(list.Records) == 0 {
		return line("No track records yet. One starts when a person approves or declines an agent's order.")
	}
	rows := [][]string{{"AGENT", "TOOL", "JUDGED", "WRONG", "ERROR BOUND", "RULE", "EARNED", "NEXT", "SPOT CHECK", "UNASKED"}}
	for _, t := range list.Records {
		rows = append(rows, []string{t.Agent, t.Tool, fmt.Sprint(t.Trials), fmt.Sprint(t.Wrong), fmt.Sprintf("%.1f%%", 100*t.ErrorBound),
			cmp.Or(t.Rule, "-"), cmp.Or(earnedAmount(t, t.Earned, list.Currency), "nothing"), nextStep(t, list.Currency), spotCheck(t), unasked(t, list.Currency)})
	}
	return aligned(rows)
}

func unasked(t client.Trust, currency string) string {
	switch t.Unasked {
	case "":
		return "nothing"
	case client.UnaskedAll, client.UnaskedSome:
		return t.Unasked + " orders"
	}
	return "up to " + money(t.Unasked, currency)
}

func earnedAmount(t client.Trust, amount, currency string) string {
	if t.Free && amount != "" {
		return "every call"
	}
	return money(amount, currency)
}

func nextStep(t client.Trust, currency string) string {
	switch next := earnedAmount(t, t.Next, currency); {
	case next == "":
		return "-"
	case t.CleanNeeded == 0:
		return next + " needs a longer window"
	default:
		return fmt.Sprintf("%s after %d more clean", next, t.CleanNeeded)
	}
}

func spotCheck(t client.Trust) string {
	if t.SpotCheckOwed {
		return "the next order"
	}
	return cmp.Or(shortID(t.SpotCheck), "-")
}

func (f *fields) addRecord(order client.Order) {
	if e := order.Earned; e != nil {
		f.add("Track record", fmt.Sprintf("%d wrong of %d judged, for the rule %s", e.Wrong, e.Trials, e.Rule))
	}
	f.add("Flagged by", order.FlaggedBy)
}
