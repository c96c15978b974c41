package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/text/table"
)

type orderImportOptions struct {
	table.Options
	text, number, literal, ignore []string
	yes, dryRun                   bool
}

func importCommand() *cobra.Command {
	var options orderImportOptions
	command := &cobra.Command{
		Use: "import FILE", Short: "Bring in orders that an earlier system approved or sent",
		Long: `Make an order of each row of a CSV or JSON Lines file, or of standard input for -.
Each reserves its amount. None is sent until an operator approves it here, and one
that was already sent is never sent again.

The columns are agent, work, tool and arguments (JSON, or arguments.NAME columns),
and optionally id, call, amount, currency, status (approved or sent), body,
approved_by and note. The whole file is checked and previewed first, and you are
asked, unless you give --yes. Repeating the command is safe.`,
		Example: `  countersign import approvals.csv --dry-run`,
		Args:    takes("FILE"),
	}
	flags := command.Flags()
	flags.StringArrayVar(&options.text, "text", nil, "keep this arguments.NAME `COLUMN` as text; give it once for each")
	flags.StringArrayVar(&options.number, "number", nil, "read this arguments.NAME `COLUMN` as numbers; give it once for each")
	flags.StringArrayVar(&options.literal, "literal", nil, "read true, false, null, lists and objects in this arguments.NAME `COLUMN` as JSON")
	flags.StringArrayVar(&options.ignore, "ignore", nil, "leave out this `COLUMN`; give it once for each")
	flags.BoolVar(&options.yes, "yes", false, "do not ask")
	flags.BoolVar(&options.dryRun, "dry-run", false, "check and preview every row, and write nothing")
	tableFlags(command, &options.Options)
	return calling(command, func(s *session, args []string) error { return s.importOrders(args[0], options) })
}

func (s *session) importOrders(path string, options orderImportOptions) error {
	if err := options.Check(); err != nil {
		return usageError{err}
	}
	plan, err := s.planOrders(path, options)
	switch {
	case err != nil:
		return err
	case len(plan.Problems) > 0:
		first := plan.Problems[0]
		return cmp.Or(s.print(plan, plan.details()), error(refusal.New(codeInvalidFile, "Nothing was imported. Correct the rows listed, starting with row %d, and repeat the command.", first.Row)))
	case options.dryRun || len(plan.writes) == 0:
		return s.print(plan, plan.details()+line("Nothing was written."))
	}
	if err := s.agreeToImport(options.yes, plan, plan.details(), line("Import these?"), "Nothing was imported."); err != nil {
		return err
	}
	if err := s.applyOrders(plan); err != nil {
		code, detail := explain(err)
		return refusal.New(code, "%s At least %d of %d orders were imported. Repeat the command to import the rest.", detail, plan.Imported, len(plan.writes))
	}
	return s.print(plan, line("Imported %d. See them with `countersign orders --status approved,unknown`.", plan.Imported))
}

func (s *session) applyOrders(plan *orderPlan) error {
	return s.inPieces(client.ImportRequest{Source: plan.source, Rows: plan.writes}, s.api.Import, func(client.ImportRow, client.ImportResult) { plan.Imported++ })
}
