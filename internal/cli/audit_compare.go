package cli

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/tools/audit"
)

const (
	codeDiffers    refusal.Code = "differs"
	codeIncomplete refusal.Code = "incomplete"
)

// reconciling is the flags of audit reconcile.
type reconciling struct {
	source    *logSource
	scope     audit.Scope
	statement string
	options   audit.StatementOptions
	asks      bool
	lookup    audit.Lookup
}

func auditReconcileCommand() *cobra.Command {
	command := &cobra.Command{Use: "reconcile {--statement FILE | --lookup}", Short: "Compare the log with what the receiver says was bought", Args: takes()}
	r := &reconciling{source: newLogSource(command).orFile()}
	readPeriod := periodFlags(command, "orders sent")
	r.addFlags(command)
	return r.source.run(func(s *session, _ []string) (err error) {
		r.scope.Sent, err = readPeriod()
		if err = cmp.Or(err, r.check()); err != nil {
			return err
		}
		result, err := r.compare(s)
		if err != nil {
			return err
		}
		return cmp.Or(s.print(result, reconciliationText(result)), conclude(result))
	})
}

func (r *reconciling) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&r.scope.Destination, "destination", "", "only orders for the destination with this `NAME`")
	flags.BoolVar(&r.asks, "lookup", false, "ask each order's receiver, at the address in the log")
	flags.StringVar(&r.lookup.Receiver, "receiver", "", "ask at this `URL`, in place of the scheme and host in the log")
	reachFlag(command, &r.lookup.TenantsReach)
	flags.StringVar(&r.lookup.Secrets, "secrets", "", "send the secrets that the log names, from `DIR`/ACCOUNT.env")
	flags.StringVar(&r.statement, "statement", "", "the receiver's statement: a `FILE` of CSV, TSV or JSON")
	flags.StringVar(&r.options.ID, "id-column", "", "the `HEADER` of order ids (default: order, order id, operation or id)")
	flags.StringVar(&r.options.Reference, "reference-column", "", "the `HEADER` of the receiver's own numbers (default: reference)")
	flags.StringVar(&r.options.Amount, "amount-column", "", "the `HEADER` of amounts (default: amount)")
	flags.StringVar(&r.options.Status, "status-column", "", "the `HEADER` of statuses, or none (default: status)")
	flags.StringVar(&r.options.Currency, "currency-column", "", "the `HEADER` of each amount's currency, or none (default: currency)")
	flags.StringVar(&r.options.Payments, "payments", "", "the `SIGN` of a payment: positive, or negative as a bank writes it (default: positive)")
	flags.StringSliceVar(&r.options.Bought, "bought", nil, "more `STATUSES` that mean money moved")
	flags.StringSliceVar(&r.options.NotBought, "not-bought", nil, "more `STATUSES` that mean none did")
	flags.StringVar(&r.options.Table.Decimal, "decimal", "", "the decimal `MARK`: point or comma (default: found)")
	flags.StringVar(&r.options.Table.Delimiter, "delimiter", "", "the `MARK` between cells: comma, semicolon, tab or pipe (default: found)")
	flags.StringVar(&r.options.Table.Encoding, "encoding", "", "the statement's encoding, by a `NAME` such as windows-1252 (default: UTF-8)")
	for _, name := range []string{"id-column", "reference-column", "amount-column", "status-column", "currency-column", "payments", "bought", "not-bought", "decimal", "delimiter", "encoding"} {
		command.MarkFlagsMutuallyExclusive("lookup", name)
	}
}

func (r *reconciling) check() error {
	receiver, err := url.Parse(r.lookup.Receiver)
	switch {
	case r.asks == (r.statement != ""):
		return usagef("give either --statement FILE or --lookup")
	case !r.asks && r.lookup.Receiver+r.lookup.Secrets != "":
		return usagef("--receiver and --secrets go with --lookup")
	case r.statement == "-" && r.source.file == "-":
		return usagef("only one of --file and --statement can be standard input")
	case r.source.command.Flag("receiver").Changed && (err != nil || receiver.Host == "" || receiver.Scheme != "http" && receiver.Scheme != "https" || strings.ContainsAny(r.lookup.Receiver, "?#")):
		return usagef("--receiver must look like https://supplier.example")
	}
	if err := r.options.Check(); err != nil {
		return usageError{err}
	}
	return nil
}

func (r *reconciling) compare(s *session) (result audit.Reconciliation, err error) {
	var statement *audit.Statement
	if !r.asks {
		statement, err = readFrom(s, r.statement, func(file io.Reader) (*audit.Statement, error) { return audit.ReadStatement(file, r.options) })
		if err != nil {
			return result, err
		}
	}
	book, err := readLog(s, r.source, func(log audit.Log) (*audit.Book, error) { return log.Book(audit.Period{}) })
	if err != nil {
		return result, err
	}
	if statement != nil {
		result, err = statement.Reconcile(book, r.scope)
		return result, blame(r.statement, err)
	}
	r.lookup.Announce = func(host string, orders int, secrets []string) {
		s.alert(line("Asking %s, with %s. Orders to look up: %d.", host, cmp.Or(strings.Join(secrets, ", "), "no secrets"), orders))
	}
	return r.lookup.Reconcile(s.ctx, book, r.scope)
}

func conclude(r audit.Reconciliation) error {
	switch {
	case len(r.Differences) > 0:
		return refusal.New(codeDiffers, "The log and the receiver differ. `countersign audit explain ID` tells an order's story.")
	case len(r.Unanswered) > 0:
		return refusal.New(codeIncomplete, "Some orders could not be compared. Put right what is listed, and run it again.")
	}
	return nil
}

func reconciliationText(r audit.Reconciliation) text {
	out := line("Up to sequence %d: %d agreed, %d different, %d unanswered.", r.Sequence, r.Agreed, len(r.Differences), len(r.Unanswered))
	rows := [][]string{{"FINDING", "ORDER", "ROWS", "DETAIL"}}
	for _, d := range slices.Concat(r.Differences, r.Unanswered) {
		rows = append(rows, []string{d.Kind, d.Order, strings.Trim(fmt.Sprint(d.Rows), "[]"), d.Detail})
	}
	return out + section(rows) + bullets("Not checked:", r.NotChecked)
}

// section is a table after a blank line, or nothing if it has only its header.
func section(rows [][]string) text {
	if len(rows) == 1 {
		return ""
	}
	return "\n" + aligned(rows)
}

func bullets(title string, items []string) text {
	out := "\n" + line("%s", title)
	for _, item := range items {
		out += line("- %s", item)
	}
	return out
}

func auditWhatIfCommand() *cobra.Command {
	command := &cobra.Command{Use: "what-if POLICY", Short: "Show which past proposals another policy would have treated differently", Args: takes("POLICY")}
	readPeriod := periodFlags(command, "orders proposed")
	source := newLogSource(command).orFile()
	return source.run(func(s *session, args []string) error {
		period, err := readPeriod()
		if err != nil {
			return err
		}
		candidate, err := s.readPolicy(args[0])
		if err != nil {
			return err
		}
		return printed(s, whatIfText)(readLog(s, source, func(log audit.Log) (audit.WhatIf, error) { return log.WhatIf(candidate, period) }))
	})
}

func whatIfText(w audit.WhatIf) text {
	changes := [][]string{{"ORDER", "AMOUNT", "STATUS", "WAS", "WOULD BE", "WHY"}}
	for _, c := range w.Changes {
		changes = append(changes, []string{c.Order, c.Amount, string(c.Status), c.Was, c.WouldBe, c.Why})
	}
	totals := [][]string{{"WAS", "WOULD BE", "PROPOSALS", "AMOUNT", "SPENT"}}
	for _, t := range w.Totals {
		totals = append(totals, []string{t.Was, t.WouldBe, strconv.Itoa(t.Proposals), money(t.Amount, string(w.Currency)), money(t.Spent, string(w.Currency))})
	}
	return line("Up to sequence %d, %d of %d proposals would have gone differently.", w.Sequence, len(w.Changes), w.Proposals) +
		section(changes) + section(totals) + bullets("What this cannot know:", w.CannotKnow)
}
