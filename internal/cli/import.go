package cli

import (
	"cmp"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/text/table"
	"github.com/countersign-ledger/countersign/internal/tools/importer"
)

const mostPreviewed = 20 // of the new records, of the changed, or of the orders: a screenful

type importOptions struct {
	importer.RecordOptions
	yes, dryRun bool
}

func recordsImportCommand() *cobra.Command {
	var options importOptions
	command := &cobra.Command{
		Use: "import FILE --kind KIND --name COLUMN", Short: "Make or replace records from a CSV or JSON file",
		Long: `Make or replace a record for each row of a CSV, TSV, JSON or JSON Lines file, or of
standard input for -. The whole file is checked and previewed first, and you are asked,
unless you give --yes. Records that the file lacks stay. Repeating the command is safe.`,
		Example: `  countersign records import prices.csv --kind products --name sku`,
		Args:    takes("FILE"), PreRunE: needs("kind"),
	}
	flags := command.Flags()
	flags.StringVar(&options.Kind, "kind", "", "the records' `KIND`")
	flags.StringArrayVar(&options.Names, "name", nil, "the `COLUMN` that names each record; give it twice to join two with a slash")
	flags.BoolVar(&options.SkipNameless, "skip-nameless", false, "pass over rows that have no name, and count them")
	flags.StringArrayVar(&options.Number, "number", nil, "read this `COLUMN` as numbers; give it once for each")
	flags.StringArrayVar(&options.Text, "text", nil, "keep this `COLUMN` as text; give it once for each")
	flags.BoolVar(&options.Merge, "merge", false, "keep the fields for which the file has no value")
	flags.BoolVar(&options.yes, "yes", false, "do not ask")
	flags.BoolVar(&options.dryRun, "dry-run", false, "show what would change, and write nothing")
	tableFlags(command, &options.Options)
	return calling(command, func(s *session, args []string) error { return s.importRecords(args[0], options) })
}

// tableFlags adds the flags that package table names in its errors.
func tableFlags(command *cobra.Command, options *table.Options) {
	flags := command.Flags()
	flags.StringVar(&options.Decimal, "decimal", "", "the decimal `MARK`: point or comma (default: found for each column)")
	flags.StringVar(&options.Delimiter, "delimiter", "", "the `MARK` between cells: comma, semicolon, tab or pipe (default: found)")
	flags.StringVar(&options.Encoding, "encoding", "", "the file's encoding, by a `NAME` such as windows-1252 (default: UTF-8)")
}

func (s *session) importRecords(path string, options importOptions) error {
	if err := options.Check(); err != nil {
		return usageError{err}
	}
	source, err := s.open(path)
	if err != nil {
		return err
	}
	defer source.Close()
	plan, err := importer.PlanRecords(s.ctx, s.api, source, options.RecordOptions)
	switch {
	case errors.Is(err, importer.ErrNoName):
		return usageError{err}
	case errors.As(err, new(importer.FileError)):
		return refusal.New(codeInvalidFile, "%s: %s. Nothing was changed.", path, strings.TrimSuffix(err.Error(), "."))
	case err != nil:
		return err
	}
	preview, writes := recordPreview(plan, options.dryRun), len(plan.New)+len(plan.Changed)
	if options.dryRun || writes == 0 {
		return s.print(plan, preview+line("Nothing was written."))
	}
	if err := s.agreeToImport(options.yes, plan, preview, line("Write these to %s?", plan.Kind), "The records stay as they are."); err != nil {
		return err
	}
	if err := plan.Apply(s.ctx, s.api); err != nil {
		code, detail := explain(err)
		return refusal.New(code, "%s At least %d of %d records were written. Repeat the command to write the rest.", detail, plan.Written, writes)
	}
	return s.print(plan, line("Wrote %d to %s.", plan.Written, plan.Kind))
}

// agreeToImport shows a preview, and returns an error unless someone says yes.
func (s *session) agreeToImport(yes bool, plan any, preview, question text, afterNo string) (err error) {
	switch {
	case !yes && !onTerminal():
		return cmp.Or(s.print(plan, preview), usagef("nothing was written, since there is no terminal to ask on; if the preview is right, add --yes"))
	case !yes:
		if !s.confirm(preview, question) {
			return refusal.New(codeNotApproved, "%s", afterNo)
		}
	case !s.asJSON:
		_, err = io.WriteString(s.stdout, string(preview))
	}
	return err
}

func recordPreview(p *importer.RecordPlan, whole bool) text {
	shown := columnList(p) + "\n" + changeList(p, whole)
	if p.Nameless > 0 {
		shown += line("Rows with no name, passed over: %d.", p.Nameless)
	}
	return shown + line("%d new, %d changed, %d unchanged.", len(p.New), len(p.Changed), p.Unchanged)
}

func columnList(p *importer.RecordPlan) text {
	rows := [][]string{{"COLUMN", "FIELD", "TYPE"}}
	for _, column := range p.Columns {
		if column.Note != "" {
			column.Type += ", " + column.Note
		}
		rows = append(rows, []string{cmp.Or(column.Header, "(key)"), cmp.Or(column.Field, "-"), column.Type})
	}
	return aligned(rows)
}

func changeList(p *importer.RecordPlan, whole bool) text {
	added, changed := p.New, p.Changed
	if !whole {
		added, changed = added[:min(len(added), mostPreviewed)], changed[:min(len(changed), mostPreviewed)]
	}
	var rows [][]string
	for _, record := range added {
		rows = append(rows, []string{"new", record.Name, string(record.Value)})
	}
	for _, record := range changed {
		for _, change := range record.Fields {
			rows = append(rows, []string{"changed", record.Name, change.Field + ": " + string(cmp.Or(change.From, "(none)")+" → "+cmp.Or(change.To, "(removed)"))})
		}
	}
	if more := len(p.New) + len(p.Changed) - len(added) - len(changed); more > 0 {
		return aligned(rows) + line("… and %d more, which --dry-run lists.", more)
	}
	return aligned(rows)
}
