package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/countersign-ledger/countersign/client"
)

func budgetCommand() *cobra.Command {
	var label string
	command := reading("budget", "Show what is reserved, spent and available", func(api *client.Client, ctx context.Context) (client.Budget, error) {
		return api.BudgetFor(ctx, label)
	}, budgetDetails)
	command.Flags().StringVar(&label, "label", "", "list only the budgets kept by a label, for one value, as `NAME:VALUE`")
	return command
}

func pauseCommand() *cobra.Command {
	return reading("pause", "Stop sending; all else goes on", (*client.Client).Pause, budgetDetails)
}

func resumeCommand() *cobra.Command {
	var reconciled bool
	command := reading("resume", "Start sending again", func(api *client.Client, ctx context.Context) (client.Budget, error) {
		if reconciled {
			return api.ResumeReconciled(ctx)
		}
		return api.Resume(ctx)
	}, budgetDetails)
	command.Flags().BoolVar(&reconciled, "reconciled", false, "as an admin after a restore: all that was sent since the backup is recorded, so rules may approve again")
	return command
}

func budgetDetails(budget client.Budget) text {
	var f fields
	f.add("Ceiling", money(budget.Ceiling, budget.Currency))
	f.add("Reserved", money(budget.Reserved, budget.Currency))
	f.add("Spent", money(budget.Spent, budget.Currency))
	f.add("Available", money(budget.Available, budget.Currency))
	if budget.Paused {
		f.add("Paused", "yes: nothing is sent until `countersign resume`")
	} else {
		f.add("Paused", "no")
	}
	if budget.Observing != nil {
		f.add("Observing", budget.Observing.Detail)
	}
	if budget.Unreconciled {
		f.add("Reconciled", "no: it was restored from a backup, and only people approve until an admin runs `countersign resume --reconciled`")
	}
	return aligned(f) + budgetList(budget)
}

func budgetList(budget client.Budget) text {
	if len(budget.Budgets) == 0 {
		return ""
	}
	rows := [][]string{{"BUDGET", "FOR", "PERIOD", "LIMIT", "RESERVED", "SPENT", "AVAILABLE", "RESETS", "ORDERS", "BEYOND"}}
	for _, use := range budget.Budgets {
		period, orders := strings.TrimSpace(cmp.Or(use.Period, "for ever")+" "+use.Zone), "-"
		if use.Window != "" {
			period = "last " + use.Window
		}
		if use.CountOnly {
			use.Limit, use.Available = "", ""
		}
		if use.Count > 0 {
			orders = fmt.Sprintf("%d of %d", use.Used, use.Count)
		}
		rows = append(rows, []string{use.Name, budgetHolder(use), period, cmp.Or(money(use.Limit, budget.Currency), "-"),
			use.Reserved, use.Spent, cmp.Or(use.Available, "-"), cmp.Or(moment(use.ResetsAt), "-"), orders, cmp.Or(use.Beyond, "hold")})
	}
	if !slices.ContainsFunc(budget.Budgets, func(use client.BudgetUse) bool { return use.Count > 0 || use.Beyond != "" }) {
		for i, row := range rows {
			rows[i] = row[:len(row)-2]
		}
	}
	list := "\n" + aligned(rows)
	for _, use := range budget.Budgets {
		if use.Unlisted > 0 {
			list += line("The budget %s lists only its fullest: %d more have used it.", use.Name, use.Unlisted)
		}
	}
	return list
}

func budgetHolder(use client.BudgetUse) string {
	var names []string
	for _, name := range [][2]string{{"agent", use.Agent}, {"tool", use.Tool}, {"work", use.Work}, {use.Per, use.Label}} {
		if name[1] != "" {
			names = append(names, name[0]+" "+name[1])
		}
	}
	if use.Per == "account" {
		return cmp.Or(strings.Join(names, ", "), "the account")
	}
	return cmp.Or(strings.Join(names, ", "), "each "+use.Per)
}

func loginCommand() *cobra.Command {
	command := &cobra.Command{Use: "login", Short: "Print a link that signs you in to the inbox, once", Args: takes()}
	return calling(command, func(s *session, _ []string) error {
		login, err := s.api.Login(s.ctx)
		if err != nil {
			return err
		}
		s.remark(line("Open this link by %s. It signs in as you, once, so keep it to yourself.", moment(login.ExpiresAt)))
		return s.print(login, line("%s", login.URL))
	})
}

func alarmsCommand() *cobra.Command {
	command := reading("alarms", "List what a person should look at, newest first", (*client.Client).Alarms, alarmList)
	acknowledge := &cobra.Command{Use: "acknowledge ID", Short: "Record that you have seen an alarm", Args: takes("ID")}
	command.AddCommand(calling(acknowledge, func(s *session, args []string) error {
		return printed(s, alarmList)(s.api.Acknowledge(s.ctx, client.AcknowledgeRequest{Alarms: args}))
	}))
	return command
}

func alarmList(list client.AlarmList) text {
	if len(list.Alarms) == 0 {
		return line("No alarms.")
	}
	rows := [][]string{{"TIME", "KIND", "ORDER", "COUNT", "ID", "ACKNOWLEDGED", "DETAIL"}}
	for _, alarm := range list.Alarms {
		rows = append(rows, []string{moment(alarm.At), alarm.Kind, cmp.Or(shortID(alarm.Order), "-"), strconv.Itoa(alarm.Count), alarm.ID, cmp.Or(alarm.AcknowledgedBy, "-"), alarm.Detail + " " + alarm.Next})
	}
	return aligned(rows)
}
